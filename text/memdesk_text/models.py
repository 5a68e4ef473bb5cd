"""What a text is read into."""

from fractions import Fraction
from typing import Literal, NamedTuple

Kind = Literal["word", "number", "code", "emoji"]


class Word(NamedTuple):
    """`text` is the slice from `start` to `end`, as it was written.

    A number is written in digits. A code is an identifier, path, flag, address, version, date or time.
    """

    text: str
    start: int
    end: int
    kind: Kind


class Number(NamedTuple):
    value: Fraction
    start: int
    end: int


class Asked(NamedTuple):
    """A term of a query. It counts for less if it only `stands_for` another.

    A `weak` term raises a row that another term has found, and finds none by itself.
    """

    term: str
    stands_for: str | None = None
    weak: bool = False
