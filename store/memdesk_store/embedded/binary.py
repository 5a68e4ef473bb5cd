"""Finding a server program, and fetching one when there is none."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path

from memdesk_store.embedded.home import log_tail, open_private, private_folder, private_home
from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings

_OLDEST = (7, 0)
# This file is written last, so that the remains of an interrupted install are never run.
_COMPLETE = ".complete"
_LOG = "install.log"


class NoServerError(ConfigurationError):
    """No server program is set, and no usable one was found."""


def find_server(settings: Settings) -> Path:
    """The `server_binary` setting, else a server on PATH, else the one in the home's own folder."""
    if settings.server_binary is not None:
        chosen = settings.server_binary.expanduser()
        chosen = Path(shutil.which(chosen) or chosen).absolute()
        if fault := _fault(str(chosen)):
            raise ConfigurationError(f"MEMDESK_SERVER_BINARY: {fault}")
        return chosen

    candidates = [shutil.which("valkey-server"), shutil.which("redis-server")]
    if os.access(_prefix(settings) / _COMPLETE, os.F_OK):
        candidates.append(str(_prefix(settings) / "bin" / "valkey-server"))
    faults = []
    for candidate in filter(None, candidates):
        if not (fault := _fault(candidate)):
            return Path(candidate).absolute()
        faults.append(fault)
    raise NoServerError(
        f"{' '.join(faults) or 'No valkey-server or redis-server was found.'} {install_advice()}"
    )


def install_server(settings: Settings) -> Path:
    """Like `find_server`, but fetch conda-forge's valkey-server into the home if that finds none."""
    try:
        return find_server(settings)
    except NoServerError:
        if not settings.fetch_server:
            raise
    private_home(settings)
    with open_private(private_folder(_prefix(settings).parent) / _LOG) as log:
        # The log is the lock, so a fetch that outlives this process still keeps the next one out.
        fcntl.flock(log, fcntl.LOCK_EX)
        try:
            with suppress(NoServerError):
                return find_server(settings)  # Another process fetched it while this one waited.
            _fetch(settings, log)
        finally:
            fcntl.flock(log, fcntl.LOCK_UN)  # A child forked meanwhile would hold it past the close.
    return find_server(settings)


def install_advice() -> str:
    line = "brew install valkey" if sys.platform == "darwin" else "sudo apt-get install redis-server"
    return f"Install one with `{line}`, or set MEMDESK_URL to a running server."


def _fetch(settings: Settings, log: FileIO) -> None:
    prefix = _prefix(settings)
    cache = prefix.with_name("downloads")
    if sys.stderr:  # If `sys.stderr` is None, `print` would write to standard output.
        notice = f"memdesk found no server to run. Fetching valkey-server from conda-forge into {prefix}"
        print(notice, file=sys.stderr, flush=True)
    for remains in (prefix, cache):
        shutil.rmtree(remains, ignore_errors=True)
    log.truncate(0)
    status = subprocess.call(
        [sys.executable, "-P", "-m", "memdesk_store.embedded.fetch", prefix, cache],
        env=os.environ
        | {"MEMDESK_SERVER_CHANNEL": settings.server_channel or "", "PYTHONPATH": _import_path()},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
    )
    shutil.rmtree(cache, ignore_errors=True)
    if status:
        cause = log_tail(prefix.with_name(_LOG)) or f"The fetch ended with status {status}."
        raise ConfigurationError(
            "No valkey-server or redis-server of version 7.0 or newer was found, and none could be fetched:\n"
            f"{cause}\n{install_advice()} To fetch from a mirror of conda-forge, set MEMDESK_SERVER_CHANNEL."
        )
    (prefix / _COMPLETE).touch()


def _import_path() -> str:
    """The child's PYTHONPATH. It copies `sys.path`, to which a program may have added its dependencies."""
    return os.pathsep.join(str(folder) for folder in sys.path if folder)


def _prefix(settings: Settings) -> Path:
    return settings.home / "tools" / "valkey"


def _fault(program: str) -> str | None:
    """Why this program cannot be the server, if it cannot."""
    try:
        answer = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{program} does not run ({error})."
    version = re.search(rb"\bv=(\d+)\.(\d+)", answer.stdout)
    if version is None:
        return f"{program} is not a working Redis or Valkey server."
    major, minor = map(int, version.groups())
    if (major, minor) < _OLDEST:
        return f"{program} is version {major}.{minor}, and memdesk needs 7.0 or newer."
    return None
