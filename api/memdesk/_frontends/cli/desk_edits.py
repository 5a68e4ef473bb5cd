"""Tells whether a desk's file was edited by hand, or holds a text that was exported or imported before."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

# This file has the hash of each exported or imported text, one on a line. It is separate from desk.json,
# which describes the desk and not its history of exports and imports.
RECORD = ".synced"


def record_export(folder: Path, texts: Mapping[str, str]) -> None:
    (folder / RECORD).write_text("".join(f"{_mark(*pair)}\n" for pair in texts.items()))


def record_import(folder: Path, texts: Mapping[str, str], scope: str) -> None:
    """Record that these texts were imported into the scope.

    A failure to write is ignored, so that a read-only folder can be imported. The only effect is that a later
    export asks for --force.
    """
    with suppress(OSError):
        if new := unrecorded(folder, texts, scope):
            marks = [*_marks(folder), *(_mark(name, texts[name], scope) for name in new)]
            (folder / RECORD).write_text("".join(f"{mark}\n" for mark in marks))


def unrecorded(folder: Path, texts: Mapping[str, str], scope: str) -> list[str]:
    """The files whose text was neither written by the last export nor since imported into this scope."""
    marks = set(_marks(folder))
    return [name for name, text in texts.items() if not marks & {_mark(name, text), _mark(name, text, scope)}]


def _marks(folder: Path) -> list[str]:
    try:
        return (folder / RECORD).read_text("utf-8-sig", "replace").split()
    except FileNotFoundError:
        return []


def _mark(name: str, text: str, scope: str = "") -> str:
    return blake2b(ascii((name, text, scope)).encode(), digest_size=12).hexdigest()
