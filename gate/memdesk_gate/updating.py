"""Changing a memory: its attributes in place, or its text by a replacement."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from pydantic import ConfigDict, StrictFloat, StrictStr, ValidationError

from memdesk_gate.intake import Intake, prepare
from memdesk_store import edits, limits, rows
from memdesk_store.errors import ConflictError, InvalidInputError, MemdeskError, NotFoundError, explain
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Status, from_micros, to_micros
from memdesk_store.records import ATTRIBUTES, Origin, Record
from memdesk_store.rows import Stored
from memdesk_store.store import Store
from memdesk_store.validation import FailFastModel
from memdesk_store.writes import StaleError

# An update is tried again only if another update of the row succeeded first.
_TRIES = 50


class Retagging(NamedTuple):
    """Single tags to give and to take away, which leave a row's other tags as they are."""

    added: tuple[str, ...]
    removed: tuple[str, ...]

    @classmethod
    def of(cls, added: object, removed: object) -> Self:
        checked = cls(_tags("add_tags", added), _tags("remove_tags", removed))
        if not set(checked.added).isdisjoint(checked.removed):
            raise InvalidInputError("add_tags: has a tag that is in remove_tags too")
        return checked

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)

    def applied_to(self, tags: Iterable[str]) -> list[str]:
        return [tag for tag in dict.fromkeys([*tags, *self.added]) if tag not in self.removed]


def update(
    store: Store,
    intake: Intake,
    scope: str,
    id: str,
    changes: Mapping[str, Any],
    retagging: Retagging,
    expected: object,
) -> str:
    """Apply `changes`, which are fields of a `Record`, and return the id of the row that has them now."""
    if retagging and "tags" in changes:
        raise InvalidInputError("tags: cannot be used with add_tags or remove_tags")
    seen = _expectations(expected)
    checked = Record(**{"text": "-"} | dict(changes))
    changes = {name: getattr(checked, name) for name in changes}
    keys = scope_keys(scope)
    # The row, or one that replaces it, may still be in the spool. If the server takes no writes, this raises
    # instead of going on without them.
    intake.catch_up()
    for _ in range(_TRIES):
        row = current(store, keys, id)
        _check_unchanged(row, id, seen)
        if changes.get("text", row.text) == row.text:
            attributes = {name: changes[name] for name in changes if name != "text"}
            done = _edit(store, keys, row, attributes, retagging)
        else:
            done = _replace(store, intake, scope, row, changes, retagging)
        if done:
            return done
    raise ConflictError(f"Memory {id} keeps being changed by others. Nothing was changed by this call.")


def current(store: Store, scope: ScopeKeys, id: str) -> Stored:
    """The row with this id or, if it was replaced, its latest version."""
    seen = [id]
    while found := rows.read_groups(store, scope, seen[-1:]):
        row = found[0]
        onward = row.superseded_by or (row.root_id if len(seen) > 1 and row.top_id == row.root_id else row.id)
        if onward in seen:
            return row
        seen.append(onward)
    if len(seen) > 1:
        raise NotFoundError(f"Memory {id} was replaced by {seen[-1]}, which has been erased.")
    raise NotFoundError(f"There is no memory with id {id} in this scope.")


def _tags(name: str, tags: object) -> tuple[str, ...]:
    try:
        return Record(text="-", tags=tags).tags
    except InvalidInputError as error:
        raise InvalidInputError(str(error).replace("tags:", f"{name}:")) from None


class _Expected(FailFastModel):
    """The `expected` argument of an update. A group may exceed a `Record`'s limit on tags, so none is set."""

    model_config = ConfigDict(extra="forbid")

    id: StrictStr | None = None
    status: Status | None = None
    tags: frozenset[StrictStr] | None = None
    importance: StrictFloat | None = None


def _expectations(expected: object) -> dict[str, Any]:
    if expected is not None and not isinstance(expected, Mapping):
        raise InvalidInputError("expected: must be a dict of id, status, tags or importance")
    try:
        return _Expected.model_validate(dict(expected or {})).model_dump(exclude_none=True)
    except ValidationError as error:
        raise InvalidInputError(f"expected: {explain(error)}") from None


def _check_unchanged(row: Stored, id: str, expected: Mapping[str, Any]) -> None:
    now = {"id": row.id, "status": row.state["status"], "tags": set(row.tags), "importance": row.importance}
    if changed := [name for name, value in expected.items() if now[name] != value]:
        raise ConflictError(f"Memory {id} no longer has the expected {changed[0]}. Nothing was changed.")


def _edit(
    store: Store, scope: ScopeKeys, row: Stored, changes: Mapping[str, Any], retagging: Retagging
) -> str | None:
    if not (changes or retagging):
        return row.id
    before = store.call("HGET", scope["attributes"], row.id) or ""
    stored = json.loads(before or "{}")
    kept = {name: stored[name] for name in ATTRIBUTES if name in stored}
    if retagging:
        kept["tags"] = retagging.applied_to(kept.get("tags", ()))
    record = Record(text="-", **kept | dict(changes))
    after = record.attributes(Origin(*map(stored.get, Origin._fields)))
    # An added or removed tag is recorded as overruling only if another row of the group could contradict it.
    beneath = {tag for each in row.group()[1:] for tag in each.own_tags}
    single = [*beneath.intersection(retagging.removed), *(retagging.added if row.root_id != row.id else ())]
    done = edits.set_attributes(
        store, scope, row.id, before, after, record.ttl, changes, row.revision, single
    )
    return row.id if done else None


def _replace(
    store: Store, intake: Intake, scope: str, row: Stored, changes: Mapping[str, Any], retagging: Retagging
) -> str | None:
    keys = scope_keys(scope)
    if not (tops := rows.read_groups(store, keys, [row.top_id])):
        return None
    inherited = {
        "tags": retagging.applied_to(tops[0].tags[: limits.MAX_TAGS]),
        "importance": tops[0].importance,
        "metadata": row.attributes.get("metadata"),
        "dedupe": bool(row.fp),
        "ttl": _life_left(store, keys, tops[0]),
        # A fact that starts to hold in the future keeps that date when it is reworded.
        "valid_from": from_micros(row.valid_from) if row.valid_from > to_micros(datetime.now(UTC)) else None,
    }
    record = Record(replaces=row.id, **inherited | dict(changes))
    write = prepare(record, scope, Origin(row.attributes.get("session")))
    outcome = intake.submit_unspooled(replace(write, revision=row.revision + tops[0].revision))
    if not isinstance(outcome, MemdeskError):
        return outcome.id
    if not isinstance(outcome, StaleError) and current(store, keys, row.id).id == row.id:
        raise outcome
    return None


def _life_left(store: Store, scope: ScopeKeys, top: Stored) -> float | None:
    """The seconds until the last of a fact's writes expires, or None if one of them never does."""
    equals = top.equivalents()
    if any("expires" not in row.state for row in equals):
        return None
    copies = (copy for row in equals if row.has_unread_copies for copy in rows.all_copies(store, scope, row))
    ends = [row.state.get("expires") for row in (*equals, *copies)]
    return None if None in ends else max(max(filter(None, ends)) - store.now_ms(), 1) / 1000
