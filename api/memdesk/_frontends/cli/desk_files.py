"""Big desks as folders of plain text, for a git repository."""

import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import webencodings
from pydantic import BaseModel, Field, ValidationError

from memdesk import BigDesk, InvalidInputError
from memdesk._frontends.cli import desk_edits
from memdesk_desk.notes import EPOCHS_SHOWN
from memdesk_store.errors import explain
from memdesk_store.limits import MAX_DESK_ITEM_BYTES, MAX_SCOPE_CHARS, check_text

_MANIFEST = "desk.json"
_OURS = re.compile(r"(?:identity|index|summary|directory-\d+)\.md|desk\.json").fullmatch
# A folder name that is safe on every file system: it has no capitals or accents, and is no Windows device.
_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,59}")


class Saved(NamedTuple):
    session: str
    budget: int
    reserve: int
    big: BigDesk


class _Manifest(BaseModel, strict=True, extra="forbid"):
    """The content of desk.json.

    Editors change line ends and byte order marks, so `final_newlines` and `exact` keep each text's original
    ones, by file name.
    """

    format: Literal[1] = 1
    session: str = Field(min_length=1, max_length=MAX_SCOPE_CHARS)
    budget: int = Field(gt=0)
    reserve: int = Field(default=0, ge=0)
    epoch: int = Field(default=0, ge=0)
    directories: int = Field(default=0, ge=0, le=EPOCHS_SHOWN)
    final_newlines: dict[str, Annotated[int, Field(ge=0, le=MAX_DESK_ITEM_BYTES)]] = {}
    exact: dict[str, str] = {}

    @property
    def files(self) -> list[str]:
        epochs = range(self.epoch - self.directories + 1, self.epoch + 1)
        return ["identity.md", "index.md", "summary.md", *(f"directory-{n}.md" for n in epochs)]


def write(root: Path, saved: Saved) -> Path:
    files, folder = _files(saved), _no_link(root / _folder_name(saved.session))
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        _no_link(folder / name).write_bytes(text.encode())
    for path in list(folder.iterdir()):
        if _OURS(path.name) and path.name not in files:
            path.unlink()
    _no_link(folder / desk_edits.RECORD)
    desk_edits.record_export(folder, {name: _plain(text) for name, text in files.items()})
    return folder


def edited(root: Path, saved: Saved, scope: str) -> list[Path]:
    """The files in which `write` would destroy a text that the store has never had."""
    files, folder = _files(saved), _no_link(root / _folder_name(saved.session))
    _no_link(folder / desk_edits.RECORD)
    found, differing = [], {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if _OURS(path.name):
            _no_link(path)
            try:
                text = _text(path)
            except InvalidInputError:
                found.append(path)
                continue
            if path.name not in files or text != _plain(files[path.name]):
                differing[path.name] = text
    return found + [folder / name for name in desk_edits.unrecorded(folder, differing, scope)]


def mark_imported(folder: Path, saved: Saved, scope: str) -> None:
    """Record that the folder's texts were imported. This is done only if an export left a record there."""
    record = folder / desk_edits.RECORD
    if record.is_file() and not record.is_symlink():
        texts = {name: _plain(text) for name, text in _files(saved).items()}
        desk_edits.record_import(folder, texts | {_MANIFEST: _text(folder / _MANIFEST)}, scope)


def sessions(root: Path) -> Iterator[tuple[Path, str]]:
    """Yield each folder that has a valid desk.json, with the session that it names."""
    for folder in _folders(root) if root.is_dir() else ():
        with suppress(ValidationError, InvalidInputError):
            yield folder, _Manifest.model_validate_json(_text(folder / _MANIFEST)).session


def _files(saved: Saved) -> dict[str, str]:
    session, budget, reserve, big = saved
    manifest = _Manifest(
        session=session, budget=budget, reserve=reserve, epoch=big.epoch, directories=len(big.directories)
    )
    files = {}
    for name, text in zip(
        manifest.files, (big.identity, big.index, big.summary, *big.directories), strict=True
    ):
        plain = _plain(text)
        files[name] = plain and plain + "\n"
        if plain != text.rstrip("\n"):
            manifest.exact[name] = text
        elif plain != text:
            manifest.final_newlines[name] = len(text) - len(plain)
    files[_MANIFEST] = manifest.model_dump_json(indent=2) + "\n"
    return files


def read(root: Path) -> dict[Path, Saved]:
    """Every desk in `root` by its folder. `root` may also be one desk's own folder."""
    found: dict[str, tuple[Path, Saved]] = {}
    for folder in _folders(root):
        saved = _read_folder(folder)
        if found.setdefault(saved.session, (folder, saved))[1] is not saved:
            raise InvalidInputError(f"{folder}: another folder also holds the session {saved.session!r}.")
    if not found:
        raise InvalidInputError(f"{root} holds no desk: there is no {_MANIFEST} in it or in its folders.")
    return dict(found.values())


def _folders(root: Path) -> Iterator[Path]:
    for folder in [root, *sorted(root.iterdir())]:
        if (folder / _MANIFEST).exists():
            yield folder


def _read_folder(folder: Path) -> Saved:
    try:
        manifest = _Manifest.model_validate_json(_text(folder / _MANIFEST))
    except ValidationError as error:
        raise InvalidInputError(f"{folder / _MANIFEST}: {explain(error)}") from None
    if manifest.directories > manifest.epoch:
        raise InvalidInputError(f"{folder / _MANIFEST}: there are more directories than epochs.")
    texts = []
    for name in manifest.files:
        text, exact = _text(folder / name), manifest.exact.get(name)
        if exact is not None and _plain(exact) == text:  # Not edited since the export.
            text = exact
        else:
            text += "\n" * manifest.final_newlines.get(name, 0)
        texts.append(check_text(str(folder / name), text, MAX_DESK_ITEM_BYTES, blank=True))
    identity, index, summary, *directories = texts
    big = BigDesk(
        identity=identity, index=index, summary=summary, directories=directories, epoch=manifest.epoch
    )
    return Saved(manifest.session, manifest.budget, manifest.reserve, big)


def _text(path: Path) -> str:
    try:
        return _plain(webencodings.decode(_no_link(path).read_bytes(), "utf-8", "strict")[0])
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except FileNotFoundError:
        raise InvalidInputError(f"{path} is missing. To clear that text, leave the file empty.") from None


def _plain(text: str) -> str:
    return re.sub("\r\n?", "\n", text.lstrip("\ufeff")).rstrip("\n")


def _folder_name(session: str) -> str:
    if _PLAIN_NAME.fullmatch(session):
        return session
    words = "-".join(re.findall(r"\w+", session))[:40] or "desk"
    return f"{words}+{blake2b(session.encode(), digest_size=6).hexdigest()}"


def _no_link(path: Path) -> Path:
    """Return the path, but refuse a symbolic link. One in a cloned repository could point at any file."""
    if path.is_symlink():
        raise InvalidInputError(f"{path} is a symbolic link, which is not followed.")
    return path
