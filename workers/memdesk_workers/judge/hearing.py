"""From two texts to an outcome: the guards, then the judge, then how sure the judge had to be."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from memdesk_text.containment import contains_text
from memdesk_text.normalise import normalise
from memdesk_workers.judge import lexicon
from memdesk_workers.judge.conflicts import conflict
from memdesk_workers.judge.court import Court
from memdesk_workers.judge.guards import Pair
from memdesk_workers.judge.interface import Judgement, Texts
from memdesk_workers.judge.reading import Reading
from memdesk_workers.judge.roles import moves
from memdesk_workers.judge.tense import is_ongoing

MAX_CHARS = 1_000
_LOOSE_TOKENS, _SHORT_TOKENS, _CLAUSE_TOKENS = 6, 6, 10

# The score that a merge needs, by how the words differ. Models are most gullible about one swapped word.
_SAME_WORDS, _REWORDED, _ONE_WORD, _NEVER = 0.5, 0.75, 0.97, float("inf")
# So are they about a long sentence in another order.
_SHUFFLED, _SHUFFLED_TWICE = 0.993, 0.995
# A short note's true rewordings score this much, and its near misses often only a little less.
_NOTE_SAME_WORDS, _NOTE_ADDED, _NOTE_REWORDED = 0.9, 0.97, 0.99
_NOTE_TOKENS, _LONG_TOKENS = {"english": 6, "chinese": 12}, {"english": 10, "chinese": 16}
# A pair that falls short is worth a person's time from here.
_WORTH_A_LOOK = 0.5

_SENTENCES = re.compile(r"(?<=[。！？\n])|(?<=[.!?] )(?=[A-Z])").split
_CLAUSE = re.compile(r",(?: and)? ?")


class Outcome(NamedTuple):
    """Of "contain", the longer text survives."""

    action: Literal["merge", "contain", "propose", "replace", "keep"]
    reason: str
    score: float = 0.0


class Case:
    """Two texts, less the sentences that open and close both: those would only hide the difference."""

    def __init__(self, texts: Texts, readings: dict[str, Reading]) -> None:
        shorter, longer = sorted(texts, key=lambda text: (len(text), text))
        self.clause = _has_clause(longer, shorter)
        # A judge may stop once the first text fails to entail the second, which the shorter mostly does.
        self.question = (longer, shorter) if self.clause else _differing(shorter, longer)
        self.fits = max(map(len, self.question)) <= MAX_CHARS
        self.pair = Pair(*(readings.setdefault(text, Reading(text)) for text in self.question))

    @property
    def admissible(self) -> bool:
        """Whether the judge may be asked."""
        return self.fits and (self.clause or not self.pair.objection)

    @property
    def same_words(self) -> bool:
        return self.fits and all(token.key in lexicon.LIGHT for own in self.pair.own for token in own)

    @property
    def loose(self) -> bool:
        """So much is reworded that the guards see little, and the judge should not be the only witness."""
        return self.fits and sum(map(len, self.pair.own)) >= _LOOSE_TOKENS

    @property
    def bar(self) -> float:
        a, b = self.pair.a, self.pair.b
        if a.language != b.language or a.language == "other":
            return _NEVER  # The guards cannot read it.
        if _only_the_surface_differs(a, b):
            return _NEVER  # The gate saw meaning in their case, spacing or punctuation, and models do not.
        short = min(len(a.content), len(b.content)) <= _NOTE_TOKENS[a.language]
        if short and not (_is_scene(a) or _is_scene(b)):
            sides = sum(any(token.key not in lexicon.LIGHT for token in own) for own in self.pair.own)
            return max(self._bar_for_wording, (_NOTE_SAME_WORDS, _NOTE_ADDED, _NOTE_REWORDED)[sides])
        return self._bar_for_wording

    @property
    def _bar_for_wording(self) -> float:
        a, b = self.pair.a, self.pair.b
        if len(a.content) > _LONG_TOKENS[a.language] and (moved := moves(a, b)):
            if a.language == "chinese":
                return _NEVER  # The default model is as sure of these when they are wrong.
            return _SHUFFLED if moved == 1 else _SHUFFLED_TWICE
        if self.same_words:
            here, there = (set(text.words) & lexicon.ROLES.keys() for text in (a, b))
            return _REWORDED if here - there and there - here else _SAME_WORDS
        first, second = ([token for token in own if token.key not in lexicon.LIGHT] for own in self.pair.own)
        if not all(self.pair.own) and a.language == "chinese" and len(a.content) <= _SHORT_TOKENS:
            # The default model lets two characters be added to a short note, whatever they say.
            return _NEVER if len(first + second) > 1 else _REWORDED
        if len(first) == 1 == len(second) and sum(map(len, self.pair.own)) == 2:
            return (
                _REWORDED if _is_scene(a) and _is_scene(b) else _bar_for_one_word(first[0].key, second[0].key)
            )
        return _REWORDED


class Hearing:
    """One batch's cases. The judge is asked about each at most once. `complete` until it fails."""

    def __init__(self, court: Court | None) -> None:
        self.complete = court is not None
        self._court = court
        self._cases: dict[frozenset[str], Case] = {}
        self._readings: dict[str, Reading] = {}
        self._answers: dict[Texts, Judgement] = {}

    def case(self, first: str, second: str) -> Case:
        if (key := frozenset((first, second))) not in self._cases:
            self._cases[key] = Case((first, second), self._readings)
        return self._cases[key]

    def unanswered(self, cases: Iterable[Case]) -> list[Texts]:
        asked = (case.question for case in cases if case.admissible)
        return [question for question in dict.fromkeys(asked) if question not in self._answers]

    def hear(self, cases: Iterable[Case]) -> None:
        """Ask about many cases at once, which is quicker than one by one."""
        new = self.unanswered(cases)
        if new and self._court and self.complete:
            if (answers := self._court.compare(new)) is None:
                self.complete = False
            else:
                self._answers.update(zip(new, answers, strict=True))

    def outcome(self, case: Case) -> Outcome:
        self.hear([case])
        return outcome(case, self._answers.get(case.question))

    def outcome_so_far(self, case: Case) -> Outcome:
        return outcome(case, self._answers.get(case.question))


def outcome(case: Case, judgement: Judgement | None) -> Outcome:
    if not case.fits:
        return Outcome("keep", "too_long")
    relation, score = judgement if judgement and case.admissible else ("", 0.0)
    if case.clause:
        included = relation in ("includes", "same") and score >= _ONE_WORD
        return Outcome("contain", "clause", score) if included else Outcome("keep", "different")
    if relation == "same" and score >= case.bar:
        return Outcome("merge", "synonym", score)
    if found := conflict(case.pair):
        return Outcome("replace", *found)
    if relation == "contradicts":
        return Outcome("replace", "contradiction", 0.8 * score)
    if relation in ("same", "unsure") and score >= _WORTH_A_LOOK:
        return Outcome("propose", "unsure", 0.8 * score)
    return Outcome("keep", case.pair.objection or relation or "unjudged")


def _bar_for_one_word(first: str, second: str) -> float:
    # One character is all that parts most Chinese names, and many kinds of thing.
    lone = len(first) == 1 == len(second)
    return _NEVER if lone else _ONE_WORD


def _only_the_surface_differs(a: Reading, b: Reading) -> bool:
    """In a long sentence, commas and the like are a matter of style."""
    first, second = a.text.casefold(), b.text.casefold()
    same_letters = [*filter(str.isalnum, first)] == [*filter(str.isalnum, second)]
    return first.split() == second.split() or (same_letters and len(a.content) <= _CLAUSE_TOKENS)


def _is_scene(text: Reading) -> bool:
    """What someone unnamed is doing just now. Its wording matters less than that of a standing fact."""
    named = any(token.key == "user" or token.part in ("name", "literal") for token in text.content)
    return not named and is_ongoing(text)


def _differing(first: str, second: str) -> Texts:
    a, b = (
        [sentence for sentence in _SENTENCES(text) if sentence.strip()] or [text] for text in (first, second)
    )
    for end in (0, -1):
        while min(len(a), len(b)) > 1 and a[end].strip() == b[end].strip():
            del a[end], b[end]
    return "".join(a).strip(), "".join(b).strip()


def _has_clause(longer: str, shorter: str) -> bool:
    """The gate takes no comma for the end of a statement. With a judge to agree, it can be one."""
    if len(longer) > MAX_CHARS or shorter.strip()[1:-1] not in longer:
        return False
    parted = _CLAUSE.sub(lambda comma: ". " if " " in comma[0] else "。", whole := normalise(longer))
    return parted != whole and contains_text(normalise(parted), normalise(shorter))
