"""Converts the value of a LangGraph item to a memory and back. It does no I/O."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from typing import Any, Literal

from langgraph.store.base import get_text_at_path

from memdesk import InvalidInputError, Row
from memdesk_store.limits import MAX_METADATA_BYTES
from memdesk_store.records import to_json

Index = Sequence[str] | Literal[False] | None
Path = Sequence[str]

# A string in one of these fields is a fact by itself. In any other field, the name is part of the fact.
_PROSE = ("text", "content", "memory", "data", "fact")
_HOLDER = "langgraph"
_UNINDEXED = "(not indexed)"
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


@dataclass(frozen=True)
class ItemVersion:
    """One version of a LangGraph item: its key, its value and the row that stores them.

    `prose` is the path to the string in the value that the gate compared, or empty if there is none.
    `left_out_for` is the id of the version that a search has shown in place of this one. Once that one has
    been deleted, this one is `withheld` from searches.
    """

    row: Row
    key: str
    value: dict[str, Any]
    created_at: datetime
    prose: Path
    indexed: bool
    ttl: float | None
    left_out_for: str | None
    withheld: bool

    @classmethod
    def of(cls, row: Row) -> "ItemVersion | None":
        """The item that a row stores, or None if the row was not written by `MemdeskStore`."""
        held = row.metadata.get(_HOLDER)
        if not isinstance(held, dict) or not held.keys() >= {"key", "value"}:
            return None
        return cls(
            row,
            held["key"],
            json.loads(held["value"]),
            datetime.fromisoformat(held["created_at"]) if "created_at" in held else row.created_at,
            [held["prose"]] if "prose" in held else held.get("prose_path", []),
            held.get("indexed", True),
            held.get("ttl"),
            held.get("left_out_for"),
            held.get("withheld", False),
        )

    @property
    def rest(self) -> str:
        """The value as JSON, without the string at `prose`."""
        return to_json(_without(self.value, self.prose) if self.prose else self.value)


def as_memory(key: str, value: object, index: Index, ttl: float | None) -> dict[str, Any]:
    """The fields of the `Record` that stores this item. `ttl` is in seconds."""
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"value: must be a dict, not {type(value).__name__}")
    fields = plain(value, "value")
    prose = _prose_path(fields, index)
    text = _at(fields, prose) if prose else _searchable(fields, index)
    gated = bool(prose) or _is_langmem_record(fields)
    # As a string, the value keeps the order of its keys.
    held: dict[str, Any] = {"key": key, "value": json.dumps(fields, ensure_ascii=False)}
    if len(to_json(held).encode(errors="replace")) > MAX_METADATA_BYTES - 1_000:
        raise InvalidInputError(f"value: is over the limit of {MAX_METADATA_BYTES - 1_000:,} bytes as stored")
    if not text.translate(_INVISIBLE).strip():
        text, gated, held["indexed"] = _UNINDEXED, False, False
    elif prose:
        held |= {"prose": prose[0]} if len(prose) == 1 else {"prose_path": prose}
    if ttl is not None:
        held["ttl"] = ttl
    return {"text": text, "metadata": {_HOLDER: held}, "dedupe": gated, "ttl": ttl}


def noting(metadata: Mapping[str, Any], **notes: object) -> dict[str, Any]:
    """A copy of an item's metadata, with `notes` stored next to its key and value."""
    return {**metadata, _HOLDER: metadata[_HOLDER] | notes}


def plain(value: object, name: str, depth: int = 0, *, finite: bool = True) -> Any:
    """The value as plain JSON data. A tuple becomes a list, and anything else that JSON alters is refused."""
    if depth > 100:
        raise InvalidInputError(f"{name}: is nested too deeply")
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise InvalidInputError(f"{name}: must have strings for keys")
        return {key: plain(item, name, depth + 1, finite=finite) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, name, depth + 1, finite=finite) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and (isfinite(value) or not finite):
        return value
    kind = repr(value) if isinstance(value, float) else f"a {type(value).__name__}"
    raise InvalidInputError(f"{name}: must be JSON, and holds {kind}")


def check_index(name: str, index: object) -> None:
    if index is None or index is False:
        return
    if not isinstance(index, list | tuple) or not all(isinstance(path, str) for path in index):
        raise InvalidInputError(f'{name}: must be a list of field paths, such as ["text"]')


def _prose_path(value: dict[str, Any], index: Index) -> list[str]:
    """The path to the string that is searched, or an empty path unless exactly one string is."""
    if index is False:
        return []
    if index is None or list(index) == ["$"]:
        path = ["content"] if _is_langmem_record(value) else []
    elif len(index) == 1:
        path = [index[0]] if index[0] in value else index[0].split(".")
    else:
        return []
    while isinstance(found := _at(value, path), dict) and len(found) == 1 and next(iter(found)) in _PROSE:
        path += found
    return path if isinstance(found, str) else []


def _is_langmem_record(value: dict[str, Any]) -> bool:
    """Whether the value is a LangMem record: fields under `content`, and perhaps a schema's name in `kind`.

    LangMem's keys are random, so two equal records are duplicates. Elsewhere they are not, because the key
    says what a record is about.
    """
    content = value.get("content")
    return (
        value.keys() <= {"kind", "content"}
        and isinstance(content, dict)
        and any(isinstance(each, str | list | dict) for each in content.values())
    )


def _at(value: Any, path: Path) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _without(value: Any, path: Path) -> Any:
    return value | {path[0]: _without(value[path[0]], path[1:])} if path else None


def _searchable(value: dict[str, Any], index: Index) -> str:
    if index is False:
        return ""
    if index is None or "$" in index:
        return "\n".join(_lines(value, ""))
    return "\n".join(text for path in index for text in get_text_at_path(value, path))


def _lines(value: object, name: str) -> Iterator[str]:
    """The value as lines to index. JSON will not do, because its `\\n` would be joined to the next word."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lines(item, key)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _lines(item, "" if position else name)
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield f"{name}: {text}" if name else text
