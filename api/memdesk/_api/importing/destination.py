"""The methods of `Memory` that an import calls.

They are a protocol because `Memory` imports this package, so this package cannot import `Memory`.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Protocol

from memdesk_store.errors import MemdeskError
from memdesk_store.models import Added, AuditEntry, Receipt, Restored, Row
from memdesk_store.records import Record


class Destination(Protocol):
    def try_ingest_many(self, records: Iterable[Record], scope: str, /) -> list[Receipt | MemdeskError]: ...

    def add(
        self,
        messages: object,
        scope: str,
        session: str | None,
        at: datetime | None,
        id: str | None,
        tags: Iterable[str],
        metadata: dict[str, Any] | None,
    ) -> Added: ...

    def restore(
        self, records: Iterable[object], scope: str | None, *, on_error: Callable[[int, MemdeskError], object]
    ) -> Restored: ...

    def get_many(self, ids: Iterable[str], scope: str) -> list[Row]: ...

    def history(self, id: str, scope: str) -> list[AuditEntry]: ...

    def index(self, scope: str, *, embed: bool) -> None: ...
