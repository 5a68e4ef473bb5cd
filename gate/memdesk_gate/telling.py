"""Finds the rows that would still state a fact after it is forgotten.

They are equal and longer rows, its earlier versions, and the messages that it was drawn from.
"""

from collections.abc import Iterable, Iterator

from memdesk_store import conversations, erasing, rows
from memdesk_store.erasing import Reach, ToErase
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store
from memdesk_text.normalise import normalise
from memdesk_text.telling import tells

_PAGE = 100


def still_telling(store: Store, scope: ScopeKeys, found: Reach, erased: set[str]) -> list[ToErase]:
    """List those rows, each with the rows that say the same, but not the shorter rows that it has absorbed.

    `erased` holds the ids of the rows that the forget erases anyway.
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
        *_in_conversation(store, scope, sorted(erased), versions),
    }
    telling: dict[str, ToErase] = {}
    while ids := sorted(waiting - erased - telling.keys()):
        tops = {row.top_id: None for row in rows.read(store, scope, ids, text=False)}
        waiting = set()
        for top in rows.read_heads(store, scope, [id for id in tops if id not in telling]):
            telling.update((each.id, each) for each in erasing.members(store, scope, top, top.equivalents()))
            if "parent" in top.state:
                waiting.add(top.state["parent"])
    return [each for each in telling.values() if each.id not in erased]


def _in_conversation(store: Store, scope: ScopeKeys, erased: list[str], versions: list[Stored]) -> set[str]:
    """The ids of the messages that these rows and their earlier versions were drawn from.

    It adds the facts that cite an erased message but survive, because they also cite another.
    """
    if not conversations.has_citations(store, scope):
        return set()
    earlier = rows.read_heads(store, scope, [row.id for row in versions if row.superseded])
    ids = erased + [each.id for top in earlier for each in erasing.members(store, scope, top, top.group())]
    sources = {id for row in rows.read(store, scope, ids, text=False) for id in row.state.get("sources", ())}
    gone = set(erased)
    citing = conversations.citing(store, scope, erased)
    return sources | {fact.id for fact in citing if not gone.issuperset(fact.state.get("sources", ()))}


def _holding(store: Store, scope: ScopeKeys, equals: Iterable[Stored], erased: set[str]) -> Iterator[str]:
    """The rows that have one of these texts word for word, whether or not they were ever compared."""
    from memdesk_recall.holders import may_hold  # It loads NumPy, which a producer never needs.

    for head in {head.fp or head.id: head for head in equals}.values():
        wanted = normalise(head.text)
        ids = [id for id in may_hold(store, scope, (head.text, wanted)) if id not in erased]
        # A judge can merge a text into a longer one of which it is a clause. If that was reverted, the ban is
        # the only sign that the longer text states it.
        parted = {ban.partition("\n")[2] for ban in store.starting(scope["bans"], f"{head.fp}\n")}
        for start in range(0, len(ids), _PAGE):
            for row in rows.read(store, scope, ids[start : start + _PAGE]):
                if tells(row.text, head.text, wanted, as_clause=row.fp in parted):
                    yield row.id
