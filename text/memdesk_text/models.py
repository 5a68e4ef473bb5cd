"""What a text is read into."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Literal, NamedTuple

Kind = Literal["word", "number", "code", "emoji"]


class Word(NamedTuple):
    """One token of a text. `text` is the slice from `start` to `end`, as it was written.

    A number is written in digits. A code is an identifier, path, flag, address, version, date or time.
    """

    text: str
    start: int
    end: int
    kind: Kind


class Number(NamedTuple):
    """A number's exact value, and where it stands in the text."""

    value: Fraction
    start: int
    end: int


class Vocabulary(NamedTuple):
    """A language's words for units, dates, negation and states. All are folded.

    Each mapping takes a spelling to what it means, which is the same in every language.
    """

    units: Mapping[str, str]
    dates: Mapping[str, str]
    times_of_day: Mapping[str, str]
    negators: frozenset[str]
    # A thing has one of these at a time, so a second value contradicts the first.
    attributes: frozenset[str]
    # Words for what a person can have or do any number of, so a second value contradicts nothing.
    many: frozenset[str]
    # States of which one ends the other.
    opposites: frozenset[frozenset[str]]


class Asked(NamedTuple):
    """A term of a query. It counts for less if it only `stands_for` another.

    A `weak` term raises a row that another term has found, and finds none by itself.
    """

    term: str
    stands_for: str | None = None
    weak: bool = False
