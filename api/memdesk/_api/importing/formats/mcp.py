"""The knowledge graph of the reference MCP memory server, and of its forks."""

from collections.abc import Iterator, Mapping
from typing import Any

from memdesk._api.importing import names
from memdesk._api.importing.fields import without
from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, LeftOut, Warn
from memdesk_store.errors import InvalidInputError

_KINDS = ("entityType", "entity_type")
_RELATIONS = ("relationType", "relation_type")
_STARTS, _ENDS = ("from", "from_entity"), ("to", "to_entity")


def recognises(file: File) -> bool:
    return any(
        _is_entity(record)
        or _is_marker(record)
        or all(record.keys() & keys for keys in (_STARTS, _ENDS, _RELATIONS))
        for record in map(_flat, file.first_records)
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    for place, value in file.records(warn):
        record = _scaled(_flat(value)) if isinstance(value, dict) else {}
        if _is_entity(record):
            yield from (Item(place, fact) for fact in _observations(record))
        elif record.keys() & _RELATIONS:
            parts = [_first(record, keys) for keys in (_STARTS, _RELATIONS, _ENDS)]
            rest = without(record, {"type", *_STARTS, *_RELATIONS, *_ENDS})
            yield Item(place, relation(parts[0], parts[1], parts[2], rest))
        elif _is_marker(record):
            yield Item(place, LeftOut("file markers"))
        elif isinstance(value, Exception):
            yield Item(place, value)
        else:
            yield Item(place, InvalidInputError("It is neither an entity nor a relation."))


def relation(source: object, kind: object, target: object, rest: Mapping[str, object]) -> object:
    if not all(map(_is_words, (source, kind, target))):
        return InvalidInputError("A relation needs its type and both of its ends.")
    return {**rest, "text": f"{source} {kind} {target}", "from": source, "relation": kind, "to": target}


def _observations(entity: dict[str, Any]) -> Iterator[object]:
    name, kind, observations = entity.get("name"), _first(entity, _KINDS), entity.get("observations") or []
    if not _is_words(name) or not isinstance(observations, list):
        yield InvalidInputError("An entity needs a name and a list of observations.")
        return
    fields = without(entity, {"type", "name", *_KINDS, "observations"})
    fields |= {"entity": name, "entity_type": kind}
    if not observations:
        yield fields | {"text": f"{name}: {kind}" if _is_words(kind) else name}
    for number, observation in enumerate(observations, 1):
        own = fields
        if isinstance(observation, dict):
            roles = names.roles(tuple(observation))
            key = roles.get("text", [""])[0]
            times = names.roles(tuple(fields)).get("time", ()) if "time" in roles else ()
            own = without(fields, set(times)) | _scaled(without(observation, {key}))
            observation = observation.get(key)
        if _is_words(observation):
            # Without the name, "Likes coffee" would be one fact for everyone who does.
            yield own | {"text": f"{name}: {observation}"}
        else:
            yield InvalidInputError(f"observation {number}: is blank, or has no text")


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Unwrap a record of the form {"type": "entity", "data": {...}}, which some forks write."""
    inner = record.get("data")
    return inner if isinstance(inner, dict) and record.get("type") in ("entity", "relation") else record


def _scaled(record: dict[str, Any]) -> dict[str, Any]:
    """Move an importance that is not from 0 to 1 to the metadata, since each fork has its own scale."""
    given = record.get("importance")
    if given is None or (isinstance(given, int | float) and 0 <= given <= 1):
        return record
    return without(record, {"importance"}) | {"source_importance": given}


def _is_entity(record: Mapping[str, Any]) -> bool:
    return "text" not in record and ("observations" in record or "entityType" in record)


def _is_marker(record: Mapping[str, Any]) -> bool:
    return record.get("type") == "_aim"


def _first(record: Mapping[str, Any], keys: tuple[str, ...]) -> object:
    return next((record[key] for key in keys if key in record), None)


def _is_words(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
