"""What the person importing may settle, and what the readers hand on."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Literal, NamedTuple

from memdesk import MemdeskError

Format = Literal["text", "csv", "tsv", "json", "jsonl", "mem0", "mcp", "agent-memory-server", "memdesk"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Options:
    format: Format | None = None
    column: str | None = None
    owner_column: str | None = None
    ignore_owners: bool = False
    scope: str | None = None
    scope_prefix: str = ""
    date_order: DateOrder | None = None
    timezone: tzinfo = UTC


class Place(NamedTuple):
    """Where a record starts. `record` counts those of a JSON value, since one line may hold them all."""

    line: int
    record: int = 0

    def __str__(self) -> str:
        return f"Line {self.line}: record {self.record}" if self.record else f"Line {self.line}"


class Item(NamedTuple):
    """A record as its file has it: a text, a dict of fields, or the error that says why it is neither."""

    place: Place
    value: object


Warn = Callable[[str], object]
OnFailure = Callable[[Place, MemdeskError], object]
