"""The interface of a judge, the model that decides how two texts relate."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

Relation: TypeAlias = Literal["same", "unsure", "includes", "replaces", "contradicts", "different"]
Texts: TypeAlias = tuple[str, str]

# The score that "same" or "includes" needs for a merge.
SURE = 0.9

# A pair that any working judge can answer. If this fails too, the judge is down and the texts were not at
# fault.
CONTROL = ("The door is open.", "The kettle is new.")


class Judgement(NamedTuple):
    """A judge's answer about one pair of texts, as returned by `Judge.compare`.

    `relation` is one of these:

    - `"same"` means that each text says all that the other does.
    - `"includes"` means that the first says all that the second does, and more.
    - `"replaces"` or `"contradicts"` means that the second makes the first untrue.
    - `"unsure"` means that they may be the same, and that a person should decide.
    - `"different"` means anything else.

    `score` is the judge's confidence, from 0 to 1. A merge needs at least 0.9.
    """

    relation: Relation
    score: float = 1.0


class Judge(Protocol):
    """The interface of a model that finds rewordings and changed facts by comparing pairs of texts.

    Pass your own as `Memory(judge=...)`. A plain function that works like `compare` will do as well. Whatever
    the judge answers, two texts are not merged if memdesk's own rules find a difference between them, such as
    a number or a negation.
    """

    @property
    def name(self) -> str:
        """The judge's name. The tidy keeps its progress under it, so a new name has all rows judged again."""

    def compare(self, pairs: Sequence[Texts], /) -> Sequence[Judgement | Relation]:
        """Return one answer for each pair, in order. A bare relation counts as a score of 1.

        The first text of a pair is the earlier one, unless one text is a clause of the other, when the longer
        comes first. If this raises, no pair is merged on the judge's word, and a later tidy asks again.
        """


JudgeLike: TypeAlias = Judge | Callable[[list[Texts]], Sequence[Judgement | Relation]]
