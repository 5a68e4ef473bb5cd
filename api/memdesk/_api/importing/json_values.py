"""Reads the values of JSON or JSON Lines with their line numbers, without holding the file in memory."""

import json
import marshal
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from io import StringIO
from typing import IO, Any

import ijson

from memdesk._api.importing.source import MAX_DOCUMENT_CHARS, Source, too_long
from memdesk_store.errors import InvalidInputError

# NaN, which pandas writes for an empty cell, is read as None. `strict` is off so that a control character in
# a string affects only its own record.
DECODER = json.JSONDecoder(parse_constant=lambda name: None, strict=False)

_CHUNK = 2**16
_MAX_DEPTH = 500
_TOO_DEEP = "it is nested too deeply, or holds a number that is too long"
_CUT_SHORT = "it is cut short, or a quote or bracket is not closed"
# Matches a string, or something that JSON forbids but people and pandas write: NaN, a comment, a code fence,
# unusual white space or a trailing comma.
_LOOSE = re.compile(
    r'("(?:[^"\\]++|\\[\s\S])*+"?)|(NaN|-?Infinity)|//.*|```\w*|\ufeff|[^\S \t\n]|,(?=(?:\s++|//.*+)*+[\]}])'
)
# ijson turns the escape of an unpaired surrogate into "?". So such an escape is replaced by this mark and its
# hex digits before parsing, and `_plain` restores it afterwards.
_MARK = "\ufdd0\ufdef"
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|u([dD][89a-fA-F][0-9a-fA-F]{2}))")
_MARKED = re.compile(_MARK + "([0-9a-fA-F]{4})")
_PAIR_CHARS = 12
_CONTROLS = {code: f"\\u{code:04x}" for code in range(32)}

Event = tuple[str, Any]


@dataclass(frozen=True)
class Array:
    """A top-level array, or an array in a top-level object. Its elements are fetched one at a time."""

    document: "Document"
    number: int

    def with_lines(self) -> Iterator[tuple[int, Any]]:
        return self.document.values(self.number)

    def __iter__(self) -> Iterator[Any]:
        return (value for _, value in self.with_lines())


def line_values(source: Source, limit: int) -> Iterator[tuple[int, object]]:
    """A line that is not JSON gives an error in place of its value."""
    for number, line in source.lines(limit):
        text = line.strip()
        if not text or text.startswith("//"):
            continue
        value: object = too_long(line, limit)
        try:
            value = value or DECODER.decode(text.removesuffix(","))
        except (ValueError, RecursionError) as error:
            value = InvalidInputError(f"It is not valid JSON: {_explain(error)}.")
        yield number, value


class Document:
    """One JSON value, or several in a row, parsed once into a temporary file.

    The constructor raises on a syntax error that it cannot repair, since nothing after one can be trusted.
    """

    def __init__(self, source: Source) -> None:
        self._db = source.cleanup.enter_context(closing(sqlite3.connect("")))
        self._db.executescript(
            "CREATE TABLE parts (array, line, value); CREATE INDEX arrays ON parts (array)"
        )
        try:
            self._parse(source.rewound())
        except _SyntaxError as strict:
            text = source.whole(MAX_DOCUMENT_CHARS, f"for JSON with a fault in it. {strict}")
            self._parse(StringIO(_LOOSE.sub(_as_strict_json, text)))

    def values(self, array: int = 0) -> Iterator[tuple[int, Any]]:
        for line, packed in self._db.execute(
            "SELECT line, value FROM parts WHERE array = ? ORDER BY rowid", (array,)
        ):
            value = marshal.loads(packed)
            if not array and isinstance(value, dict):
                value = {key: self._unpacked(member) for key, member in value.items()}
            yield line, self._unpacked(value)

    def _unpacked(self, value: object) -> object:
        return Array(self, value[0]) if isinstance(value, tuple) else value

    def _parse(self, text: IO[str]) -> None:
        self._db.execute("DELETE FROM parts")
        self._line, self._held, self._arrays = 1, 0, 0
        events = self._events(text)
        for event in events:
            line = self._line
            if event[0] == "start_map":
                keys = iter(lambda: next(events), ("end_map", None))
                self._keep(0, line, {key: self._member(next(events), events) for _, key in keys})
            else:
                self._keep(0, line, self._member(event, events))

    def _member(self, event: Event, events: Iterator[Event]) -> object:
        """Build a value.

        An array is stored element by element, and `(its number,)` is returned in its place.
        """
        if event[0] != "start_array":
            return self._build(event, events)
        self._arrays += 1
        for element in iter(lambda: next(events), ("end_array", None)):
            self._keep(self._arrays, self._line, self._build(element, events))
        return (self._arrays,)

    def _build(self, event: Event, events: Iterator[Event]) -> object:
        builder, depth = ijson.ObjectBuilder(), 0
        while True:
            builder.event(*event)
            depth += event[0].startswith("start_") - event[0].startswith("end_")
            if not depth:
                return builder.value
            if depth > _MAX_DEPTH:
                raise InvalidInputError(self._fault(_TOO_DEEP))
            event = next(events)

    def _keep(self, array: int, line: int, value: Any) -> None:
        self._db.execute("INSERT INTO parts VALUES (?, ?, ?)", (array, line, marshal.dumps(value)))
        self._held = 0

    def _events(self, text: IO[str]) -> Iterator[Event]:
        """Yield the parser's events. It is fed at most a line at a time, so each event's line is known."""
        found = ijson.sendable_list()
        # ijson's higher-level parsers keep a path for each level, which takes gigabytes with deep nesting.
        parser = ijson.basic_parse_coro(found, multiple_values=True)
        size, ended = _CHUNK, False
        while piece := _piece(text, size):
            self._line += ended
            self._held += len(piece)
            ended = piece.endswith("\n")
            if self._held > MAX_DOCUMENT_CHARS:
                raise InvalidInputError(
                    f"Line {self._line}: a record is over the limit of {MAX_DOCUMENT_CHARS:,} characters, so "
                    "nothing was imported. Save the file as JSON Lines, with a record on each line."
                )
            with self._explained("a quote, comma or bracket is wrong or missing"):
                parser.send(_ESCAPE.sub(_marked, piece).encode())
            # The parser copies an unfinished string each time that it is fed, so the pieces double in size
            # until it produces an event.
            size = _CHUNK if found else min(2 * size, 2**24)
            yield from map(_plain, found)
            found.clear()
        with self._explained(_CUT_SHORT):
            parser.close()
        yield from map(_plain, found)

    @contextmanager
    def _explained(self, cause: str) -> Iterator[None]:
        """Replace the parser's errors with our own, because its messages quote the file's text."""
        try:
            yield
        except ijson.JSONError:
            raise _SyntaxError(self._fault(cause)) from None
        except (ValueError, ArithmeticError, SystemError):  # SystemError means an integer is too long.
            raise InvalidInputError(self._fault(_TOO_DEEP)) from None

    def _fault(self, cause: str) -> str:
        return (
            f"Line {self._line}: the file is not valid JSON: {cause}. None of it was stored. "
            "If it is something else, say so with --format."
        )


class _SyntaxError(InvalidInputError):
    pass


def _piece(text: IO[str], size: int) -> str:
    """Read a line, or about `size` characters of a long one, without stopping inside an escape sequence."""
    parts = [text.readline(size)]
    while "\\" in parts[-1][-_PAIR_CHARS:] and not parts[-1].endswith("\n") and len(parts) < 2**18:
        parts.append(text.readline(2**10 + 1))
    return "".join(parts)


def _marked(escape: re.Match[str]) -> str:
    return _MARK + escape[1] if escape[1] else escape[0]


def _plain(event: Event) -> Event:
    """The event with its value as the json module would give it."""
    kind, value = event
    if isinstance(value, str) and _MARK in value:
        return kind, _MARKED.sub(lambda half: chr(int(half[1], 16)), value)
    return (kind, float(value)) if isinstance(value, Decimal) else event


def _as_strict_json(found: re.Match[str]) -> str:
    if string := found[1]:
        return string.translate(_CONTROLS) + "\n" * string.count("\n")
    return "null" if found[2] else ""


def _explain(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return _TOO_DEEP
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return _CUT_SHORT
    return f"{error.msg[0].lower()}{error.msg[1:]} at column {error.colno}"
