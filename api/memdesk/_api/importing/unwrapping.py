"""Finds the records in JSON values, whatever arrays and objects they are wrapped in."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memdesk._api.importing import names
from memdesk._api.importing.json_values import Array
from memdesk._api.importing.options import Options, Warn

_MAX_DEPTH = 3
_TOTALS = ("total", "totalcount", "count")
_PAGES = ("totalpages", "pages", "pagecount", "lastpage")
_MORE = ("next", "nextoffset", "nextcursor", "nextpage", "nextpagetoken", "nexttoken", "hasmore")


def elements(line: int, array: Array | list[Any]) -> Iterable[tuple[int, Any]]:
    return array.with_lines() if isinstance(array, Array) else ((line, element) for element in array)


def whole(value: object) -> object:
    if isinstance(value, dict) and any(isinstance(member, Array) for member in value.values()):
        return {key: list(member) if isinstance(member, Array) else member for key, member in value.items()}
    return value


class Pages:
    """Detects from a wrapper's paging fields that a file holds only part of a paged export."""

    def __init__(self) -> None:
        self.records = self._total = 0
        self._more = False

    def see(self, wrapper: Mapping[str, object]) -> None:
        parts = [wrapper, *(wrapper.get(name) for name in ("pagination", "meta"))]
        said = {names.normalise(k): v for part in parts if isinstance(part, dict) for k, v in part.items()}
        self._total = max([self._total, *(said[key] for key in _TOTALS if type(said.get(key)) is int)])
        if known := [said[key] for key in _MORE if key in said]:
            self._more = any(known) and said.get("hasmore") is not False
        elif type(page := said.get("page", said.get("currentpage"))) is int:
            self._more = any(type(said.get(key)) is int and said[key] > max(page, 1) for key in _PAGES)

    def check(self, warn: Warn) -> None:
        if self._more or self._total > self.records:
            share = (
                f"{self.records:,} of {self._total:,} records"
                if self._total > self.records
                else "more follow"
            )
            warn(
                f"This is only part of a paged export ({share}). Fetch the other pages, and import them too."
            )


class Unwrapper:
    """Finds records in arrays, and in objects such as {"user_id": "kim", "memories": [...]}."""

    def __init__(self, options: Options, warn: Warn) -> None:
        self._columns, self._warn = (options.column, options.owner_column), warn
        self.pages = Pages()

    def records(self, line: int, value: object, depth: int = 0) -> Iterator[tuple[int, object]]:
        if isinstance(value, list | Array) and depth == 0:
            for start, element in elements(line, value):
                yield from self.records(start, element, 1)
        elif isinstance(value, dict) and depth < _MAX_DEPTH and (lists := self._lists(value, depth)):
            self.pages.see(value)
            roles = names.roles(tuple(value), *self._columns)
            owners = {
                key: list(value[key]) if isinstance(value[key], Array) else value[key]
                for role in (*names.OWNERS, "speaker", "person")
                for key in roles.get(role, ())
            }
            for name in lists:
                member = value[name]
                for start, element in (
                    [(line, member)] if isinstance(member, dict) else elements(line, member)
                ):
                    for place, record in self.records(start, element, depth + 1):
                        yield place, _owned(record, owners)
        else:
            self.pages.records += 1
            yield line, whole(value)

    def _lists(self, value: dict[str, Any], depth: int) -> list[str]:
        """The keys under which an object holds records. There are none if the object is itself a record."""
        texts = names.roles(tuple(value), *self._columns).get("text", ())
        if "type" in value and ("scope" in value or "observations" in value):
            return []
        if any(isinstance(value[key], str | None) for key in texts):
            return []
        arrays = [key for key, member in value.items() if isinstance(member, list | Array)]
        of_objects = [key for key in arrays if isinstance(next(iter(value[key]), None), dict)]
        known = [
            key
            for name in names.LISTS
            for key in value
            if key.lower() == name
            and (key in arrays or isinstance(value[key], dict))
            and (name not in ("entities", "relations") or key in of_objects or not _has_text(value))
        ]
        if not known:
            # A list with an unknown name is taken only if it is the only one. Several lists may be one for
            # each owner, and a list beside a text may be a detail of that one record.
            alone = len(of_objects) == 1 and depth == 0
            return (
                of_objects
                if alone and (isinstance(value[of_objects[0]], Array) or not _has_text(value))
                else []
            )
        for key in of_objects:
            if key not in known:
                self._warn(f'The list "{key[:50]}" was not imported, only "{known[0]}".')
        return known


def _has_text(value: Mapping[str, object]) -> bool:
    """Whether the object has a string, and so may be a record with its text under an unknown name.

    Lists in such an object, such as `entities`, may be its details and not records.
    """
    return any(isinstance(member, str) for member in value.values())


def _owned(record: object, owners: dict[str, object]) -> object:
    if owners and isinstance(record, str):
        return {"text": record} | owners
    if owners and isinstance(record, dict):
        return record | {key: owner for key, owner in owners.items() if record.get(key) is None}
    return record
