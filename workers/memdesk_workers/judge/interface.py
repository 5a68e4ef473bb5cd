"""What a judge is."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

Relation: TypeAlias = Literal["same", "unsure", "includes", "replaces", "contradicts", "different"]
Texts: TypeAlias = tuple[str, str]

# The score that "same" or "includes" needs for a merge.
SURE = 0.9

# A judge that cannot answer this pair is down, whatever else it was asked.
CONTROL = ("The door is open.", "The kettle is new.")


class Judgement(NamedTuple):
    """How two texts stand, and how sure of it the judge is, from 0 to 1.

    "includes" means that the first says all that the second does, and more. "replaces", or "contradicts",
    means that the second makes the first untrue. "unsure" asks for a person.
    """

    relation: Relation
    score: float = 1.0


class Judge(Protocol):
    """A model that compares texts. No answer overrules memdesk's vetoes."""

    @property
    def name(self) -> str:
        """The tidy's progress is kept under it, so a new name has all rows judged again."""

    def compare(self, pairs: Sequence[Texts], /) -> Sequence[Judgement | Relation]:
        """One answer for each pair, in order. The first text is the earlier, or the one that has the other
        as a clause. If it raises, nothing merges and a later tidy asks again."""


JudgeLike: TypeAlias = Judge | Callable[[list[Texts]], Sequence[Judgement | Relation]]
