"""Erasing rows and scopes.

A forget may reach any number of rows, so what goes is worked out here by reading, and erased in short steps.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memdesk_store import rows, upkeep
from memdesk_store.keys import SCOPE_KEYS, ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_BATCH = 200


class Reach(NamedTuple):
    """What a forget erases: each of the `tops`, read with its heads, and all beneath it."""

    named: Stored | None
    tops: list[Stored]

    @property
    def equals(self) -> list[Stored]:
        """Those of the heads that say the same as the named row."""
        return [head for top in self.tops for head in top.equivalents()]


class Doomed(NamedTuple):
    """A row to erase, provided that it is still beneath the row `top`."""

    id: str
    top: str


def reach(store: Store, scope: ScopeKeys, id: str, fps: Iterable[str] = ()) -> Reach:
    """The named row's group, and equal rows outside it: history, and writes that the gate did not judge.

    If the row is not stored, rows with these fingerprints stand in for it.
    """
    named = next(iter(rows.read(store, scope, [id], text=False)), None)
    only_history = named is not None and named.superseded
    tops: dict[str, Stored] = {}
    searched = {""}
    ids, wanted = ([id], set()) if named else ([], set(fps))
    while True:
        new = {row.top_id: None for row in rows.read(store, scope, ids, text=False) if row.top_id not in tops}
        for top in rows.read_heads(store, scope, list(new)):
            tops[top.id] = top
            wanted.update(head.fp for head in top.equivalents())
        if wanted <= searched:
            return Reach(named, list(tops.values()))
        ids = []
        for fp in sorted(wanted - searched):
            ids += rows.holders(store, scope, fp, live=False)
            # A revert said that equal rows are distinct, and forgetting history must not take today's fact.
            if not only_history and store.call("ZSCORE", scope["bans"], f"{fp}\n{fp}") is None:
                ids += rows.holders(store, scope, fp, live=True)
        searched |= wanted


def members(store: Store, scope: ScopeKeys, top: Stored, heads: Sequence[Stored]) -> Iterator[Doomed]:
    """These heads, given parents first, with their copies. Children come first, so that none has to move."""
    for head in reversed(heads):
        if head.copies:
            yield from (Doomed(id, top.id) for _, id in rows.copy_ids(store, scope, head))
        yield Doomed(head.id, top.id)


def listed(store: Store, scope: ScopeKeys, found: Reach) -> tuple[list[Doomed], list[Doomed]]:
    """Every row that the forget reaches: the others, and then the named row with those above it.

    A forget that an outage cuts short is made again by that id, so it must go last.
    """
    doomed = {each.id: each for top in found.tops for each in members(store, scope, top, top.group())}
    heads = {head.id: head for top in found.tops for head in top.group()}
    last, row = [], found.named
    while row and row.id in doomed:
        last.append(doomed.pop(row.id))
        row = heads.get(row.state.get("parent", ""))
    return list(doomed.values()), last


def is_stored(store: Store, scope: ScopeKeys, id: str) -> bool:
    """The first step of a forget. If the row is not here, no spool will bring it from before now."""
    return bool(store.run("forget_begin", scope, id))


def forget(
    store: Store,
    scope: ScopeKeys,
    id: str,
    found: Reach,
    before: float | None = None,
    further: Callable[[Reach, set[str]], Iterable[Doomed]] = lambda found, ids: (),
) -> list[str]:
    """Erase what `found` reaches, and return the ids. `further` names rows to erase besides.

    With `before`, in milliseconds on the server's clock, rows that were said later are spared.
    """
    erased: list[str] = []
    fps = {head.fp for head in found.equals}
    while True:
        others, last = listed(store, scope, found)
        others[:0] = further(found, {each.id for each in (*others, *last)})
        if _erase(store, scope, id, others, last, before, erased):
            upkeep.catch_up(store, scope)
            return erased
        found = reach(store, scope, id, fps)


def forget_late(store: Store, scope: ScopeKeys, id: str, fp: str, time: float) -> None:
    """Carry out a forget that was asked for at an earlier time. Its row may never have arrived."""
    store.run("forget_begin", scope, id, fp, f"{time:.3f}")
    forget(store, scope, id, reach(store, scope, id, [fp]), time)


def discard(store: Store, scope: ScopeKeys, id: str) -> None:
    store.run("discard", scope, id)
    upkeep.catch_up(store, scope)


def forget_scope(store: Store, scope: ScopeKeys) -> int:
    while (count := store.run("wipe", scope, *(scope[name] for name in SCOPE_KEYS))) is None:
        pass
    return int(count)


def _erase(
    store: Store,
    scope: ScopeKeys,
    id: str,
    others: list[Doomed],
    last: list[Doomed],
    before: float | None,
    erased: list[str],
) -> bool:
    """Adds the ids that go to `erased`. False if a group has changed since the rows were listed."""
    time, at = "" if before is None else f"{before:.3f}", 0
    while at < len(others) + len(last):
        batch = others[at : at + _BATCH]
        apart = len(batch)
        if at + _BATCH >= len(others):
            batch += last
        done, moved, ids = store.run(
            "forget", scope, id, time, apart, *(part for each in batch for part in each)
        )
        erased += ids
        if moved:
            return False
        at += done
    return True
