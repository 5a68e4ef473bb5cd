"""Opening what is to be imported: a file, a folder or a zip."""

import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import TextIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from memdesk._api.importing.file import JSON_SUFFIXES
from memdesk._api.importing.formats import Reader, choose_reader, markdown, table
from memdesk._api.importing.options import Format, Item, LeftOut, Options, Place, Warn
from memdesk._api.importing.source import codec_of, name_of, open_source, read_bytes
from memdesk_store.errors import InvalidInputError

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_FILES = 100_000

_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_FAULTS = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError, OverflowError)
_NOTES = (*markdown.SUFFIXES, ".txt")
_SUFFIXES: dict[Format | None, tuple[str, ...]] = {
    None: (*_NOTES, *JSON_SUFFIXES, *table.SUFFIXES),
    "text": _NOTES,
    "markdown": _NOTES,
    "csv": table.SUFFIXES,
    "tsv": table.SUFFIXES,
}
# A file in one of these formats may be any program's settings. Among other files it is read only if the
# options ask for it, or if it is named as a memory file or as notes.
_GENERAL = ("json", "jsonl", "csv", "tsv")
_CHAT_EXPORT = re.compile(r"conversations(?:-\d+)?\.json").fullmatch
_PASSED_OVER = ("node_modules", "tool-results", "__pycache__")
_NAMED = 5

Opener = Callable[[], IO[bytes]]


class Folder:
    """The files of a folder or a zip, by their paths in it. Only one of them is open at a time."""

    def __init__(self, files: dict[str, Opener], options: Options, encoding: str) -> None:
        self._options, self._encoding, self._all = options, encoding, files
        suffixes = _SUFFIXES.get(options.format, JSON_SUFFIXES)
        if not options.format and any(map(_CHAT_EXPORT, files)):
            suffixes = JSON_SUFFIXES  # The notes in a chat export are attachments of the chats.
        self.wanted = sorted(name for name in files if _is_wanted(PurePosixPath(name), suffixes))
        if not self.wanted:
            raise InvalidInputError(
                f"None of the files in it ends in {', '.join(suffixes)}, so nothing was imported. "
                "Save a workbook as CSV first, and unpack a zip that holds zips."
            )

    def readers(self, warn: Warn) -> Iterator[Reader]:
        others = []
        for name in self.wanted:
            with ExitStack() as stack:
                if reader := self._reader(name, stack):
                    yield reader
                else:
                    others.append(name)
        if len(others) == len(self.wanted):
            raise InvalidInputError(
                f"It holds no notes, and no export that is read from a folder, so nothing was imported. "
                f"Import a file such as {others[0]} by itself, or give --format."
            )
        others += sorted(self._all.keys() - self.wanted)
        if others:
            more = f" and {len(others) - _NAMED:,} more" if len(others) > _NAMED else ""
            warn(f"Not read: {', '.join(others[:_NAMED])}{more}. Any of them can be imported by itself.")
            yield _reader_yielding(LeftOut("other files", len(others)))

    def _reader(self, name: str, stack: ExitStack) -> Reader | None:
        """The reader for one file, or None if the file is to be skipped.

        If the file cannot be read, the reader yields that error, so the other files are still imported.
        """
        try:
            with self._all[name]() as file:
                source = stack.enter_context(open_source(file, self._encoding, name))
            reader = choose_reader(source, self._options, name)
        except InvalidInputError as error:
            return _reader_yielding(error, name)
        except _ZIP_FAULTS as error:
            cause = getattr(error, "strerror", None) or "it is damaged"
            return _reader_yielding(InvalidInputError(f"It cannot be read: {cause}."), name)
        asked = self._options.format or self._options.column or len(self.wanted) == 1
        named = name.lower().partition(".")[0] in ("memory", "memories") or source.suffix in _NOTES
        return (
            None
            if reader.format == "memdesk" or (reader.format in _GENERAL and not (asked or named))
            else reader
        )


@contextmanager
def open_input(
    given: str | os.PathLike[str] | IO[bytes], options: Options, encoding: str
) -> Iterator[Reader | Folder]:
    codec_of(encoding)
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):  # noqa: PTH112 - "" is no folder
        yield Folder(_files_under(Path(given)), options, encoding)
    else:
        with ExitStack() as stack:
            yield _open_file(_binary(given, stack), options, encoding, stack)


def _open_file(stream: IO[bytes], options: Options, encoding: str, stack: ExitStack) -> Reader | Folder:
    name = name_of(stream)
    if not stream.seekable():  # Reading a zip needs seeking, as its index is at the end.
        copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
        copy.writelines(read_bytes(stream))
        copy.seek(0)
        stream = copy
    start = stream.tell()
    mark = stream.read(4)
    stream.seek(start)
    if mark not in _ZIP_MARKS:
        return choose_reader(stack.enter_context(open_source(stream, encoding, name)), options)
    try:
        archive = stack.enter_context(ZipFile(stream, metadata_encoding=encoding))
    except UnicodeError:
        raise InvalidInputError(
            f"The names in the zip are not {encoding}. Unpack it, or give --encoding."
        ) from None
    except _ZIP_FAULTS:
        raise InvalidInputError("The zip is damaged or cut short, so nothing was imported.") from None
    members = _members(archive)
    folder = Folder(
        {name: partial(_unpack, archive, each) for name, each in members.items()}, options, encoding
    )
    # The stated sizes are safe to rely on, because ZipFile never unpacks more than a member's stated size.
    if sum(members[name].file_size for name in folder.wanted) > MAX_UNPACKED_BYTES:
        raise InvalidInputError(
            f"The zip unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes of text, so nothing was "
            "imported. Unpack it, and import the folder."
        )
    return folder


def _binary(file: object, stack: ExitStack) -> IO[bytes]:
    if isinstance(file, str | os.PathLike):
        try:
            return stack.enter_context(Path(file).open("rb"))
        except (OSError, ValueError) as error:
            raise InvalidInputError(
                f"{str(file)!r} cannot be read: {getattr(error, 'strerror', error)}."
            ) from None
    if not hasattr(file, "seekable") or isinstance(file, TextIOBase):
        raise InvalidInputError("file: must be a path, or a file that is open to read bytes")
    return cast(IO[bytes], file)


def _members(archive: ZipFile) -> dict[str, ZipInfo]:
    """The zip's files by path.

    A top folder that they all share is dropped, so a zipped folder gives the same paths as the folder itself.
    """
    found = [
        each
        for each in archive.infolist()
        if each.filename and not each.is_dir() and not each.filename.startswith("__MACOSX/")
    ]
    _check_count(len(found))
    paths = [PurePosixPath(_plain(each.filename.replace("\\", "/").lstrip("/"))).parts for each in found]
    rooted = all(len(path) > 1 and path[0] == paths[0][0] for path in paths)
    members = {"/".join(path[rooted:]): each for path, each in zip(paths, found, strict=True)}
    if len(members) < len(found):
        raise InvalidInputError("The zip holds two files of one name, so nothing was imported.")
    return members


def _unpack(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    # bzip2 and LZMA are refused because Python puts no limit on how much one read of them unpacks.
    if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InvalidInputError("It is encrypted, or packed in an unusual way. Unpack the zip first.")
    return archive.open(member)


def _files_under(root: Path) -> dict[str, Opener]:
    """The files under `root` by relative path.

    A folder that is skipped, or is a symbolic link, is listed as one name that ends in a slash.
    """
    files: dict[str, Opener] = {}

    def refuse(error: OSError) -> None:
        raise InvalidInputError(f"{error.filename!r} cannot be read: {error.strerror}.")

    for top, folders, names in os.walk(root, onerror=refuse):
        closed = {name for name in folders if _is_passed_over(name) or Path(top, name).is_symlink()}
        folders[:] = [name for name in folders if name not in closed]
        for path in (Path(top, name) for name in (*names, *closed)):
            files[_plain(path.relative_to(root).as_posix()) + "/" * (path.name in closed)] = partial(
                _open, path
            )
        _check_count(len(files))
    return files


def _open(path: Path) -> IO[bytes]:
    if not path.is_file():  # Opening a named pipe could block forever.
        raise InvalidInputError("It is not a regular file.")
    return path.open("rb")


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise InvalidInputError(
            f"It holds more than the limit of {MAX_FILES:,} files, so nothing was imported."
        )


def _plain(name: str) -> str:
    """Normalise a file name to valid NFC text.

    macOS stores an accent as a separate character, and a name on Linux may be any bytes.
    """
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _is_wanted(path: PurePosixPath, suffixes: tuple[str, ...]) -> bool:
    return path.suffix.lower() in suffixes and not any(map(_is_passed_over, path.parts))


def _is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _PASSED_OVER


def _reader_yielding(value: object, member: str = "") -> Reader:
    return Reader("text", lambda warn: iter([Item(Place(0), value)]), member)
