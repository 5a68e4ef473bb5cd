"""A file's text, decoded once and kept so that it can be checked in full before any of it is stored."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import IncrementalNewlineDecoder
from pathlib import PurePath
from tempfile import SpooledTemporaryFile
from typing import IO, BinaryIO

import webencodings

from memdesk import InvalidInputError

MAX_FILE_BYTES = 4 * 2**30
MAX_LINE_CHARS = 2**24
MAX_DOCUMENT_CHARS = 2**28

# Stands for bytes that did not decode. It is also how UTF-16 and binary files look in any other encoding.
UNREADABLE = "\0"
_MARK = "memdesk.unreadable"
codecs.register_error(_MARK, lambda error: (UNREADABLE, error.end))

_CHUNK = 2**18
_FENCE = re.compile(r"```\w*\s*").fullmatch
_ADVICE = "Give the file's encoding with --encoding, such as gb18030 (for GBK), cp1252 or utf-16-le."


class Source:
    """Every line ends in LF. There is one position, so only one reading goes on at a time."""

    def __init__(self, text: IO[str], size: int, name: str, encoding: str) -> None:
        self._text, self._size, self._encoding = text, size, encoding
        self.suffix = PurePath(name).suffix.lower()

    def lines(self, limit: int) -> Iterator[tuple[int, str]]:
        """Numbered lines without their ends. One over the limit is cut to a character more."""
        self._text.seek(0)
        fenced = None
        for number, raw in enumerate(iter(partial(self._text.readline, limit + 2), ""), 1):
            # Joining files leaves byte order marks at the start of later lines too.
            line = raw.removeprefix("\ufeff").removesuffix("\n")[: limit + 1]
            while raw and not raw.endswith("\n"):
                raw = self._text.readline(_CHUNK)
                if raw.strip() and line.isspace():
                    line = line[1:] + "…"  # It must not pass for a blank line.
            if fenced is None and line.strip():
                fenced = bool(_FENCE(line))  # as it is when copied from a chat
            if not (fenced and _FENCE(line)):
                yield number, line

    def whole(self) -> str:
        if self._size > MAX_DOCUMENT_CHARS:
            raise InvalidInputError(
                f"The file is over the limit of {MAX_DOCUMENT_CHARS:,} characters for one JSON document. "
                "Save it as JSON Lines, with a record on each line."
            )
        self._text.seek(0)
        return self._text.read()

    def fault(self, text: str, limit: int) -> InvalidInputError | None:
        """Why a record's text cannot be read, if it cannot."""
        if len(text) > limit:
            return InvalidInputError(f"It is over the limit of {limit:,} characters.")
        if UNREADABLE in text:
            return InvalidInputError(f"It holds a NUL, or bytes that are not {self._encoding}. {_ADVICE}")
        return None


@contextmanager
def open_source(file: BinaryIO, encoding: str = "utf-8") -> Iterator[Source]:
    """A byte order mark outranks `encoding`, as it does in a browser."""
    try:
        "".encode(encoding)  # The look-up alone would take hex or zip.
        declared = webencodings.Encoding(encoding, codecs.lookup(encoding))
    except (LookupError, ValueError):
        raise InvalidInputError(f"There is no text encoding called {encoding}. {_ADVICE}") from None
    with SpooledTemporaryFile(_CHUNK, "w+", encoding="utf-8", newline="\n") as copy:
        try:
            chunks, used = webencodings.iter_decode(_bytes(file), declared, _MARK)
            lines = _with_lf(map(str, chunks))
            size = sum(copy.write(chunk) for chunk in _trusted(lines, used.name))
        except UnicodeError:
            raise InvalidInputError(f"The file is not {encoding} text. {_ADVICE}") from None
        yield Source(copy, size, str(getattr(file, "name", "")), used.name)


def _bytes(file: BinaryIO) -> Iterator[bytes]:
    stated = size = 0
    with suppress(OSError):
        stated = os.fstat(file.fileno()).st_size
    while chunk := file.read(_CHUNK):
        size += len(chunk)
        if max(stated, size) > MAX_FILE_BYTES:
            raise InvalidInputError(f"The file is over the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
        yield chunk


def _with_lf(chunks: Iterator[str]) -> Iterator[str]:
    newlines = IncrementalNewlineDecoder(None, translate=True)
    yield from map(newlines.decode, chunks)
    yield newlines.decode("", final=True)


def _trusted(chunks: Iterator[str], encoding: str) -> Iterator[str]:
    """Stop when unreadable lines are more than stray damage.

    Some lines in another encoding decode by chance (学习 in GBK is ѧϰ in UTF-8), so none can be trusted.
    """
    start, first, lines, unreadable, beyond_ascii = 1, 0, 0, 0, 0
    for chunk in chunks:
        for number, line in enumerate(chunk.split("\n"), start):
            lines += bool(line)
            if UNREADABLE in line:
                first, unreadable = first or number, unreadable + 1
            elif not line.isascii():
                beyond_ascii += 1
        if unreadable and (2 * unreadable >= lines or unreadable >= max(2, beyond_ascii)):
            raise InvalidInputError(
                f"The file is not {encoding} text (see line {first}), so nothing was imported. "
                f"{_ADVICE} Save a workbook as CSV first."
            )
        start = number
        yield chunk
