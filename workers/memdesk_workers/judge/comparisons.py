"""Compares pairs of texts, combining the judge's answer with the vetoes and rules that need no model."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from memdesk_text.conflicts import conflict, denial
from memdesk_text.containment import has_clause
from memdesk_text.details import Details
from memdesk_text.differences import difference
from memdesk_text.language import language_of
from memdesk_text.sentences import spans
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.judge.interface import SURE, Judgement, Texts

MAX_CHARS = 1_000
# A pair that falls short of a merge is proposed to a person if it has at least this score.
_WORTH_A_LOOK = 0.5


class Outcome(NamedTuple):
    """What to do with a pair. "contain" merges the shorter text into the longer one."""

    action: Literal["merge", "contain", "propose", "replace", "keep"]
    reason: str
    score: float = 0.0


class TextPair:
    """An earlier and a later text, prepared for comparison.

    `question` is what the judge is shown. If one text is a `clause` of the other, that is both texts with the
    longer first. Otherwise it omits the sentences that begin or end both, which would hide the difference.
    """

    def __init__(self, texts: Texts, read: dict[str, Details]) -> None:
        shorter, longer = sorted(texts, key=len)
        self.clause = len(longer) <= MAX_CHARS and has_clause(longer, shorter)
        self.question = (longer, shorter) if self.clause else _differing(*texts)
        self.fits = max(map(len, self.question)) <= MAX_CHARS
        self.details = [read.setdefault(text, Details(text)) for text in self.question]

    @cached_property
    def veto(self) -> str | None:
        """Why the two must not merge, whatever the judge says."""
        if not self.fits:
            return "too_long"
        if self.clause:
            return None
        return difference(*self.details) or ("negation" if denial(*self.details) else None)

    @property
    def same_words(self) -> bool:
        return self.fits and self.details[0].content == self.details[1].content

    @cached_property
    def in_a_trained_language(self) -> bool:
        first, second = map(language_of, self.question)
        return first is not None and first == second


class Comparisons:
    """The pairs of one batch and the judge's answers, kept so that it is asked about each at most once.

    `complete` means that there is a judge and that it has not failed. If `thorough`, the judge is also asked
    about pairs that cannot merge, in case one text replaces the other.
    """

    def __init__(self, judge: CheckedJudge | None, thorough: bool) -> None:
        self.complete = judge is not None
        self.thorough = thorough and self.complete
        self._judge = judge
        self._pairs: dict[Texts, TextPair] = {}
        self._read: dict[str, Details] = {}
        self._answers: dict[Texts, Judgement] = {}

    def pair(self, earlier: str, later: str) -> TextPair:
        if (earlier, later) not in self._pairs:
            self._pairs[earlier, later] = TextPair((earlier, later), self._read)
        return self._pairs[earlier, later]

    def unanswered(self, pairs: Iterable[TextPair]) -> list[Texts]:
        asked = (pair.question for pair in pairs if pair.fits)
        return [question for question in dict.fromkeys(asked) if question not in self._answers]

    def ask(self, pairs: Iterable[TextPair]) -> None:
        """Ask about many pairs at once, which is quicker than one by one."""
        new = self.unanswered(pairs)
        if new and self._judge and self.complete:
            if (answers := self._judge.compare(new)) is None:
                self.complete = False
            else:
                self._answers.update(zip(new, answers, strict=True))

    def outcome_so_far(self, pair: TextPair) -> Outcome:
        return outcome(pair, self._answers.get(pair.question))


def outcome(pair: TextPair, judgement: Judgement | None) -> Outcome:
    if not pair.fits:
        return Outcome("keep", "too_long")
    relation, score = judgement or ("unjudged", 0.0)
    if pair.clause:
        included = relation in ("includes", "same") and score >= SURE and pair.in_a_trained_language
        return Outcome("contain", "clause", score) if included else Outcome("keep", "different")
    if relation == "same" and score >= SURE and not pair.veto and pair.in_a_trained_language:
        return Outcome("merge", "synonym", score)
    # What differs only in its spelling may well be the same, but that is for a person to say.
    parted = pair.veto not in (None, "spelling")
    if relation in ("same", "unsure") and score >= _WORTH_A_LOOK and not parted:
        return Outcome("propose", "unsure", 0.8 * score)
    if found := conflict(*pair.details):
        return Outcome("replace", *found)
    if relation in ("replaces", "contradicts"):
        return Outcome("replace", "contradiction", 0.8 * score)
    return Outcome("keep", str(pair.veto) if parted else relation)


def _differing(first: str, second: str) -> Texts:
    a, b = (list(spans(text)) or [(0, len(text))] for text in (first, second))
    for end in (0, -1):
        while min(len(a), len(b)) > 1 and first[slice(*a[end])] == second[slice(*b[end])]:
            del a[end], b[end]
    return first[a[0][0] : a[-1][1]], second[b[0][0] : b[-1][1]]
