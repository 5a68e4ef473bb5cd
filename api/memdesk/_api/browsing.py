"""The part of the public API that reads rows by id or in order, and changes nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memdesk._api.base import DEFAULT_SCOPE, Base
from memdesk_gate import forgetting
from memdesk_recall.filters import Filter
from memdesk_store import desks, edits, rows, sessions
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import (
    check_count,
    check_id,
    check_session,
)
from memdesk_store.models import (
    Kind,
    Page,
    Row,
    SessionSummary,
    Status,
    TranscriptMessage,
    Version,
)


class Browsing(Base):
    """The calls of `Memory` that read rows by id or in order."""

    def get(self, id: str, scope: str = DEFAULT_SCOPE) -> Row:
        """The row with this id, whatever its status. Raises NotFoundError if there is none."""
        return self._backend.row(check_id(id), scope)

    def get_many(self, ids: Iterable[str], scope: str = DEFAULT_SCOPE) -> list[Row]:
        """The rows with these ids, in their order, leaving out those that do not exist."""
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise InvalidInputError("ids: must be a list of ids")
        found = rows.read_groups(
            self._store, self._backend.open(scope), list(dict.fromkeys(map(check_id, ids)))
        )
        return [rows.to_row(self._store, scope, row) for row in found]

    def rows(
        self,
        scope: str = DEFAULT_SCOPE,
        status: Status | None = "active",
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        kind: Kind | None = None,
        *,
        session: str | None = None,
    ) -> Iterator[Row]:
        """Rows in order of arrival, fetched a page at a time. A `status` of None gives them all.

        The filters are those of `search`.
        """
        wanted = Filter.of(tags, where, kind=kind, session=session)
        self._backend.open(scope)
        if not wanted:
            return rows.iterate(self._store, scope, _status(status))
        from memdesk_recall import listing  # It loads NumPy, which a producer never needs.

        return listing.iterate(self._store, scope, _status(status), wanted)

    def page(
        self,
        scope: str = DEFAULT_SCOPE,
        status: Status | None = "active",
        *,
        limit: int = 100,
        cursor: str | None = None,
        newest_first: bool = False,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        kind: Kind | None = None,
        session: str | None = None,
    ) -> Page[Row]:
        """One page of `rows`. A cursor stays good whatever is written or erased meanwhile."""
        if cursor is not None and not re.fullmatch(r"[0-9]{1,15}", str(cursor)):
            raise InvalidInputError("cursor: must be the next_cursor of a page")
        wanted = Filter.of(tags, where, kind=kind, session=session)
        self._backend.open(scope)
        part = int(cursor or 0), check_count("limit", limit, 1, 1000), newest_first
        if not wanted:
            return rows.page(self._store, scope, _status(status), *part)
        from memdesk_recall import listing

        return listing.page(self._store, scope, _status(status), wanted, *part)

    def versions(self, id: str, scope: str = DEFAULT_SCOPE) -> list[Version]:
        """Every version of a fact that has changed, oldest first. Erased versions are left out.

        A version whose replacement is only proposed is included, and has `outdated_by` set.
        """
        from memdesk_recall.versions import versions  # A producer never needs it.

        self._backend.open(scope)
        return versions(self._store, scope, check_id(id))

    def sessions(
        self, scope: str = DEFAULT_SCOPE, *, limit: int = 100, cursor: str | None = None
    ) -> Page[SessionSummary]:
        """One page of the sessions that have messages, beginning with the one that spoke last."""
        self._backend.open(scope)
        return sessions.page(self._store, scope, cursor, check_count("limit", limit, 1, 1000))

    def transcript(
        self,
        session: str | None,
        scope: str = DEFAULT_SCOPE,
        *,
        limit: int = 100,
        cursor: str | None = None,
        around: str | None = None,
    ) -> Page[TranscriptMessage]:
        """One page of a session's messages in order of arrival, each with the facts drawn from it.

        A `session` of None gives the messages that have none. With `around`, the id of one of its messages,
        the first page has that message in its middle.
        """
        session = None if session is None else check_session(session)
        around = None if around is None else check_id(around, "around")
        self._backend.open(scope)
        return sessions.transcript(
            self._store, scope, session, cursor, check_count("limit", limit, 1, 1000), around
        )

    def replaced(self, id: str, scope: str = DEFAULT_SCOPE) -> list[Row]:
        """The rows that this one replaced directly, and that `revert` can bring back."""
        return self.get_many(edits.revertible(self._store, self._backend.open(scope), check_id(id)), scope)

    def forgotten_with(self, id: str, scope: str = DEFAULT_SCOPE) -> list[Row]:
        """One row for each other text that `forget(id)` would erase along with this row. Nothing changes."""
        self._backend.open(scope)
        return self.get_many(forgetting.other_texts(self._store, scope, check_id(id)), scope)

    def desks(self, scope: str = DEFAULT_SCOPE) -> list[str]:
        """The sessions that have a desk, sorted."""
        return desks.sessions(self._store, self._backend.open(scope))


def _status(status: Status | None) -> Status | None:
    if status is not None and status not in rows.STATUSES:
        raise InvalidInputError(f"status: must be None or one of {', '.join(rows.STATUSES)}")
    return status
