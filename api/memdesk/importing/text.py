"""A text file of one memory a line."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from hashlib import blake2b
from io import TextIOWrapper
from typing import BinaryIO, TextIO

from memdesk import InvalidInputError, Record
from memdesk.importing.loader import Entry
from memdesk_store.limits import MAX_TEXT_BYTES

BATCH_LINES = 500
_BATCH_CHARS = 2_000_000
# With a byte order mark and one character more, a line that is cut here is over the limit for certain.
_READ_CHARS = MAX_TEXT_BYTES + 2
# A byte that did not decode, or a NUL, which is how UTF-16 looks in any other encoding.
_UNREADABLE = re.compile("[\0\ud800-\udfff]").search
_ADVICE = "Give the file's encoding with --encoding, such as utf-16, gb18030 (for GBK) or cp1252."

Lines = list[tuple[int, str]]


def read_text(file: BinaryIO, encoding: str = "utf-8") -> Iterator[list[Entry]]:
    """Batches of the non-blank lines, each with an id that is the same whenever this file is read."""
    try:
        text = TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError:
        raise InvalidInputError(f"There is no text encoding called {encoding}. {_ADVICE}") from None
    with text, closing(_LineIds()) as ids:
        try:
            for lines in _batches(text):
                _check_encoding(lines, encoding)
                yield [Entry(number, _record(line, encoding, ids)) for number, line in lines]
        except UnicodeError:
            raise InvalidInputError(f"The file is not {encoding} text. {_ADVICE}") from None


def _batches(text: TextIO) -> Iterator[Lines]:
    lines: Lines = []
    size = 0
    for number, raw in enumerate(iter(lambda: text.readline(_READ_CHARS), ""), 1):
        # Joining files leaves byte order marks at the start of later lines too.
        line = raw.removeprefix("\ufeff").removesuffix("\n")
        blank = not line.strip()
        while len(raw) == _READ_CHARS and not raw.endswith("\n"):
            raw = text.readline(_READ_CHARS)
            blank = blank and not raw.strip()
        if not blank:
            lines.append((number, line))
            size += len(line)
        if len(lines) == BATCH_LINES or size > _BATCH_CHARS:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


def _check_encoding(lines: Lines, encoding: str) -> None:
    """Stop when unreadable lines are more than stray damage.

    Some lines in another encoding decode by chance (学习 in GBK is ѧϰ in UTF-8), so none can be trusted.
    """
    unreadable = [number for number, line in lines if _UNREADABLE(line)]
    beyond_ascii = sum(not line.isascii() and not _UNREADABLE(line) for _, line in lines)
    if 2 * len(unreadable) >= len(lines) or len(unreadable) >= max(2, beyond_ascii):
        raise InvalidInputError(
            f"The file is not {encoding} text (see line {unreadable[0]}), "
            f"so nothing from line {lines[0][0]} on was imported. {_ADVICE}"
        )


def _record(line: str, encoding: str, ids: "_LineIds") -> Record | InvalidInputError:
    if _UNREADABLE(line):
        return InvalidInputError(f"It holds a NUL, or bytes that are not {encoding}. {_ADVICE}")
    try:
        return Record(text=line, id=ids.next_for(line))
    except InvalidInputError as error:
        return error.with_traceback(None)


class _LineIds:
    """Ids from a line's content and its place among equal lines, so editing a file moves no other id."""

    def __init__(self) -> None:
        # A database with no name spills into a temporary file, which keeps memory flat.
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE seen (line BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def next_for(self, line: str) -> str:
        key = blake2b(line.encode(), digest_size=16).digest()
        self._counts.execute(
            "INSERT INTO seen VALUES (?, 1) ON CONFLICT (line) DO UPDATE SET times = times + 1", (key,)
        )
        (times,) = self._counts.execute("SELECT times FROM seen WHERE line = ?", (key,)).fetchone()
        return blake2b(b"%b%d" % (key, times), digest_size=10).hexdigest()

    def close(self) -> None:
        self._counts.close()
