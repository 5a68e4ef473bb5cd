"""The gate's verdict on one text against its candidates. It sees only normalised text, and no store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from math import sqrt
from operator import not_
from time import monotonic
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel
from rapidfuzz.process import extractOne

from memdesk_text.containment import contains_text
from memdesk_text.rough import rough_terms

SIMILAR_RATIO = 0.75
SIMILAR_COSINE = 0.5

# Terms ignore order and words such as "never", so texts that differ can share them all.
_MAX_UNEQUAL_SCORE = 0.99
# The edit ratio is quadratic, so longer texts are scored by their terms alone.
_MAX_RATIO_CHARS = 4_000
# The clock is read after about this many characters of the new text times candidates.
_SLICE_CHARS = 20_000


class OutOfTime(Exception):
    """The deadline passed before there was a verdict."""


@dataclass(frozen=True)
class Form:
    """One normalised text and its features, each worked out on first use."""

    text: str

    @cached_property
    def terms(self) -> frozenset[str]:
        return rough_terms(self.text)


class Verdict(NamedTuple):
    """`targets` are indexes into the candidates. `score` is 1 for containment and 0 for a new text."""

    reason: Literal["contained", "contains", "uncertain", "new"]
    targets: tuple[int, ...]
    score: float


_NEW = Verdict("new", (), 0.0)


def analyse(normalised: str) -> Form:
    return Form(normalised)


def contains(longer: Form, shorter: Form) -> bool:
    """Whether `longer` states all of `shorter` in whole sentences and says nothing that bears on them."""
    return contains_text(longer.text, shorter.text)


def similarity(a: Form, b: Form) -> float:
    """The higher of the edit ratio and the term cosine; 1 only for equal texts. It never merges."""
    if a.text == b.text:
        return 1.0
    score = _cosine(a.terms, b.terms)
    if max(len(a.text), len(b.text)) <= _MAX_RATIO_CHARS:
        score = max(score, Indel.normalized_similarity(a.text, b.text))
    return min(score, _MAX_UNEQUAL_SCORE)


def compare(new: Form, candidates: Sequence[Form], deadline: float | None = None) -> Verdict:
    """Judge `new`. Raises OutOfTime once `time.monotonic()` passes `deadline`."""
    _check(deadline)
    text = new.text
    texts = [candidate.text for candidate in candidates]
    around = [at for at, other in enumerate(texts) if text in other] if text in "\n".join(texts) else []
    within = [at for at, other in enumerate(texts) if other in text]
    if targets := tuple(at for at in around if _contains_in_time(texts[at], text, deadline)):
        return Verdict("contained", targets, 1.0)
    if targets := tuple(at for at in within if _contains_in_time(text, texts[at], deadline)):
        return Verdict("contains", targets, 1.0)

    nominees = around + within + _near_by_ratio(text, texts, deadline) + _near_by_terms(new, candidates)
    _check(deadline)
    if not nominees:
        return _NEW
    scores = {}
    for at in sorted(set(nominees)):
        scores[at] = similarity(new, candidates[at])
        _check(deadline)
    best = max(scores, key=scores.__getitem__)
    return Verdict("uncertain", (best,), scores[best])


def _check(deadline: float | None) -> None:
    if deadline is not None and monotonic() >= deadline:
        raise OutOfTime


def _contains_in_time(longer: str, shorter: str, deadline: float | None) -> bool:
    _check(deadline)
    return contains_text(longer, shorter)


def _near_by_ratio(text: str, texts: list[str], deadline: float | None) -> list[int]:
    if len(text) > _MAX_RATIO_CHARS:
        return []
    step = _SLICE_CHARS // (len(text) + 1)
    near = []
    for start in range(0, len(texts), step):
        hit = extractOne(
            text, texts[start : start + step], scorer=Indel.normalized_similarity, score_cutoff=SIMILAR_RATIO
        )
        if hit:
            near.append(start + hit[2])
        _check(deadline)
    return near


def _near_by_terms(new: Form, candidates: Sequence[Form]) -> list[int]:
    terms = new.terms
    others = [candidate.terms for candidate in candidates]
    sharing = compress(count(), map(not_, map(terms.isdisjoint, others)))
    return [at for at in sharing if _cosine(terms, others[at]) >= SIMILAR_COSINE]


def _cosine(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / sqrt(len(a) * len(b)) if a and b else 0.0
