"""The formats, a module each, and the choice among them."""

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
        """All that the file holds, from its start. What is no memory is given as a `LeftOut`."""


# In each table the first that recognises a file reads it, and the last recognises any.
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
    """`items` reads the file from its start each time that it is called. `member` is as in `File`."""

    format: Format
    items: Callable[[Warn], Iterator[Item]]
    member: str = ""

    def readers(self, warn: Warn) -> Iterator["Reader"]:
        """A file alone is read as a folder of one."""
        yield self


def choose_reader(source: Source, options: Options, member: str = "") -> Reader:
    """The content decides. The file's name only settles what the content leaves open."""
    file = File(source, options, member)
    format = _format_of(file)
    return Reader(format, partial(_MODULES[format].read, file), member)


def _format_of(file: File) -> Format:
    wanted = file.options.format
    if not file.head:
        return "markdown" if markdown.recognises(file) else "text"
    if wanted in ("json", "jsonl") and export.recognises(file):
        return "memdesk"  # An export is JSON Lines too, but gating it would make its superseded rows active.
    if wanted:
        return wanted
    layout = None if markdown.recognises(file) else file.layout
    found = next(name for name, module in (_JSON if layout else _OTHERS).items() if module.recognises(file))
    return layout if layout and found == "json" else found
