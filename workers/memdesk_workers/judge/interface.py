"""What a judge is."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

Relation: TypeAlias = Literal["same", "unsure", "includes", "contradicts", "different"]
Texts: TypeAlias = tuple[str, str]

# A judge that cannot answer this pair is down, whatever else it was asked.
CONTROL = ("The door is open.", "The kettle is new.")


class Judgement(NamedTuple):
    """How two texts stand, and how sure of it the judge is, from 0 to 1.

    "includes" means that the first says all that the second does, and more. "unsure" asks for a person.
    """

    relation: Relation
    score: float = 1.0


class Judge(Protocol):
    """A model that compares texts. memdesk's guards come first, and no answer overrules them."""

    @property
    def name(self) -> str:
        """The tidy's progress is kept under it, so a new name has all rows judged again."""

    def compare(self, pairs: Sequence[Texts], /) -> Sequence[Judgement | Relation]:
        """One answer for each pair, in order. If it raises, nothing merges and a later tidy asks again."""


JudgeLike: TypeAlias = Judge | Callable[[list[Texts]], Sequence[Judgement | Relation]]
