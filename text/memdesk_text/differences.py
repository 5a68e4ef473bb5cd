"""Differences of exact detail between two texts. One is enough to keep them apart, whatever a model says."""

from collections.abc import Callable
from fractions import Fraction

from memdesk_text.details import Details, bare
from memdesk_text.models import Word
from memdesk_text.words import fold, is_stop_word


def number(a: Details, b: Details) -> bool:
    """Each has a number that the other lacks, or one has such a number in digits.

    A number in words may have been reworded, as "two" is to "a pair", and is left to the judge.
    """
    own = [_values(a) - _values(b), _values(b) - _values(a)]
    return all(own) or bool(own[0] & _in_digits(a) or own[1] & _in_digits(b))


def unit(a: Details, b: Details) -> bool:
    """One number has two units, or two that differ in case alone, as Mb and MB do."""
    if any(a.units[value].isdisjoint(b.units[value]) for value in a.units.keys() & b.units.keys()):
        return True
    here, there = ({text.suffix(number) for number in text.numbers} for text in (a, b))
    recased = {each.lower() for each in here - there} & {each.lower() for each in there - here}
    return bool(recased - {"am", "pm"})


def date(a: Details, b: Details) -> bool:
    """They name different days or months, or one says morning where the other says evening."""
    return any(
        here and there and here != there
        for here, there in ((a.dates, b.dates), (a.times_of_day, b.times_of_day))
    )


def identifier(a: Details, b: Details) -> bool:
    """One has a code, path, flag, address or emoji that the other does not have letter for letter."""
    return any(
        bare(word) not in {bare(each) for each in other.words}
        for text, other in ((a, b), (b, a))
        for word in text.identifiers
    )


def name(a: Details, b: Details) -> bool:
    """One has a name that the other lacks. Words that are only likely names count if each text has one."""
    orders = ((a, b), (b, a))
    return any(not other.has(word) for text, other in orders for word in text.names) or all(
        any(not other.has(word) for word in text.likely_names) for text, other in orders
    )


def exchange(a: Details, b: Details) -> bool:
    """The words are the same, but two names or numbers have changed places."""
    first, second = ([fold(bare(word)) for word in text.words] for text in (a, b))
    if first == second or sorted(first) != sorted(second):
        return False
    return all(
        _is_exact(a, word) for word, *both in zip(a.words, first, second, strict=True) if len(set(both)) > 1
    )


def spelling(a: Details, b: Details) -> bool:
    """They differ only in case, spacing or punctuation of a kind that the gate takes to matter."""
    first, second = ("".join(filter(str.isalnum, text.folded)) for text in (a, b))
    return first == second


def addition(a: Details, b: Details) -> bool:
    """One is the other word for word, and more. Only the gate's rules say when that is containment."""
    shorter, longer = sorted((a, b), key=lambda text: len(text.folded))
    return shorter.folded.strip(" .。!") in longer.folded and a.content != b.content


VETOES: tuple[Callable[[Details, Details], bool], ...] = (
    number,
    unit,
    date,
    identifier,
    name,
    exchange,
    spelling,
    addition,
)


def difference(a: Details, b: Details) -> str | None:
    """The name of the first veto that applies."""
    return next((veto.__name__ for veto in VETOES if veto(a, b)), None)


def _values(text: Details) -> set[Fraction]:
    return {number.value for number in text.numbers}


def _in_digits(text: Details) -> set[Fraction]:
    return {each.value for each in text.numbers if not text.text[each.start].isalpha()}


def _is_exact(text: Details, word: Word) -> bool:
    capitalised = word.text[0].isupper() and not is_stop_word(word.text)
    return capitalised or word.kind != "word" or word in text.likely_names
