"""Checks and restores a file that holds a memdesk export, and reports each fault with its line."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator

from pydantic import BaseModel, Field

from memdesk._api.importing.destination import Destination
from memdesk._api.importing.formats import Reader
from memdesk._api.importing.loader import BATCH_ROWS
from memdesk._api.importing.options import Format, OnFailure, Options, Place
from memdesk._api.transfer.checking import Checker
from memdesk._api.transfer.format import RowLine
from memdesk_store.errors import InvalidInputError
from memdesk_store.models import Restored

INCOMPLETE = (
    "The export is incomplete: it was cut short, or has lost lines. "
    "Import a whole copy to get the rest: nothing is stored twice."
)


class Contents(BaseModel):
    """What an export holds. `scopes` and `statuses` count its rows, and `records` all that it has."""

    format: Format = "memdesk"
    dry_run: bool = True
    rows: int = 0
    desks: int = 0
    failed: int = 0
    complete: bool = False
    scopes: Counter[str] = Field(default_factory=Counter)
    statuses: Counter[str] = Field(default_factory=Counter)
    records: Counter[str] = Field(default_factory=Counter)


class Export:
    def __init__(self, reader: Reader, options: Options) -> None:
        if options.ignore_owners or options.column or options.owner_column:
            raise InvalidInputError(
                "An export is restored as it is: its columns and owners cannot be chosen."
            )
        self._reader, self._options = reader, options
        # These turn a record's position in the export into its place in the file. To save memory, a record is
        # listed only if it is not on the line after the previous record.
        self._jumps: list[tuple[int, Place]] = []

    def contents(self, on_failure: OnFailure) -> Contents:
        """Read it all without a store. Raises for whatever would stop a restore half way."""
        found = Contents()
        checker = Checker(lambda position, error: on_failure(self._place(position), error))
        for _, line in checker.lines(self._records(lambda done: None)):
            scope = self._options.scope or line.scope
            found.records[line.type] += 1
            found.scopes[scope] += isinstance(line, RowLine)
            if isinstance(line, RowLine):
                found.statuses[line.status] += 1
        if self._options.scope and len(checker.scopes) > 1:
            raise InvalidInputError(
                "The export holds several scopes, which cannot go into one, so nothing was imported. "
                "Leave out --scope, or use --scope-prefix to put a name in front of each."
            )
        found.rows, found.desks = found.records["row"], found.records["desk"]
        found.failed, found.complete = checker.failed, checker.complete
        return found

    def restore(
        self, memory: Destination, on_failure: OnFailure, on_progress: Callable[[int], object]
    ) -> Restored:
        return memory.restore(
            self._records(on_progress),
            self._options.scope,
            on_error=lambda position, error: on_failure(self._place(position), error),
        )

    def _records(self, on_progress: Callable[[int], object]) -> Iterator[object]:
        self._jumps, expected = [], None
        for position, (place, value) in enumerate(self._reader.items(lambda warning: None)):
            if place != expected:
                self._jumps.append((position, place))
            expected = Place(place.line + 1)
            if position % BATCH_ROWS == 0:
                on_progress(position)
            if isinstance(value, dict) and isinstance(scope := value.get("scope"), str):
                value["scope"] = self._options.scope_prefix + scope
            yield value

    def _place(self, position: int) -> Place:
        start, place = self._jumps[bisect_right(self._jumps, position, key=lambda jump: jump[0]) - 1]
        return place if start == position else Place(place.line + position - start)
