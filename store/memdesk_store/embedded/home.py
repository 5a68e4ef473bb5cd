"""Where memdesk's files live, and keeping them from other users."""

import hashlib
import os
import re
import stat
from io import FileIO
from pathlib import Path

from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings

# macOS allows a socket 103 bytes. Plain characters pass unescaped through every client's URL parser.
_PLAIN_SOCKET = re.compile(r"[A-Za-z0-9/._-]{1,100}")


def private_home(settings: Settings) -> Path:
    """Create `MEMDESK_HOME` for this user alone.

    A folder that is already there keeps its mode, as it may hold more than memdesk's files.
    """
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigurationError(
            f"Cannot create {settings.home}: {error.strerror}. Set MEMDESK_HOME to a folder you can write to."
        ) from None
    return settings.home


def private_folder(folder: Path) -> Path:
    """Create a folder that is memdesk's alone, or make sure that the one found there is private."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
            raise ConfigurationError(f"{folder} is a link or belongs to another user, so it is not private.")
        if found.st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise ConfigurationError(f"Cannot use {folder} as a folder: {error.strerror}.") from None
    return folder


def open_private(path: Path) -> FileIO:
    """Open a file to read and append, creating it for this user alone."""
    try:
        return FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600))
    except OSError as error:
        raise ConfigurationError(f"Cannot open {path}: {error.strerror}.") from None


def server_folder(settings: Settings) -> Path:
    return settings.home / "server"


def socket_path(settings: Settings) -> Path:
    """The embedded server's socket: the same in every process of this user that has the same home."""
    path = server_folder(settings) / "store.sock"
    if _PLAIN_SOCKET.fullmatch(str(path)):
        return path
    # Not TMPDIR, which differs between a terminal, cron and a service.
    name = hashlib.sha256(os.fsencode(settings.home)).hexdigest()[:32]
    return Path(f"/tmp/memdesk-{os.geteuid()}/{name}.sock")


def log_tail(path: Path, lines: int = 15) -> str:
    """The end of a log, for an error message."""
    with open_private(path) as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - 4096))
        return "\n".join(log.readall().decode(errors="replace").strip().splitlines()[-lines:])
