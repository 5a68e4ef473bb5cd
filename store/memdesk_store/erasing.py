"""Erasing rows and scopes.

A forget may reach any number of rows, so they are first listed by reading, and then erased in short steps. A
"head" is a row of a group that is not a copy, so each distinct text has one.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from memdesk_store import rows, upkeep
from memdesk_store.errors import NotFoundError
from memdesk_store.keys import SCOPE_KEYS, ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_BATCH = 200


class Reach(NamedTuple):
    """The rows that forgetting `id` erases: each of the `tops`, and all the rows beneath it.

    The tops are read with their heads. `named` is the row `id`, if it is stored. `only_history` means that it
    is superseded, or was when the forget began.
    """

    id: str
    named: Stored | None
    tops: list[Stored]
    only_history: bool

    @property
    def equals(self) -> list[Stored]:
        """The heads that say the same as the named row, leaving out those that it only contains."""
        return [head for top in self.tops for head in top.equivalents()]


class ToErase(NamedTuple):
    """One row that a forget is to erase, provided that it is still `top` or a row beneath `top`."""

    id: str
    top: str


def reach(
    store: Store, scope: ScopeKeys, id: str, fps: Iterable[str] = (), only_history: bool = False
) -> Reach:
    """Find the named row's group and the equal rows outside it, which are superseded or not yet merged.

    Rows with the fingerprints `fps` count as equal too, as the named row may be gone or never have arrived.
    """
    named = next(iter(rows.read(store, scope, [id], text=False)), None)
    only_history = named.superseded if named else only_history
    tops: dict[str, Stored] = {}
    ids, wanted, searched = [id], set(fps), {""}
    while True:
        new = {row.top_id: None for row in rows.read(store, scope, ids, text=False) if row.top_id not in tops}
        for top in rows.read_heads(store, scope, list(new)):
            tops[top.id] = top
            wanted.update(head.fp for head in top.equivalents())
        if wanted <= searched:
            return Reach(id, named, list(tops.values()), only_history)
        ids = []
        for fp in sorted(wanted - searched):
            ids += rows.holders(store, scope, fp, live=False)
            # Live equal rows are spared if only a superseded row is being forgotten, or if a revert has
            # declared them distinct, which leaves a ban.
            if not only_history and store.call("ZSCORE", scope["bans"], f"{fp}\n{fp}") is None:
                ids += rows.holders(store, scope, fp, live=True)
        searched |= wanted


def reach_again(store: Store, scope: ScopeKeys, found: Reach) -> Reach:
    """What the same forget reaches now, even if the named row has gone since."""
    return reach(store, scope, found.id, {head.fp for head in found.equals}, found.only_history)


def members(store: Store, scope: ScopeKeys, top: Stored, heads: Sequence[Stored]) -> Iterator[ToErase]:
    """List these heads and their copies for erasing. The heads must be given parents first.

    Children are yielded before their parents, so that erasing a row never has to move those beneath it.
    """
    for head in reversed(heads):
        if head.copies:
            yield from (ToErase(id, top.id) for _, id in rows.copy_ids(store, scope, head))
        yield ToErase(head.id, top.id)


def listed(store: Store, scope: ScopeKeys, found: Reach) -> tuple[list[ToErase], list[ToErase]]:
    """Every row that the forget reaches, in two lists. The second has the named row and those above it.

    A forget that an outage cuts short is repeated with the same id. So the named row must be erased last, and
    each group must be erased before the group through which it was found.
    """
    to_erase = {each.id: each for top in found.tops[::-1] for each in members(store, scope, top, top.group())}
    heads = {head.id: head for top in found.tops for head in top.group()}
    last, row = [], found.named
    while row and row.id in to_erase:
        last.append(to_erase.pop(row.id))
        row = heads.get(row.state.get("parent", ""))
    return list(to_erase.values()), last


def begin(store: Store, scope: ScopeKeys, id: str) -> None:
    """The first step of a forget. Raises NotFoundError unless the row is stored.

    In that case the store notes the id, so that a write with it that waits in a spool is dropped.
    """
    state = store.run("forget_begin", scope, id)
    if state == "erased":
        raise NotFoundError(
            f"The memory with id {id} is erased already. Forget the rows that were kept by their own ids."
        )
    if state == "unknown":
        raise NotFoundError(
            f"There is no memory with id {id} in this scope. If it is waiting in a spool, it will be dropped."
        )


def note_forgotten(store: Store, scope: ScopeKeys, fps: Iterable[str], *, everywhere: bool) -> None:
    """From now on, a replay drops the writes of these texts that were made earlier."""
    wanted = sorted(set(fps) - {""})
    for at in range(0, len(wanted), _BATCH):
        store.run("forget_texts", scope, int(everywhere), *wanted[at : at + _BATCH])


def erase(
    store: Store,
    scope: ScopeKeys,
    found: Reach,
    others: list[ToErase],
    last: list[ToErase],
    before: float | None = None,
) -> tuple[list[str], Reach | None]:
    """Erase the listed rows. Returns their ids, and a new `Reach` if a group changed and work remains.

    With `before`, in milliseconds on the server's clock, rows written after that time are spared, except for
    the named row.
    """
    time, at, erased = "" if before is None else f"{before:.3f}", 0, []
    while at < len(others) + len(last):
        batch = others[at : at + _BATCH]
        apart = len(batch)
        if at + _BATCH >= len(others):
            batch += last
        done, moved, ids = store.run("forget", scope, found.id, time, apart, *chain.from_iterable(batch))
        erased += ids
        if moved:
            return erased, reach_again(store, scope, found)
        at += done
    upkeep.catch_up(store, scope)
    return erased, None


def forget_late(store: Store, scope: ScopeKeys, id: str, fp: str, created: int | None, time: float) -> None:
    """Carry out a forget that was made at an earlier `time`, such as one that waited in a spool.

    `id`, `fp` and `created` describe the write that it named. That write may have reached the store after the
    forget, or never. A different write may also have taken the id since, and is then spared.
    """
    store.run("forget_begin", scope, id, fp, f"{time:.3f}")
    for row in rows.read(store, scope, [id], text=False):
        if created not in (None, int(row.state["created"])) and row.said > time:
            id = ""
    found: Reach | None = reach(store, scope, id, [fp])
    while found:
        _, found = erase(store, scope, found, *listed(store, scope, found), time)


def discard(store: Store, scope: ScopeKeys, id: str) -> None:
    store.run("discard", scope, id)
    upkeep.catch_up(store, scope)


def forget_writes(store: Store, scope: ScopeKeys, writes: Sequence[tuple[str, int | None]]) -> list[str]:
    """Erase single writes, without their groups, and return the ids erased.

    Each is an id and a revision. If the revision is not None, a row that no longer has it is spared.
    """
    erased: list[str] = []
    at = 0
    while batch := writes[at : at + _BATCH]:
        parts = ("" if part is None else str(part) for pair in batch for part in pair)
        done, ids = store.run("forget_writes", scope, *parts)
        erased += ids
        at += done
    upkeep.catch_up(store, scope)
    return erased


def forget_scope(store: Store, scope: ScopeKeys) -> int:
    while (count := store.run("wipe", scope, *(scope[name] for name in SCOPE_KEYS))) is None:
        pass
    return int(count)
