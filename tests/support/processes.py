"""Programs that can be frozen, killed and restarted, and that cannot outlive the run."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil

# Standard input is a pipe that closes however the run ends, even by SIGKILL. A shell waits for that and
# kills the process group. It is no child of the program, so freezing the program leaves it awake.
_TETHER = """exec 3<&0 </dev/null
( (read _ <&3; kill -KILL 0) & )
exec "$@" 3<&-"""


class Process:
    """Its log is in `folder`, where it also runs unless `cwd` is given."""

    def __init__(self, name, command, folder, environment, cwd=None):
        self.name, self.log = name, folder / f"{name}.log"
        self._command, self._cwd, self._environment = list(map(str, command)), cwd or folder, environment
        self._process = None
        self._log_start = 0

    @property
    def started(self):
        return self._process is not None

    def start(self):
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, self.name, *self._command],
                cwd=self._cwd,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self):
        if self._process is not None:
            with self._process:
                self.signal_group(signal.SIGKILL)
            self._process = None

    def signal_group(self, number):
        # macOS answers EPERM for a group that has only zombies left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)
        self.signal_children(signal.SIGSTOP)

    def thaw(self):
        self.signal_children(signal.SIGCONT)
        self._process.send_signal(signal.SIGCONT)

    def signal_children(self, number):
        """Returns how many there were."""
        children = psutil.Process(self._process.pid).children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.send_signal(number)
        return len(children)

    def died(self):
        """Whether it ended without being killed."""
        return self._process is not None and self._process.poll() is not None

    def output(self):
        """What it has logged since it was last started."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")
