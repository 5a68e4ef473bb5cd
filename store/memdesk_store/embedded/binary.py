"""Finding a server program, and installing one when there is none."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from memdesk_store.embedded.home import log_tail, open_private, private_folder, private_home
from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings

_OLDEST = (7, 0)
# Written last, so that the remains of an interrupted install are never run.
_COMPLETE = ".complete"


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
    raise ConfigurationError(
        f"{' '.join(faults) or 'No valkey-server or redis-server was found.'} {install_advice()}"
    )


def install_server(settings: Settings, say: Callable[[str], None]) -> Path:
    """Like `find_server`, but install conda-forge's valkey-server into the home if that finds none."""
    try:
        return find_server(settings)
    except ConfigurationError:
        installer = _installer()
        if installer is None or settings.server_binary is not None:
            raise
    private_home(settings)
    tools = private_folder(_prefix(settings).parent)
    with open_private(tools / "install.log") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        try:
            return find_server(settings)  # Another process installed it while this one waited.
        except ConfigurationError:
            say(f"Installing valkey-server from conda-forge into {_prefix(settings)}")
        shutil.rmtree(_prefix(settings), ignore_errors=True)
        log.truncate(0)
        # The log is the lock, so an installer that outlives this process still keeps the next one out.
        command = [installer, "create", "--yes", "--quiet", "--prefix", str(_prefix(settings))]
        command += ["--override-channels", "--channel", "conda-forge", "valkey-server"]
        failed = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if failed or not _prefix(settings).is_dir():
            raise ConfigurationError(
                f"{Path(installer).name} could not install valkey-server:\n"
                f"{log_tail(tools / 'install.log')}\nInstall one {_by_hand()}"
            )
        (_prefix(settings) / _COMPLETE).touch()
    return find_server(settings)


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


def install_advice() -> str:
    if installer := _installer():
        return (
            f"Run `memdesk up`, which installs one with {Path(installer).name}. Or install one {_by_hand()}"
        )
    return f"Install one {_by_hand()}"


def _installer() -> str | None:
    return shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")


def _by_hand() -> str:
    line = "brew install valkey" if sys.platform == "darwin" else "sudo apt-get install redis-server"
    return f"with `{line}`, or set MEMDESK_URL to a running server."
