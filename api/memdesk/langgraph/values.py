"""A store's value as a memory, and back. Pure."""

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

# Under these names a string says all that there is to say. Under another, the name is part of the fact.
_PROSE = ("text", "content", "memory", "data", "fact")
_HOLDER = "langgraph"
_UNINDEXED = "(not indexed)"
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


@dataclass(frozen=True)
class Entry:
    """One version of one key. `prose` names the field that the gate judged, if it judged one."""

    row: Row
    key: str
    value: dict[str, Any]
    created_at: datetime
    prose: str | None
    indexed: bool
    ttl: float | None

    @classmethod
    def of(cls, row: Row) -> "Entry | None":
        """None for a memory that came into the scope some other way."""
        held = row.metadata.get(_HOLDER)
        if not isinstance(held, dict) or not held.keys() >= {"key", "value"}:
            return None
        return cls(
            row,
            held["key"],
            json.loads(held["value"]),
            datetime.fromisoformat(held["created_at"]) if "created_at" in held else row.created_at,
            held.get("prose"),
            held.get("indexed", True),
            held.get("ttl"),
        )

    @property
    def rest(self) -> str:
        """All of the value that the gate did not see."""
        return to_json(self.value | {self.prose: None} if self.prose else self.value)


def as_memory(key: str, value: object, index: Index, ttl: float | None) -> dict[str, Any]:
    """The fields of a `Record`. `ttl` is in seconds."""
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"value: must be a dict, not {type(value).__name__}")
    fields = plain(value, "value")
    prose = _prose_field(fields, index)
    text = fields[prose] if prose else _searchable(fields, index)
    # As a string, the value keeps the order of its keys.
    held: dict[str, Any] = {"key": key, "value": json.dumps(fields, ensure_ascii=False)}
    if len(to_json(held).encode(errors="replace")) > MAX_METADATA_BYTES - 1_000:
        raise InvalidInputError(f"value: is over the limit of {MAX_METADATA_BYTES - 1_000:,} bytes as stored")
    if not text.translate(_INVISIBLE).strip():
        text, prose, held["indexed"] = _UNINDEXED, None, False
    held |= {name: given for name, given in (("prose", prose), ("ttl", ttl)) if given is not None}
    return {"text": text, "metadata": {_HOLDER: held}, "dedupe": prose is not None, "ttl": ttl}


def first_created(metadata: Mapping[str, Any], moment: datetime) -> dict[str, Any]:
    """The metadata of a value that overwrites another."""
    return {_HOLDER: metadata[_HOLDER] | {"created_at": moment.isoformat()}}


def plain(value: object, name: str, depth: int = 0) -> Any:
    """As JSON would give it back. A tuple becomes a list; anything else that JSON would change is refused."""
    if depth > 100:
        raise InvalidInputError(f"{name}: is nested too deeply")
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise InvalidInputError(f"{name}: must have strings for keys")
        return {key: plain(item, name, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, name, depth + 1) for item in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and isfinite(value)):
        return value
    kind = repr(value) if isinstance(value, float) else f"a {type(value).__name__}"
    raise InvalidInputError(f"{name}: must be JSON, and holds {kind}")


def check_index(name: str, index: object) -> None:
    if index is None or index is False:
        return
    if not isinstance(index, list | tuple) or not all(isinstance(path, str) for path in index):
        raise InvalidInputError(f'{name}: must be a list of field paths, such as ["text"]')


def _prose_field(value: dict[str, Any], index: Index) -> str | None:
    if index is False:
        return None
    whole = index is None or list(index) == ["$"]
    names = list(value if whole else index or ())
    if len(names) == 1 and isinstance(value.get(names[0]), str) and (not whole or names[0] in _PROSE):
        return names[0]
    return None


def _searchable(value: dict[str, Any], index: Index) -> str:
    if index is False:
        return ""
    if index is None or "$" in index:
        return "\n".join(_lines(value, ""))
    return "\n".join(text for path in index for text in get_text_at_path(value, path))


def _lines(value: object, name: str) -> Iterator[str]:
    """Not JSON, whose escapes would join a word to the line break before it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lines(item, key)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _lines(item, "" if position else name)
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield f"{name}: {text}" if name else text
