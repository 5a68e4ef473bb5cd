"""Remembers what an export has included so far. It uses the disk, so memory does not grow with the export."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Literal

Kind = Literal["row", "desk"]

_PAGE = 500


class IncludedItems:
    """Each row's id and each desk's session, with a note. It holds no text."""

    def __init__(self) -> None:
        # A streamed export may be read by several threads, though only by one at a time.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE included (scope, kind, name, note, PRIMARY KEY (scope, kind, name))")

    def close(self) -> None:
        self._db.close()

    def add(self, scope: str, kind: Kind, noted: Iterable[tuple[str, str]]) -> None:
        query = "INSERT OR REPLACE INTO included VALUES (?, ?, ?, ?)"
        self._db.executemany(query, ((scope, kind, name, note) for name, note in noted))

    def note(self, scope: str, kind: Kind, name: str) -> str | None:
        query = "SELECT note FROM included WHERE scope = ? AND kind = ? AND name = ?"
        found = self._db.execute(query, (scope, kind, name)).fetchone()
        return str(found[0]) if found else None

    def pages(self, scope: str, kind: Kind) -> Iterator[dict[str, str]]:
        found = self._db.execute(
            "SELECT name, note FROM included WHERE scope = ? AND kind = ?", (scope, kind)
        )
        while page := found.fetchmany(_PAGE):
            yield dict(page)
