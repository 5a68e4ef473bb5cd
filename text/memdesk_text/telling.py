"""Whether a text states another word for word."""

import re

from memdesk_text.normalise import normalise

_LIST_ITEMS = re.compile(r"(?:^|\n)[ \t]*+(?:[-*+•]|\d++[.)]) ").split
_CONTEXT = len(", and ")


def tells(text: str, wanted: str, *, as_clause: bool = False) -> bool:
    """Whether a text has the normalised `wanted` as whole sentences, or as an item of a list.

    A mere substring may say something else, and `everywhere` erases what is found here.
    """
    items = _LIST_ITEMS(text)
    for part in map(normalise, [text, *items] if len(items) > 1 else [text]):
        at = part.find(wanted)
        while at >= 0:
            before, after = part[max(0, at - _CONTEXT) : at], part[at + len(wanted) : at + len(wanted) + 2]
            if _opens(before, wanted, as_clause) and _closes(after, as_clause):
                return True
            at = part.find(wanted, at + 1)
    return False


def _opens(before: str, wanted: str, as_clause: bool) -> bool:
    if as_clause and before.endswith((",", ", ", ", and ")):
        return True
    # The full stop in 3.5 or example.com ends nothing.
    if before.endswith(".") and _is_latin(before[-2:-1]) and _is_latin(wanted[:1]):
        return False
    return not before or before.rstrip(" ").endswith(tuple(".!?;。\n"))


def _closes(after: str, as_clause: bool) -> bool:
    if after[:1] == "." or (as_clause and after[:1] == ","):
        return not _is_latin(after[1:2])
    return after[:1] in "!;。\n"


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalnum()
