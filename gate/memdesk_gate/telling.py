"""Which rows would still tell a fact after a forget: equal ones, longer ones and earlier versions."""

import re
from collections.abc import Iterable, Iterator

from memdesk_gate.normalise import normalise
from memdesk_store import erasing, rows
from memdesk_store.erasing import Doomed, Reach
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_PAGE = 100
_LIST_ITEMS = re.compile(r"(?:^|\n)[ \t]*+(?:[-*+•]|\d++[.)]) ").split
_CONTEXT = len(", and ")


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
                if tells(row.text, wanted, as_clause=row.fp in parted):
                    yield row.id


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
