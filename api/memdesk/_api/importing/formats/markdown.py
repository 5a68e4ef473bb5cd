"""Markdown notes, such as MEMORY.md, CLAUDE.md and AGENTS.md."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from memdesk._api.importing import names, outline
from memdesk._api.importing.file import JSON_SUFFIXES, File
from memdesk._api.importing.formats import table
from memdesk._api.importing.options import Item, Warn

SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")

_HEADING = re.compile(r"#{1,6}\s+\S").match
_BLOCK = re.compile(r"\s*(?:[-*+]\s|\d+\.\s|```)|#{2,6}\s").match
# These names say what a file is, and not what it is about.
_COMMON_NAME = re.compile(
    r"(?:memory|memories|claude|agents?|gemini|readme|index|notes?|skill|记忆|笔记)"
    r"(?:\.local| ?\(\d+\)| copy)?",
    re.IGNORECASE,
).fullmatch


def recognises(file: File) -> bool:
    suffix, options = file.source.suffix, file.options
    if options.column or options.owner_column or suffix in (".txt", *table.SUFFIXES, *JSON_SUFFIXES):
        return False
    if suffix not in SUFFIXES:
        return has_markup(file) and not file.layout and not _is_table_of_owners(file)
    return not _is_table_of_owners(file) and (not file.layout or has_markup(file))


def read(file: File, warn: Warn) -> Iterator[Item]:
    text = file.source.whole(outline.MAX_CHARS, "for Markdown. Split it, or use --format text.")
    for place, value in outline.items(text, subject_of(file)):
        yield Item(
            place,
            {"text": value, "file": _path(file).as_posix().strip(".")} if isinstance(value, str) else value,
        )


def has_markup(file: File) -> bool:
    lines = [line for _, line in file.head]
    return any(map(_HEADING, lines)) and any(map(_BLOCK, lines))


def subject_of(file: File) -> tuple[str, ...]:
    """What a file is about, taken from its path, to put in front of each of its items.

    Without it, equal lines in people/ruth.md and people/tariq.md would be merged.
    """
    path = _path(file)
    return *path.parts[:-1], *[path.stem] * (bool(path.suffix) and not _COMMON_NAME(path.stem))


def _path(file: File) -> PurePath:
    name = file.member or file.source.path.name
    return PurePath(name.encode(errors="replace").decode())  # A file's name may be any bytes.


def _is_table_of_owners(file: File) -> bool:
    """Whether the file is just one table with a text column and an owner column.

    Such a file is read as records and not as notes, so that each owner gets a scope.
    """
    header = table.find_header(file.head, file.options)
    if not header or not header.sure or header.titles > 1 or "user" not in names.roles(header.keys):
        return False
    return all(header.separator in line for number, line in file.head if number >= header.line)
