"""Which groups a search or a listing may return, and which writes an erasure takes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, Self, get_args
from zlib import crc32

from memdesk_recall import conditions
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import check_session, check_time
from memdesk_store.models import Kind, to_micros
from memdesk_store.records import Record
from memdesk_store.rows import Stored

# Tags, metadata and sessions are hashed to this many index terms, so unique values do not each add a field.
# The index only narrows a search; `Filter.match` decides.
_FACETS = 4096
# The index term of the rows with a `valid_from`, which may have held before they were said.
BACKDATED = "#valid_from"


def facets(attributes: Mapping[str, Any]) -> set[str]:
    named = [*attributes.get("tags", ()), *map(conditions.canonical, attributes.get("metadata", {}).items())]
    if "session" in attributes:
        named.append(f"session\n{attributes['session']}")
    return {*map(_facet, named), *[BACKDATED] * ("valid_from" in attributes)}


def minute(micros: int) -> int:
    """A time as the index keeps it."""
    return min(micros // 60_000_000, 2**31 - 1)


@dataclass(frozen=True)
class Filter:
    """The conditions that a search, a listing or an erasure puts on rows. Times are in microseconds."""

    tags: frozenset[str]
    where: conditions.Joined
    since: int | None
    until: int | None
    kind: Kind | None
    session: str | None

    @classmethod
    def of(
        cls,
        tags: object = None,
        where: object = None,
        since: object = None,
        until: object = None,
        kind: Kind | None = None,
        session: object = None,
    ) -> Self:
        try:
            like = Record(text="-", tags=tags, metadata=where)
            for tag in like.tags:
                tag.encode()
        except (InvalidInputError, UnicodeEncodeError) as error:
            raise InvalidInputError(str(error).replace("metadata:", "where:")) from None
        if kind is not None and kind not in get_args(Kind):
            raise InvalidInputError(f"kind: must be {' or '.join(get_args(Kind))}")
        return cls(
            frozenset(like.tags),
            conditions.parse(like.metadata or {}),
            _bound("since", since),
            _bound("until", until),
            kind,
            None if session is None else check_session(session),
        )

    def __bool__(self) -> bool:
        return self.picks_writes or self.kind is not None

    @property
    def timed(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def picks_writes(self) -> bool:
        """Whether it can tell one write of a group from another."""
        return bool(self.tags or self.where.parts or self.session) or self.timed

    def needs(self) -> list[set[str]]:
        """Sets of the index's terms. A group that passes has a term from each."""
        named = [{tag} for tag in self.tags] + self.where.needs()
        if self.session:
            named.append({f"session\n{self.session}"})
        return [set(map(_facet, some)) for some in named]

    def match(self, survivor: Stored, unread: Callable[[], Iterable[Stored]]) -> Stored | None:
        """The write that best satisfies the filter, or None if the group does not.

        Tags add up over the group. All of `where` must hold in one row, and the times in one row.
        `unread` gives the copies that were left out of the group, which bring no further tags.
        """
        if not self._of_kind(survivor) or (self.tags and not self.tags.issubset(survivor.tags)):
            return None
        group = survivor.group()
        if whole := next(filter(self.holds_for, group), None):
            return whole
        if self.timed and not any(map(self._in_time, chain(group, unread()))):
            return None
        tagged = sorted(group, key=lambda row: -len(self.tags.intersection(row.attributes.get("tags", ()))))
        return next(filter(self._described, chain(tagged, unread())), None)

    def holds_for(self, write: Stored) -> bool:
        """Whether this one write passes by its own attributes, whatever else is in its group."""
        tagged = self.tags.issubset(write.attributes.get("tags", ()))
        return tagged and self._of_kind(write) and self._described(write) and self._in_time(write)

    def _of_kind(self, row: Stored) -> bool:
        return self.kind is None or row.is_message == (self.kind == "message")

    def _described(self, row: Stored) -> bool:
        in_session = self.session in (None, row.attributes.get("session"))
        return in_session and self.where.holds(row.attributes.get("metadata", {}))

    def _in_time(self, row: Stored) -> bool:
        return (self.since is None or row.created >= self.since) and (
            self.until is None or row.created < self.until
        )


def _bound(name: str, moment: object) -> int | None:
    """A time limit in microseconds. Unlike a write's time, it may be as far off as `datetime.min`."""
    if isinstance(moment, datetime) and moment.utcoffset() is not None:
        return to_micros(moment)
    return None if moment is None else to_micros(check_time(name, moment))


def _facet(name: str) -> str:
    return f"#{crc32(name.encode()) % _FACETS:x}"
