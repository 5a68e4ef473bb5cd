"""A file's text, decoded once and kept so that it can be checked in full before any of it is stored."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import IncrementalNewlineDecoder
from pathlib import PurePath
from tempfile import SpooledTemporaryFile
from typing import IO

import webencodings

from memdesk_store.errors import InvalidInputError

MAX_FILE_BYTES = 4 * 2**30
MAX_LINE_CHARS = 2**24
MAX_DOCUMENT_CHARS = 2**28

_CHUNK = 2**18
_FENCE = re.compile(r"```\w*\s*").fullmatch
_ADVICE = "Give the file's encoding with --encoding, such as gb18030 (for GBK), cp1252 or utf-16-le."


class Source:
    """A decoded file, in which every line ends in LF.

    All readers share one file position, so only one may be in use at a time.
    """

    def __init__(self, text: IO[str], size: int, name: str, cleanup: ExitStack) -> None:
        self._text, self._size = text, size
        self.path, self.cleanup = PurePath(name), cleanup
        self.suffix = self.path.suffix.lower()

    def lines(self, limit: int) -> Iterator[tuple[int, str]]:
        """Yield the numbered lines without their line ends.

        A line over the limit is cut to `limit + 1` characters, so the caller can tell that it was too long.
        """
        self._text.seek(0)
        fenced = None
        for number, raw in enumerate(iter(partial(self._text.readline, limit + 2), ""), 1):
            # Joining files leaves byte order marks at the start of later lines too.
            line = raw.removeprefix("\ufeff").removesuffix("\n")[: limit + 1]
            while raw and not raw.endswith("\n"):
                raw = self._text.readline(_CHUNK)
                if raw.strip() and line.isspace():
                    line = line[1:] + "…"  # The cut line must not look blank, as its rest has text.
            if fenced is None and line.strip():
                fenced = bool(_FENCE(line))  # Text copied from a chat is wrapped in a code fence.
            if not (fenced and _FENCE(line)):
                yield number, line

    def rewound(self) -> IO[str]:
        self._text.seek(0)
        return self._text

    def whole(self, limit: int, advice: str) -> str:
        if self._size > limit:
            raise InvalidInputError(f"The file is over the limit of {limit:,} characters {advice}")
        return self.rewound().read()


def too_long(text: str, limit: int) -> InvalidInputError | None:
    return InvalidInputError(f"It is over the limit of {limit:,} characters.") if len(text) > limit else None


@contextmanager
def open_source(file: IO[bytes], encoding: str = "utf-8", name: str | None = None) -> Iterator[Source]:
    """Decode a file into a temporary copy. A byte order mark overrides `encoding`, as in a browser."""
    declared = webencodings.Encoding(encoding, codec_of(encoding))
    with SpooledTemporaryFile(_CHUNK, "w+", encoding="utf-8", newline="\n") as copy, ExitStack() as cleanup:
        size, line = 0, 1
        try:
            for chunk in _with_lf(webencodings.iter_decode(read_bytes(file), declared, "strict")[0]):
                before, nul, _ = chunk.partition("\0")
                line += before.count("\n")
                if nul:  # NUL means a binary file, or UTF-16 that was read in another encoding.
                    raise _not_text(f"holds a NUL (see line {line})")
                size += copy.write(chunk)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise _not_text(f"is not {error.encoding} text (see line {line})") from None
        except UnicodeError:
            raise _not_text(f"is not {encoding} text") from None
        yield Source(copy, size, name_of(file) if name is None else name, cleanup)


def name_of(file: IO[bytes]) -> str:
    """The file's name, or "" for standard input and other pipes, whose names say nothing of the content."""
    name = getattr(file, "name", "")
    return name if isinstance(name, str) and not name.startswith(("<", "/dev/", "/proc/")) else ""


def codec_of(encoding: str) -> codecs.CodecInfo:
    try:
        "".encode(encoding)  # `codecs.lookup` alone would accept codecs such as hex or zip.
        return codecs.lookup(encoding)
    except (LookupError, ValueError, TypeError):
        raise InvalidInputError(f"There is no text encoding called {encoding}. {_ADVICE}") from None


def read_bytes(file: IO[bytes]) -> Iterator[bytes]:
    stated = size = 0
    with suppress(OSError):
        stated = os.fstat(file.fileno()).st_size
    while chunk := file.read(_CHUNK):
        size += len(chunk)
        if max(stated, size) > MAX_FILE_BYTES:
            raise InvalidInputError(f"The file is over the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
        yield chunk


def _with_lf(chunks: Iterable[object]) -> Iterator[str]:
    newlines = IncrementalNewlineDecoder(None, translate=True)
    yield from map(newlines.decode, map(str, chunks))
    yield newlines.decode("", final=True)


def _not_text(cause: str) -> InvalidInputError:
    return InvalidInputError(
        f"The file {cause}, so none of it was stored. {_ADVICE} Save a workbook as CSV first."
    )
