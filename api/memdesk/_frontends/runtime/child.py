"""One supervised program, with whatever processes it starts."""

import os
import signal
import subprocess
import time
from collections import deque
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from memdesk_store.embedded import log_tail, open_private
from memdesk_store.errors import ConfigurationError
from memdesk_workers import readiness

GRACE_SECONDS = 10
_CRASHES, _CRASH_WINDOW_SECONDS = 5, 60
_LOG_BYTES = 10_000_000
_PROBE_SECONDS = 2

# Standard input is a pipe from the supervisor, and closes when the supervisor ends, even by SIGKILL.
# A shell in the background waits for it to close, and then stops the program and its process group.
_TETHER = f"""exec 3<&0 </dev/null
(read _ <&3; kill -TERM $$; sleep {GRACE_SECONDS}; kill -KILL 0) &
exec "$@" 3<&-"""


class Child:
    def __init__(
        self, name: str, command: list[str], env: dict[str, str], log: Path, ready_file: Path
    ) -> None:
        """`ready_file` does not exist yet. The program writes it once it has started."""
        self.name = name
        self._command, self._log, self._ready_file = command, log, ready_file
        self._env = env | {readiness.FILE_VARIABLE: str(ready_file)}
        self._process: subprocess.Popen[bytes] | None = None
        self._crashes: deque[float] = deque(maxlen=_CRASHES)

    def start(self) -> None:
        with open_private(self._log) as log:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, self.name, *self._command],
                env=self._env,
                cwd=self._log.parent,  # Celery imports from its working folder.
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                umask=0o077,
                start_new_session=True,  # Ctrl-C is for the supervisor, which stops things in order.
            )

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def is_ready(self) -> bool:
        """A server names its health route only once it holds the port, so no other program can answer."""
        try:
            health_url = self._ready_file.read_text(encoding="utf-8")
        except FileNotFoundError:
            return False
        return not health_url or _is_healthy(health_url)

    def restart(self) -> None:
        """Start the program again after a crash, or raise an error if it keeps crashing."""
        self.kill()
        self._crashes.append(time.monotonic())
        if len(self._crashes) == _CRASHES and time.monotonic() - self._crashes[0] < _CRASH_WINDOW_SECONDS:
            raise self.failure(f"stopped {_CRASHES} times within {_CRASH_WINDOW_SECONDS} seconds")
        self.start()

    def rotate_log(self) -> None:
        with suppress(FileNotFoundError):
            if self._log.stat().st_size > _LOG_BYTES:
                # The log is copied and not renamed, since the program keeps writing to the file it has open.
                self._log.with_suffix(".log.1").write_bytes(self._log.read_bytes())
                os.truncate(self._log, 0)

    def terminate(self) -> None:
        if self._process is not None:
            self._process.terminate()

    def kill(self) -> None:
        """End the whole process group: a worker's pool can outlive the worker."""
        if self._process is not None:
            # macOS answers EPERM for a group that has only zombies left.
            with self._process, suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process = None

    def failure(self, what: str) -> ConfigurationError:
        return ConfigurationError(f"The {self.name} process {what}. {self._log} ends:\n{log_tail(self._log)}")


def _is_healthy(url: str) -> bool:
    address = urlsplit(url)
    try:
        # Unlike urllib, http.client takes no proxy from the environment.
        with closing(HTTPConnection(address.netloc, timeout=_PROBE_SECONDS)) as connection:
            connection.request("GET", address.path)
            with connection.getresponse() as response:
                return response.status == HTTPStatus.OK
    except (OSError, HTTPException):
        return False
