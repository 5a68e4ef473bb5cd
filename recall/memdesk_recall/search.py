"""Search: rank rows, then read the groups that answer for the best of them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, takewhile
from math import inf
from time import time_ns
from typing import NamedTuple

from memdesk_recall import ties
from memdesk_recall.changes import Changes
from memdesk_recall.collection import Collection, Part
from memdesk_recall.listing import unread_copies
from memdesk_recall.request import Request
from memdesk_recall.scores import best_first
from memdesk_recall.scoring import score
from memdesk_recall.vectors import Vectors
from memdesk_recall.wordings import wordings
from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Hit, Row
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_SCRIPT_ROWS = 500
# A search settles ties among at most this many rows, of those that have this share of the best score. Neither
# number depends on the search's limit, so that its pages fit together.
_TIED_ROWS, _TIED_SHARE = 20, 0.6
# A hit that has only its date in common with the query still counts for more than no match.
_FAINTEST = 0.01
# A writer's clock may be ahead of this one, so a replacement due within this time counts as begun.
_CLOCK_DOUBT_MICROS = 300_000_000


class Found(NamedTuple):
    """A ranked row, before it becomes a `Hit`. `matched` is the write that satisfied the filter."""

    part: Part
    row: Stored
    score: float
    matched: Stored | None = None
    outdated_by: str | None = None


def search(store: Store, vectors: Vectors | None, request: Request, offset: int, limit: int) -> list[Hit]:
    results = Results(store, vectors, request)
    found = results.best_first(offset + limit, _TIED_ROWS, _TIED_SHARE)
    return results.hits(list(islice(found, offset, offset + limit)))


def graded(store: Store, vectors: Vectors | None, request: Request, expected: int) -> Iterator[list[Hit]]:
    """All the hits of `search`, a page at a time, with scores from 0 to 1.

    The first has the score of the closest match, and the others keep their proportion to it.
    """
    results = Results(store, vectors, request)
    found, best = results.best_first(expected, _TIED_ROWS, _TIED_SHARE), 0.0
    while page := list(islice(found, min(max(expected, 1), _SCRIPT_ROWS))):
        best, closest, expected = best or page[0].score, results.closest(), 2 * expected + 1
        yield results.hits(
            [each._replace(score=best and closest * min(each.score / best, 1)) for each in page]
        )


def survivors(
    store: Store, scope: ScopeKeys, seqs: Sequence[int], held_after: float | None = None
) -> dict[int, str]:
    """The id of each row's survivor, by sequence number, leaving out rows that are gone.

    Superseded ones are left out too, unless they held after the given time.
    """
    found: dict[int, str] = {}
    for start in range(0, len(seqs), _SCRIPT_ROWS):
        chunk = seqs[start : start + _SCRIPT_ROWS]
        ids = store.run("survivors", scope, "" if held_after is None else str(max(held_after, -1e18)), *chunk)
        found.update((seq, id) for seq, id in zip(chunk, ids, strict=True) if id)
    return found


class Results:
    """The ranked rows of one request. They are read from Redis only as they are asked for."""

    def __init__(self, store: Store, vectors: Vectors | None, request: Request) -> None:
        self._store, self._request = store, request
        self._collection = Collection(store, request.scopes)
        self._scored = score(self._collection, vectors, request)
        self._now = time_ns() // 1000 + _CLOCK_DOUBT_MICROS
        self._changes: dict[Part, Changes] = {}

    def best_first(self, expected: int, tied_rows: int, tied_share: float) -> Iterator[Found]:
        """The rows, best first. One that seems to replace another comes before it, whatever its score."""
        admitted = self._admitted(expected)
        first = list(islice(admitted, 1))
        for found in admitted if first else ():
            first.append(found)
            if len(first) > tied_rows or found.score < tied_share * first[0].score:
                break
        tied = list(takewhile(lambda found: found.score >= tied_share * first[0].score, first[:tied_rows]))
        order = ties.settle(
            self._request.query, [(each.row, each.score) for each in tied], self._request.as_of
        )
        settled = (tied[at]._replace(score=value) for value, at in order)
        seen: set[tuple[Part, str]] = set()
        for found in chain(settled, first[len(tied) :], admitted):
            yield from self._after_its_replacements(found, seen)

    def closest(self) -> float:
        """How good the best match is, from 0 to 1: the highest cosine, or share of the query's words."""
        _, keywords, cosines, whole = self._scored
        words = float(keywords.values.max(initial=0)) / whole if whole else 0
        return min(max(words, float(cosines.values.max(initial=0)), _FAINTEST), 1)

    def hits(self, found: Sequence[Found]) -> list[Hit]:
        store, keywords, cosines = self._store, self._scored.keywords, self._scored.cosines
        others: dict[tuple[Part, str], list[str]] = {}
        for part in self._collection.parts:

            def match(seq: int, base: int = part.base) -> tuple[float, float]:
                return keywords.of(base + seq), cosines.of(base + seq)

            groups = [each.row for each in found if each.part is part and each.row.children]
            others.update(
                zip(
                    ((part, row.id) for row in groups), wordings(store, part.keys, groups, match), strict=True
                )
            )
        return [
            Hit(
                **rows.fields(store, each.part.scope, each.row),
                score=each.score,
                wordings=others.get((each.part, each.row.id), []),
                matched=self._matched(each),
                outdated_by=each.outdated_by,
            )
            for each in found
        ]

    def each_hit(self, found: Sequence[Found]) -> Iterator[Hit]:
        """The hits, built a few at a time for a caller who may stop early."""
        for start in range(0, len(found), _TIED_ROWS):
            yield from self.hits(found[start : start + _TIED_ROWS])

    def _matched(self, found: Found) -> Row | None:
        if not found.matched or not self._request.wanted.picks_writes:
            return None
        whole = self._changes_in(found.part).read([found.matched.id])
        return rows.to_row(self._store, found.part.scope, whole[0]) if whole else None

    def _after_its_replacements(self, found: Found, seen: set[tuple[Part, str]]) -> Iterator[Found]:
        if (found.part, found.row.id) in seen:
            return
        seen.add((found.part, found.row.id))
        later = self._changes_in(found.part).later(found.row)
        for row in later:
            # A message tells many things, and the one that has changed may not be what was searched for.
            aside = found.row.is_message and not self._scored.scores.of(found.part.base + row.seq)
            admitted = self._filtered(found.part, row, found.score)
            if admitted and (self._request.for_prompt or not aside):
                yield from self._after_its_replacements(admitted, seen)
        outdated_by = later[0].id if later else self._changes_in(found.part).ended_by(found.row)
        yield found._replace(outdated_by=outdated_by) if outdated_by else found

    def _admitted(self, expected: int) -> Iterator[Found]:
        """The groups that the request allows, best first. A group has the score of its best row."""
        request = self._request
        held_after = -inf if request.history or request.for_prompt else request.as_of
        seen: set[tuple[Part, str]] = set()
        for run in best_first(self._scored.scores, max(expected, _TIED_ROWS) + 2):
            for start in range(0, len(run), _SCRIPT_ROWS):
                page = dict(run[start : start + _SCRIPT_ROWS])
                groups: dict[int, tuple[Part, Stored]] = {}
                for part, seqs in self._collection.split(list(page)):
                    ids = survivors(self._store, part.keys, seqs, held_after)
                    read = {row.id: row for row in self._changes_in(part).read(list(ids.values()))}
                    groups |= {seq + part.base: (part, read[id]) for seq, id in ids.items() if id in read}
                for number, value in page.items():
                    if number not in groups:
                        continue
                    part, root = groups[number]
                    row = self._in_force(part, root, number - part.base)
                    if row and (part, row.id) not in seen:
                        seen.add((part, row.id))
                        if found := self._filtered(part, row, value):
                            yield found

    def _in_force(self, part: Part, root: Stored, seq: int) -> Stored | None:
        """The row to return for one that matched, as of the time that is asked about, or None."""
        request, changes = self._request, self._changes_in(part)
        if root.id != root.root_id:  # It has been merged since it was ranked.
            return None
        row = changes.version_in_force(root) if request.for_prompt else root
        if request.as_of is None or not row:
            return row if row and (row.active or request.history or request.for_prompt) else None
        if row.holds_at(request.as_of) or (request.history and row.valid_from <= request.as_of):
            return row
        # A short fact may have held then, before the longer one that absorbed it was said.
        matching = next((each for each in row.group() if each.seq == seq), row)
        parts = changes.read([matching.top_id])
        return parts[0] if parts and parts[0].holds_at(request.as_of) else None

    def _filtered(self, part: Part, row: Stored, value: float) -> Found | None:
        if not (wanted := self._request.wanted):
            return Found(part, row, value)
        matched = wanted.match(row, partial(unread_copies, self._store, part.keys, row))
        return Found(part, row, value, matched) if matched else None

    def _changes_in(self, part: Part) -> Changes:
        if part not in self._changes:
            self._changes[part] = Changes(self._store, part.keys, self._request.as_of, self._now)
        return self._changes[part]
