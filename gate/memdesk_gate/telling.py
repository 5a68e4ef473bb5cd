"""Which rows would still tell a fact after a forget: equal ones, longer ones and earlier versions."""

import re
from collections.abc import Iterable, Iterator

from memdesk_gate.normalise import normalise
from memdesk_gate.scripts import HAS_HAN
from memdesk_gate.words.english import ABBREVIATIONS
from memdesk_store import erasing, rows
from memdesk_store.erasing import Doomed, Reach
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_PAGE = 100
_CONTEXT = 12
_LAST_WORD = re.compile(r"[A-Za-z]*$")
_JOINED_CLAUSE = re.compile(r", (?:and|but|so) ")


def still_telling(store: Store, scope: ScopeKeys, found: Reach, erased: set[str]) -> list[Doomed]:
    """Each with the rows that say the same as it does, but not the shorter rows that it has absorbed.

    `erased` holds the ids of the rows that the forget reaches by itself.
    """
    versions = rows.read(store, scope, rows.earlier_versions(store, scope, list(erased)), text=False)
    waiting = {
        *(top.state["parent"] for top in found.tops if "parent" in top.state),
        *(
            id
            for fp in {head.fp for head in found.equals}
            for id in rows.holders(store, scope, fp, live=True)
        ),
        *_holding(store, scope, found.equals, erased),
        *(row.id for row in versions if row.superseded),
    }
    telling: dict[str, Doomed] = {}
    while ids := sorted(waiting - erased - telling.keys()):
        tops = {row.top_id: None for row in rows.read(store, scope, ids, text=False)}
        waiting = set()
        for top in rows.read_heads(store, scope, [id for id in tops if id not in telling]):
            telling.update((each.id, each) for each in erasing.members(store, scope, top, top.equivalents()))
            if "parent" in top.state:
                waiting.add(top.state["parent"])
    return [each for each in telling.values() if each.id not in erased]


def _holding(store: Store, scope: ScopeKeys, equals: Iterable[Stored], erased: set[str]) -> Iterator[str]:
    """The rows that have one of these texts word for word, whether or not they were ever compared."""
    from memdesk_recall.holders import may_hold  # It loads NumPy, which a producer never needs.

    for head in {head.fp or head.id: head for head in equals}.values():
        wanted = normalise(head.text)
        ids = [id for id in may_hold(store, scope, (head.text, wanted)) if id not in erased]
        # A judge can merge a text into a longer one of which it is a clause, and a revert leaves a ban.
        parted = {ban.partition("\n")[2] for ban in store.starting(scope["bans"], f"{head.fp}\n")}
        for start in range(0, len(ids), _PAGE):
            for row in rows.read(store, scope, ids[start : start + _PAGE]):
                if tells(row.text, head.text, wanted, as_clause=row.fp in parted):
                    yield row.id


def tells(text: str, fact: str, normalised: str, *, as_clause: bool = False) -> bool:
    """Whether a text has the fact word for word, set off by punctuation or on a line of its own.

    A mere substring may say something else, and `everywhere` erases what is found here. In English a comma
    may lead to the rest of a name, so it ends the fact only before a conjunction, or `as_clause`.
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
