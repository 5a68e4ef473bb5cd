"""How a fact has changed: what it replaced and what replaced it, confirmed or only proposed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from memdesk_recall.changes import Changes
from memdesk_recall.wordings import wordings
from memdesk_store import rows
from memdesk_store.errors import NotFoundError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Version
from memdesk_store.rows import Stored
from memdesk_store.store import Store


def versions(store: Store, scope: str, id: str) -> list[Version]:
    """The row's survivor and the survivors before and after it, oldest first."""
    keys = scope_keys(scope)
    changes = Changes(store, keys, None, store.now_ms() * 1000)
    links = _Links(store, keys, changes)
    if not (start := links.survivors([id])):
        raise NotFoundError(f"There is no memory with id {id} in this scope.")
    # Each direction is followed by itself: two facts that one fact replaced are not versions of each other.
    found = start if start[0].is_message else _reached(start, links.earlier) + _reached(start, links.later)
    found = sorted({row.id: row for row in found}.values(), key=lambda row: _order(row, changes))
    return [
        Version(
            **rows.fields(store, scope, row),
            wordings=others,
            outdated_by=next((later.id for later in changes.later(row)), None),
        )
        for row, others in zip(found, wordings(store, keys, found, lambda seq: ()), strict=True)
    ]


def _order(row: Stored, changes: Changes) -> tuple[int, ...]:
    """The sort key of a version. Current rows come last.

    Replaced rows go by when they ceased to hold, and outdated ones by when they were last said.
    """
    if row.ended is not None:
        return (0, max(row.ended, row.valid_from), row.seq)
    time, seq = row.last_said
    return (0, max(time, row.valid_from), seq) if changes.later(row) else (1, time, seq)


def _reached(start: list[Stored], step: Callable[[Sequence[Stored]], list[Stored]]) -> list[Stored]:
    found, new = {row.id: row for row in start}, start
    while new := [row for row in step(new) if row.id not in found]:
        found.update((row.id, row) for row in new)
    return list(found.values())


class _Links:
    """Steps from survivors to those of their earlier or later versions, passing over erased ones."""

    def __init__(self, store: Store, scope: ScopeKeys, changes: Changes) -> None:
        self._store, self._scope, self._changes = store, scope, changes

    def survivors(self, ids: Sequence[str]) -> list[Stored]:
        found = rows.read(self._store, self._scope, ids, text=False)
        return self._changes.read(list(dict.fromkeys(row.root_id for row in found)))

    def earlier(self, survivors: Sequence[Stored]) -> list[Stored]:
        # A replacement may have been merged since, so any write of a group can have earlier versions.
        writes = [id for survivor in survivors for id in self._writes(survivor)]
        replaced = self.survivors(rows.earlier_versions(self._store, self._scope, writes))
        outdated = [each for row in survivors for each in self._changes.outdated_by(row)]
        return [row for row in replaced if row.superseded] + outdated

    def later(self, survivors: Sequence[Stored]) -> list[Stored]:
        successors = {row.superseded_by for row in survivors if row.superseded_by}
        waiting = list(successors)
        while erased := rows.missing_among(self._store, self._scope, waiting):
            waiting = [id for each in erased for id in self._successors[each] if id not in successors]
            successors.update(waiting)
        proposed = [each for row in survivors for each in self._changes.later(row)]
        return self.survivors(list(successors)) + proposed

    def _writes(self, survivor: Stored) -> Iterable[str]:
        for row in survivor.group():
            yield row.id
            if row.has_unread_copies:
                yield from (id for _, id in rows.copy_ids(self._store, self._scope, row))

    @cached_property
    def _successors(self) -> dict[str, list[str]]:
        """The successors of each row. This reads all the scope's links, so it is only for erased rows."""
        found = defaultdict(list)
        for link in self._store.starting(self._scope["versions"], ""):
            later, earlier = link.split("\n")
            found[earlier].append(later)
        return found
