"""The options of an import, and the types that the format readers yield."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any, Literal, NamedTuple, get_args

from memdesk_store.errors import InvalidInputError, MemdeskError
from memdesk_store.limits import check_flag, check_scope, check_string
from memdesk_store.models import Role

Format = Literal[
    "text", "markdown", "csv", "tsv", "json", "jsonl", "mem0", "mcp", "agent-memory-server", "memdesk",
    "chatgpt", "claude", "claude-code", "codex", "letta", "messages",
]  # fmt: skip
DateOrder = Literal["dmy", "mdy", "ymd"]

_LONGEST_NAME = 1_000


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
    include_inactive: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("format", get_args(Format)), ("date_order", get_args(DateOrder))):
            if getattr(self, name) not in (None, *choices):
                raise InvalidInputError(f"{name}: must be one of {', '.join(choices)}")
        for name in ("column", "owner_column", "scope_prefix"):
            if getattr(self, name) not in (None, ""):
                check_string(name, getattr(self, name), _LONGEST_NAME)
        check_flag("ignore_owners", self.ignore_owners), check_flag("include_inactive", self.include_inactive)
        check_scope(self.scope if self.scope is not None else self.scope_prefix + "x")
        if self.scope and self.scope_prefix:
            raise InvalidInputError("Give scope or scope_prefix, not both.")
        if self.owner_column and self.ignore_owners:
            raise InvalidInputError("Give owner_column or ignore_owners, not both.")


class Place(NamedTuple):
    """Where a record starts in the input.

    `record` is its number within a JSON value, which is needed because one line may hold every record. `file`
    is the file's name in a folder or a zip. Line 0 stands for the whole of that file.
    """

    line: int
    record: int = 0
    file: str = ""

    def __str__(self) -> str:
        parts = self.file, self.line and f"Line {self.line}", self.record and f"record {self.record}"
        return ": ".join(part for part in parts if part)


class Item(NamedTuple):
    """What a reader found: a text, a dict of fields, a `Turn`, a `LeftOut`, or an error."""

    place: Place
    value: object


class Turn(NamedTuple):
    """A message of a conversation. Its `fields` give its text, time and owner, as a record's do.

    `key` tells it apart from an equal message said at the same time, and stays the same in later exports. If
    `unique` is set, an equal message with the same key is a copy and is left out. Otherwise it counts as said
    again.
    """

    role: Role
    session: str
    key: str
    fields: dict[str, Any]
    speaker: str | None = None
    unique: bool = False


class LeftOut(NamedTuple):
    """Something in the file that is not a memory. `what` is the plural name that the summary shows."""

    what: str
    number: int = 1


Warn = Callable[[str], object]
OnFailure = Callable[[Place, MemdeskError], object]
