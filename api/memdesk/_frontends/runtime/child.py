"""One supervised program, with whatever processes it starts."""

import os
import signal
import subprocess
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from memdesk_store.embedded import log_tail, open_private
from memdesk_store.errors import ConfigurationError

GRACE_SECONDS = 10
_CRASHES, _CRASH_WINDOW_SECONDS = 5, 60
_LOG_BYTES = 10_000_000

# Standard input is a pipe from the supervisor, which closes however that ends, even by SIGKILL.
# A shell in the background waits for that, and then stops the program and its process group.
_TETHER = f"""exec 3<&0 </dev/null
(read _ <&3; kill -TERM $$; sleep {GRACE_SECONDS}; kill -KILL 0) &
exec "$@" 3<&-"""


class Child:
    def __init__(self, name: str, command: list[str], env: dict[str, str], log: Path, ready: str) -> None:
        """`ready` is what the program logs once it is at work."""
        self.name = name
        self._command, self._env, self._log, self._ready = command, env, log, ready.encode()
        self._process: subprocess.Popen[bytes] | None = None
        self._log_start = 0
        self._crashes: deque[float] = deque(maxlen=_CRASHES)

    def start(self) -> None:
        with open_private(self._log) as log:
            self._log_start = log.tell()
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
        with open_private(self._log) as log:
            log.seek(self._log_start)
            return self._ready in log.readall()

    def restart(self) -> None:
        """Start again after a crash, unless it has become a habit."""
        self.kill()
        self._crashes.append(time.monotonic())
        if len(self._crashes) == _CRASHES and time.monotonic() - self._crashes[0] < _CRASH_WINDOW_SECONDS:
            raise self.failure(f"stopped {_CRASHES} times within {_CRASH_WINDOW_SECONDS} seconds")
        self.start()

    def rotate_log(self) -> None:
        with suppress(FileNotFoundError):
            if self._log.stat().st_size > _LOG_BYTES:
                # Copied, not renamed, since the program keeps writing to the file it has open.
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
