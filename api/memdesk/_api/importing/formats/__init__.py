"""Has one module for each import format, and chooses the one that reads a file."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Protocol

from memdesk._api.importing.file import File
from memdesk._api.importing.formats import (
    agent_memory_server,
    chatgpt,
    claude,
    claude_code,
    codex,
    export,
    letta,
    markdown,
    mcp,
    mem0,
    messages,
    records,
    table,
    text,
)
from memdesk._api.importing.options import Format, Item, Options, Warn
from memdesk._api.importing.source import Source


class Module(Protocol):
    def recognises(self, file: File) -> bool:
        """Whether the file's name and first lines or values say that it is in this format."""

    def read(self, file: File, warn: Warn) -> Iterator[Item]:
        """Yield all that the file holds, from its start. Anything that is not a memory is a `LeftOut`."""


# The first module of a table that recognises a file reads it. The last one recognises every file.
_JSON: dict[Format, Module] = {
    "chatgpt": chatgpt,
    "claude": claude,
    "claude-code": claude_code,
    "codex": codex,
    "letta": letta,
    "memdesk": export,
    "mcp": mcp,
    "mem0": mem0,
    "agent-memory-server": agent_memory_server,
    "messages": messages,
    "json": records,
}
_OTHERS: dict[Format, Module] = {"markdown": markdown, "csv": table, "text": text}
_MODULES: dict[Format, Module] = {**_JSON, **_OTHERS, "jsonl": records, "tsv": table}


class Reader(NamedTuple):
    """A file and its format.

    `items` reads the file from its start each time that it is called. `member` is as in `File`.
    """

    format: Format
    items: Callable[[Warn], Iterator[Item]]
    member: str = ""

    def readers(self, warn: Warn) -> Iterator["Reader"]:
        """Yield this reader, so that a single file can be used wherever a `Folder` can."""
        yield self


def choose_reader(source: Source, options: Options, member: str = "") -> Reader:
    """Choose a file's format by its content. Its name counts only where the content is ambiguous."""
    file = File(source, options, member)
    format = _format_of(file)
    return Reader(format, partial(_MODULES[format].read, file), member)


def _format_of(file: File) -> Format:
    wanted = file.options.format
    if not file.head:
        return "markdown" if markdown.recognises(file) else "text"
    if wanted in ("json", "jsonl") and export.recognises(file):
        return "memdesk"  # Read as plain JSON Lines, an export's superseded rows would become active.
    if wanted:
        return wanted
    layout = None if markdown.recognises(file) else file.layout
    found = next(name for name, module in (_JSON if layout else _OTHERS).items() if module.recognises(file))
    return layout if layout and found == "json" else found
