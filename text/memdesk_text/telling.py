"""Whether a text states another word for word."""

import re

from memdesk_text.english.lists import ABBREVIATIONS
from memdesk_text.normalise import normalise
from memdesk_text.scripts import HAS_HAN

_CONTEXT = 12
_LAST_WORD = re.compile(r"[A-Za-z]*$")
_JOINED_CLAUSE = re.compile(r", (?:and|but|so) ")


def tells(text: str, fact: str, normalised: str, *, as_clause: bool = False) -> bool:
    """Whether a text has the fact word for word, set off by punctuation or on a line of its own.

    A mere substring may say something else, and forgetting with `everywhere` erases what is found here. In
    English a comma may lead to the rest of a name, so it ends the fact only before a conjunction, or with
    `as_clause`.
    """
    lines = [line for line in text.splitlines() if line.strip()]
    # The normaliser leaves quotations and code as they are, so the fact is also looked for as it was given.
    searches = {
        (text, fact.strip().rstrip(".。!！") or fact),
        *((normalise(each), normalised) for each in {text, *lines}),
    }
    for part, wanted in searches:
        at = part.find(wanted)
        while at >= 0:
            end = at + len(wanted)
            before, after = part[max(0, at - _CONTEXT) : at], part[end : end + _CONTEXT]
            if _opens(before, wanted) and _closes(wanted, after, as_clause):
                return True
            at = part.find(wanted, at + 1)
    return False


def _opens(before: str, wanted: str) -> bool:
    mark = before.rstrip(" \t")
    if mark.endswith(".") and _is_abbreviation(mark[:-1]):
        return False
    # A mark inside a word or a number, as in 3.5 or non-smoker, sets nothing off.
    if mark == before and _is_latin(before[-2:-1]) and _is_latin(wanted[0]) and before[-1] in ".,:/-_'’":
        return False
    return not (mark[-1:].isalpha() or mark[-1:].isdecimal())


def _closes(wanted: str, after: str, as_clause: bool) -> bool:
    mark, following = after.lstrip(" \t")[:1], after[1:2]
    if mark in (",", "，"):
        return (
            not _is_latin(following)
            if as_clause
            else bool(HAS_HAN(wanted[-1]) or _JOINED_CLAUSE.match(after))
        )
    if mark == ".":
        return not _is_latin(following) and not (
            _is_abbreviation(wanted) and after[1:].strip(" ")[:1].isalpha()
        )
    return mark in '!！;；。\r\n"”」』)）]】*`|'


def _is_abbreviation(text: str) -> bool:
    """Whether a full stop after this text may belong to its last word."""
    word = _LAST_WORD.findall(text[-_CONTEXT:])[0]
    return len(word) == 1 or word.lower() in ABBREVIATIONS


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalnum()
