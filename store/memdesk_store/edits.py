"""Undoing a merge or a replacement, and changing a row's attributes."""

from collections.abc import Collection

from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.records import to_json
from memdesk_store.store import Store


def revert(
    store: Store, scope: ScopeKeys, id: str, merged_into: str | None, superseded_by: str | None
) -> str:
    """Returns the id of the row that came back."""
    return str(store.run("revert", scope, id, "", merged_into or "", superseded_by or ""))


def revertible(store: Store, scope: ScopeKeys, id: str) -> list[str]:
    """The rows that this one replaced itself, and that are still superseded by it."""
    linked = [link.partition("\n")[2] for link in store.starting(scope["versions"], f"{id}\n")]
    found = rows.read(store, scope, linked, text=False)
    return [row.id for row in sorted(found, key=lambda row: row.seq) if row.superseded_by == id]


def revert_run(store: Store, scope: ScopeKeys, run_id: str) -> list[str] | None:
    """Undo the merges of one tidy that still stand. None if that run merged nothing here."""
    ids = [member.partition("\n")[2] for member in store.starting(scope["runs"], f"{run_id}\n")]
    return [id for id in ids if store.run("revert", scope, id, run_id)] if ids else None


def set_attributes(
    store: Store,
    scope: ScopeKeys,
    id: str,
    before: str,
    after: str,
    ttl: float | None,
    changed: Collection[str],
    revision: int | None = None,
    single_tags: Collection[str] = (),
) -> bool:
    """Change a row's attributes from the JSON `before` to `after`.

    Returns False if the row no longer has the attributes `before` or this `revision`, or was replaced or
    erased. From now on its own value overrules those of the rows beneath it: for its tags or importance if
    they are in `changed`, and for whether it has each of the `single_tags`.
    """
    lifetime = "" if "ttl" not in changed else "none" if ttl is None else round(ttl * 1000)
    overruled = (name for name in ("tags", "importance") if name in changed)
    options = lifetime, "" if revision is None else revision, to_json(list(single_tags))
    return bool(store.run("update", scope, id, before, after, *options, *overruled))
