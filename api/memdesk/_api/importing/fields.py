"""The arguments of `ingest`, read from a record's fields. What has no other place goes to the metadata."""

import ast
import re
import unicodedata
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter

from memdesk._api.importing import names
from memdesk._api.importing.dates import read_time
from memdesk._api.importing.json_values import DECODER
from memdesk._api.importing.options import Options
from memdesk_store.errors import InvalidInputError

_CLOCK = re.compile(r"\D{0,3}\d{1,2}:\d\d").match
_TAG_BREAKS = re.compile(r"[,;|\n，；、]").split
_BOOLEAN = TypeAdapter(bool)
_LONGEST_LITERAL = 30_000


def arguments(fields: Mapping[str, Any], options: Options) -> dict[str, Any]:
    roles = names.roles(tuple(fields), options.column, options.owner_column)
    if "text" not in roles:
        raise InvalidInputError(f"It has no {options.column or 'text'} field.")
    rest = dict(fields)
    given: dict[str, Any] = {"text": rest.pop(roles["text"][0])}

    if written := time_of(fields, roles):
        keys, value = written
        given["created_at"] = _read(
            keys[0], value, lambda v: read_time(v, options.date_order, options.timezone)
        )
        for key in keys:
            del rest[key]
    for role, reader in _READERS.items():
        for key in roles.get(role, ())[:1]:
            if not _is_missing(value := rest.pop(key)):
                given[role] = _read(key, value, reader)
    for key in roles.get("tags", ()):
        given["tags"] = list(dict.fromkeys([*given.get("tags", ()), *_tags(rest.pop(key))]))
    for key in roles.get("scope", ())[:1]:
        del rest[key]

    metadata = {}
    for key in roles.get("metadata", ())[:1]:
        if isinstance(rest[key], dict):
            metadata = dict(rest.pop(key))
    source_id = roles.get("id", [None])[0]
    for key, value in rest.items():
        if value not in (None, "", [], {}):
            name = "source_id" if key == source_id else key
            while metadata.setdefault(name, value) != value:
                name = f"source_{name}"
    return given | {"metadata": metadata or None}


def with_metadata_parsed(fields: dict[str, Any], options: Options) -> dict[str, Any]:
    """Parse a record's metadata, which a table holds as text.

    This is done before any other field is read, because the metadata may name the owner.
    """
    for key in names.roles(tuple(fields), options.column, options.owner_column).get("metadata", ())[:1]:
        if key != "metadata" or isinstance(fields[key], str):
            fields = dict(fields)
            fields["metadata"] = _literal(fields.pop(key), "{")
    return fields


def without(fields: Mapping[str, Any], keys: Container[object]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


def time_of(fields: Mapping[str, Any], roles: dict[names.Role, list[str]]) -> tuple[list[str], Any] | None:
    """The keys that hold a record's time, and the time as written.

    There are two keys if the date and the time of day are in separate columns.
    """
    keys = [key for key in roles.get("time", ()) if not _is_missing(fields[key])]
    if not keys:
        return None
    first, last = (str(fields[key]) for key in (keys[0], keys[-1]))
    if len(keys) > 1 and _CLOCK(last) and ":" not in first:
        return [keys[0], keys[-1]], f"{first} {last}"
    return keys[:1], fields[keys[0]]


def _read(key: str, value: object, reader: Callable[[object], object]) -> object:
    try:
        return reader(value)
    except ValueError as error:
        raise InvalidInputError(f"{key}: {error}. Under another name it would be kept as metadata.") from None


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in names.NO_VALUE)


def _number(value: object) -> float:
    text = unicodedata.normalize("NFKC", str(value)).strip().replace(",", ".")
    try:
        return float(Decimal(text[:-1]) / 100 if text.endswith("%") else text)
    except (ValueError, ArithmeticError):
        raise ValueError("is not a number") from None


def _importance(value: object) -> float:
    if not 0 <= (number := _number(value)) <= 1:
        raise ValueError("is not from 0 to 1")
    return number


def _seconds(value: object) -> float:
    # "3,600" and "3.600" could each mean an hour or 3.6 seconds, and a wrong guess would erase the memory
    # early.
    if isinstance(value, str) and re.search(r"[.,]\d{3}", value):
        raise ValueError("may have a thousands separator; write the seconds as digits alone")
    return _number(value)


def _boolean(value: object) -> bool:
    try:
        return _BOOLEAN.validate_python({"是": True, "否": False}.get(str(value), value))
    except ValueError:
        raise ValueError("is neither true nor false") from None


def _tags(value: object) -> list[object]:
    value = _literal(value, "[")
    if isinstance(value, str):
        value = [tag.strip() for tag in _TAG_BREAKS(value)]
    tags = value if isinstance(value, list) else [value]
    if any(isinstance(tag, list | dict) for tag in tags):
        raise InvalidInputError("tags: must be a list of strings")
    return [str(tag) for tag in tags if tag not in (None, "")]


def _literal(value: object, opener: str) -> object:
    """Parse a cell that holds a list or dict, written as JSON or as Python, which pandas writes.

    Any other value is returned unchanged.
    """
    if isinstance(value, str) and value.startswith(opener):
        with suppress(ValueError, RecursionError):
            return DECODER.decode(value)
        if "\\" not in value and len(value) < _LONGEST_LITERAL:
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                if isinstance(parsed := ast.literal_eval(value), list | dict):
                    return parsed if all(isinstance(part, str) for part in parsed) else value
    return value


_READERS: dict[names.Role, Callable[[object], object]] = {
    "importance": _importance,
    "dedupe": _boolean,
    "ttl": _seconds,
}
