"""Other memory layers' records, turned into fields that any JSON record might have."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from memdesk import InvalidInputError
from memdesk.importing.options import Format, Item, Warn

EXPIRY = "expiration_date"

_MEM0_PAGE = 20
_SERVER_FIELDS = {"text", "memory_type", "namespace"}
# These describe one search, or the other product's own workings, and not the memory.
_MEM0_WORKINGS = {"hash", "text_lemmatized"}
_SERVER_WORKINGS = {
    "memory_hash", "dist", "score", "score_type", "discrete_memory_extracted", "persisted_at",
    "extraction_strategy", "extraction_strategy_config",
}  # fmt: skip


def recognise(record: Mapping[str, Any]) -> Format | None:
    if _is_entity(record) or {"from", "to", "relationType"} <= record.keys():
        return "mcp"
    if {"id", "memory"} <= record.keys() and record.keys() & {"hash", "user_id", "agent_id", "run_id"}:
        return "mem0"
    if record.keys() & {"memory_hash", "discrete_memory_extracted"} or record.keys() >= _SERVER_FIELDS:
        return "agent-memory-server"
    return None


def _mem0(items: Iterable[Item], warn: Warn) -> Iterator[Item]:
    count = 0
    users: set[str | None] = set()
    for place, value in items:
        if isinstance(value, dict) and {"source", "relationship"} <= value.keys():
            target = value.get("target", value.get("destination"))
            # A relation of the graph names no owner, but get_all gives only those of the user asked for.
            owner = {"user_id": next(iter(users))} if len(users) == 1 else {}
            value = _relation(value["source"], value["relationship"], target, owner)
        elif isinstance(value, dict):
            count += 1
            if len(users) < 2:
                users.add(None if value.get("user_id") is None else str(value["user_id"]))
            value = _without(value, _MEM0_WORKINGS)
            if value.get("actor_id") not in (None, value.get("user_id")):
                value["dedupe"] = False  # "I am vegan" from two speakers in one chat is two facts.
        yield Item(place, value)
    if count == _MEM0_PAGE:
        warn(
            f"This export has exactly {_MEM0_PAGE} memories, which is where mem0's get_all() stops unless "
            "asked for more. If there are more, export again with a higher top_k (limit in older versions)."
        )


def _agent_memory_server(items: Iterable[Item], warn: Warn) -> Iterator[Item]:
    for place, value in items:
        if isinstance(value, dict):
            value = _without(value, _SERVER_WORKINGS)
            if value.get("event_date"):
                value["dedupe"] = False  # The same words on another date are another event.
        yield Item(place, value)


def _mcp(items: Iterable[Item], warn: Warn) -> Iterator[Item]:
    for place, value in items:
        if isinstance(value, dict) and _is_entity(value):
            yield from (Item(place, fact) for fact in _observations(value))
        elif isinstance(value, dict) and "relationType" in value:
            rest = _without(value, {"type", "from", "relationType", "to"})
            yield Item(place, _relation(value.get("from"), value["relationType"], value.get("to"), rest))
        elif isinstance(value, Exception):
            yield Item(place, value)
        else:
            yield Item(place, InvalidInputError("It is neither an entity nor a relation."))


def _is_entity(record: Mapping[str, Any]) -> bool:
    return "text" not in record and ("observations" in record or "entityType" in record)


def _observations(entity: dict[str, Any]) -> Iterator[object]:
    name, kind, observations = entity.get("name"), entity.get("entityType"), entity.get("observations") or []
    if not _is_words(name) or not isinstance(observations, list):
        yield InvalidInputError("An entity needs a name and a list of observations.")
        return
    fields = _without(entity, {"type", "name", "entityType", "observations"})
    fields |= {"entity": name, "entity_type": kind}
    if not observations:
        yield fields | {"text": f"{name}: {kind}" if _is_words(kind) else name}
    for number, observation in enumerate(observations, 1):
        if _is_words(observation):
            # Without the name, "Likes coffee" would be one fact for everyone who does.
            yield fields | {"text": f"{name}: {observation}"}
        else:
            yield InvalidInputError(f"observation {number}: is blank, or not a string")


def _relation(source: object, relation: object, target: object, rest: Mapping[str, object]) -> object:
    if not all(map(_is_words, (source, relation, target))):
        return InvalidInputError("A relation needs its type and both of its ends.")
    text = f"{source} {relation} {target}"
    return {**rest, "text": text, "from": source, "relation": relation, "to": target}


def _is_words(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _without(record: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}


TRANSLATORS: dict[Format, Callable[[Iterable[Item], Warn], Iterator[Item]]] = {
    "mem0": _mem0,
    "mcp": _mcp,
    "agent-memory-server": _agent_memory_server,
}
