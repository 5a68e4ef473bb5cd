"""From a query to a score for each row: its words, its meaning, its date and the turns around it."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_recall.collection import Collection
from memdesk_recall.keywords import by_keywords
from memdesk_recall.meaning import by_meaning
from memdesk_recall.narrowing import Mask, Span
from memdesk_recall.request import Request
from memdesk_recall.scores import NOTHING, Scores, best_first, fuse, in_context
from memdesk_recall.vectors import Vectors
from memdesk_store.models import from_micros, to_micros
from memdesk_text import query as queries
from memdesk_text.cues import Cue
from memdesk_text.periods import Period, periods

_ADJACENT_KEYWORDS, _ADJACENT_HYBRID = 0.25, 0.5
# The share of its gap to a better message by which a turn is raised, for the two turns before that message
# and the two after it. The reply to a question, and a correction, are raised by `_BOUND` instead.
_AROUND, _BOUND = (0.45, 0.4, 0.5, 0.45), 0.8
_SEEDS = 100
# A row from a period that the query names gains this share of the best score. People tell of things soon
# after they happen, so a row from the days that follow gains half as much.
_IN_PERIOD, _SOON_AFTER = 0.5, timedelta(days=7)
# For a prompt, a row is relevant by meaning if it has this share of the best cosine, and is over a floor this
# many standard deviations above the mean. The floor is kept within `_FLOORS`, and is the lower of them in a
# scope of few rows.
_COSINE_SHARE, _DEVIATIONS, _FLOORS, _FEW_ROWS = 0.55, 3, (0.3, 0.45), 50
# A row is relevant by keywords if it has `_MOST_WORDS` of what all the query's words would score. It is also
# relevant with `_WORDS_SHARE` of the best keyword score, unless its cosine is under `_WORDS_COSINE` of the
# floor, in which case the shared word is taken for chance.
_WORDS_SHARE, _MOST_WORDS, _WORDS_COSINE = 0.2, 0.6, 0.65


class Scored(NamedTuple):
    """The scores for a query. Only rows in `scores` can be hits. `whole` is as `by_keywords` gives it."""

    scores: Scores
    keywords: Scores
    cosines: Scores
    whole: float


def score(collection: Collection, vectors: Vectors | None, request: Request) -> Scored:
    moment = datetime.now(request.zone) if request.as_of is None else from_micros(request.as_of)
    named = periods(request.query, moment.astimezone(request.zone).date())
    query = queries.parse(request.query)
    keywords, whole = by_keywords(collection, queries.by_topic(query) if request.for_prompt else query)
    scores, cosines, adjacent = keywords, NOTHING, _ADJACENT_KEYWORDS
    if vectors and (meaning := by_meaning(collection, vectors, request.query, request.for_prompt)):
        cosines, adjacent = meaning.cosines, _ADJACENT_HYBRID * meaning.follows_on
        scores = fuse(keywords, cosines, meaning.near, collection.rows)
    threaded = any(part.known.threaded for part in collection.parts)
    if not threaded:
        scores = in_context(scores, adjacent)
    scores = _narrowed(collection, request, scores)
    found = scores.only(_relevant(scores.seqs, keywords, whole, cosines)) if request.for_prompt else scores
    if named:
        found = _by_date(collection, request, named, found)
    if threaded and len(found.seqs):
        found = _in_threads(collection, found, scores, request.for_prompt)
    return Scored(found, keywords, cosines, whole)


def _narrowed(collection: Collection, request: Request, scores: Scores) -> Scores:
    wanted, as_of = request.wanted, request.as_of
    if wanted:
        scores = scores.only(collection.mask(scores.seqs, lambda index, seqs: index.may_pass(wanted, seqs)))
    if as_of is not None:
        scores = scores.only(collection.mask(scores.seqs, lambda index, seqs: index.may_hold_at(as_of, seqs)))
    return scores


def _relevant(seqs: NDArray[Any], keywords: Scores, whole: float, cosines: Scores) -> Mask:
    words, near = keywords.at(seqs), cosines.at(seqs, np.nan)
    floor = _FLOORS[0]
    if len(cosines.values) > _FEW_ROWS:
        floor = np.clip(cosines.values.mean() + _DEVIATIONS * cosines.values.std(), *_FLOORS)
    by_meaning = near >= max(floor, _COSINE_SHARE * np.nanmax(near, initial=0))
    most_words = (words > 0) & (words >= _MOST_WORDS * whole)
    some_words = (words > _WORDS_SHARE * words.max(initial=0)) & ~(near < _WORDS_COSINE * floor)
    return np.asarray(by_meaning | most_words | some_words)


def _by_date(collection: Collection, request: Request, named: list[Period], scores: Scores) -> Scores:
    def said_in(spans: list[Span]) -> NDArray[Any]:
        return np.concatenate([part.narrowing.said_in(spans) + part.base for part in collection.parts])

    zone = request.zone
    during = said_in([_span(each.first, each.last, timedelta(), zone) for each in named])
    by_then = said_in([_span(each.first, each.last, _SOON_AFTER, zone) for each in named])
    gain = _IN_PERIOD * float(scores.values.max(initial=0) or 1)
    shares = (np.isin(scores.seqs, during) * 1.0 + np.isin(scores.seqs, by_then)) / 2
    scores = Scores(scores.seqs, (scores.values + gain * shares).astype(np.float32))
    if queries.has_topic(request.query, [(each.start, each.end) for each in named]):
        return scores
    # "What happened in May?" is answered by all that was said then.
    return scores.raised_to(dict.fromkeys(during.tolist(), gain))


def _span(first: date, last: date, more: timedelta, zone: tzinfo) -> Span:
    start, end = (to_micros(datetime.combine(day, time(), zone)) for day in (first, last))
    return start, end + (timedelta(days=1) + more) // timedelta(microseconds=1)


def _in_threads(collection: Collection, found: Scores, matching: Scores, with_replies: bool) -> Scores:
    """Raise the turns around the best messages, as an answer often lacks the words of its question.

    A turn must be `matching` by itself, however faintly, unless it is a reply or a correction.
    """
    seeds = dict(next(best_first(found, _SEEDS)))
    links: list[tuple[int, float, float]] = []
    for part, seqs in collection.split(list(seeds)):
        flat = collection.store.run("neighbours", part.keys, *seqs)
        for at, seq in enumerate(seqs):
            *around, own, first, second = flat[7 * at : 7 * at + 7]
            bound = (False, False, own & Cue.ASKS or first & Cue.CORRECTS, second & Cue.CORRECTS)
            links += (
                (other + part.base, _BOUND if close else share, seeds[seq + part.base])
                for other, share, close in zip(around, _AROUND, bound, strict=True)
                if other
            )
    owns = matching.at(np.array([number for number, _, _ in links], np.uint32), -1).tolist()
    raised: dict[int, float] = {}
    for (number, share, seed), own in zip(links, owns, strict=True):
        if own >= 0 or (with_replies and share == _BOUND):
            own = max(own, 0)
            raised[number] = max(raised.get(number, 0), own + share * max(seed - own, 0))
    return found.raised_to(raised)
