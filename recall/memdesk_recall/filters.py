"""Which groups a search may return."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, Self
from zlib import crc32

from memdesk_store.errors import InvalidInputError
from memdesk_store.models import to_micros
from memdesk_store.records import Record, to_json
from memdesk_store.rows import Stored

# Tags and metadata are indexed under this many terms in all, so unique values cost no field of their
# own. The index only narrows a search; `Filter.admits` decides.
_FACETS = 4096


def facets(tags: Iterable[str], metadata: Mapping[str, Any]) -> set[str]:
    named = [*tags, *map(_canonical, metadata.items())]
    return {f"#{crc32(name.encode()) % _FACETS:x}" for name in named}


def minute(micros: int) -> int:
    """A time as the index keeps it."""
    return min(micros // 60_000_000, 2**31 - 1)


@dataclass(frozen=True)
class Filter:
    """Times are in microseconds."""

    tags: frozenset[str]
    where: dict[str, Any]
    since: int | None
    until: int | None

    @classmethod
    def of(cls, tags: object, where: object, since: object, until: object) -> Self:
        try:
            like = Record(text="-", tags=tags, metadata=where)
            for tag in like.tags:
                tag.encode()
        except (InvalidInputError, UnicodeEncodeError) as error:
            raise InvalidInputError(str(error).replace("metadata:", "where:")) from None
        return cls(frozenset(like.tags), like.metadata or {}, _time("since", since), _time("until", until))

    def __bool__(self) -> bool:
        return bool(self.tags or self.where) or self.since is not None or self.until is not None

    def admits(self, survivor: Stored, unread: Callable[[], Iterable[Stored]]) -> bool:
        """Tags add up over the group. All of `where` must hold in one row, and the times in one row.

        `unread` gives the copies that were left out of the group, which bring no further tags.
        """
        group = survivor.group()
        if not self.tags <= {tag for row in group for tag in row.attributes.get("tags", ())}:
            return False
        return any(self._holds(row.attributes.get("metadata", {})) for row in chain(group, unread())) and any(
            self._in_time(int(row.state["created"])) for row in chain(group, unread())
        )

    def _holds(self, metadata: Mapping[str, Any]) -> bool:
        return all(
            key in metadata and _canonical(metadata[key]) == _canonical(value)
            for key, value in self.where.items()
        )

    def _in_time(self, created: int) -> bool:
        return (self.since is None or created >= self.since) and (self.until is None or created < self.until)


def _canonical(value: object) -> str:
    """Equal as JSON: 1 is 1.0, and neither is true."""

    def plain(part: object) -> object:
        if isinstance(part, dict):
            return {key: plain(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [plain(item) for item in part]
        return int(part) if isinstance(part, float) and part.is_integer() else part

    return to_json(plain(value))


def _time(name: str, moment: object) -> int | None:
    if moment is None:
        return None
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise InvalidInputError(f"{name}: must be a datetime with a time zone")
    return to_micros(moment)
