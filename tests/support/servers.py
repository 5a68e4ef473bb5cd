"""A real Redis or Valkey server on a free loopback port, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "valkey" / "bin"

_reserved: list[socket.socket] = []


def server_binary() -> Path:
    """MEMDESK_SERVER_BINARY, else Valkey on PATH or where `make setup` put it, else Redis on PATH."""
    if chosen := os.environ.get("MEMDESK_SERVER_BINARY"):
        return Path(chosen)
    for name in ("valkey-server", TOOLS / "valkey-server", "redis-server"):
        if found := shutil.which(name):
            return Path(found)
    raise RuntimeError("No valkey-server or redis-server was found. Run `make setup`.")


def free_port() -> int:
    """On Linux the port stays bound, without listening, so that no parallel test is given it too.

    A server that sets SO_REUSEADDR can still listen on it, and until one does, connections are refused.
    """
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", 0))
        if sys.platform == "linux":
            _reserved.append(probe.dup())
        return int(probe.getsockname()[1])


class Server:
    """With `fsync` every write is on disk before its reply; without, a restart loses everything."""

    _ready = b"ready to accept connections"

    def __init__(
        self, folder: Path, fsync: bool = False, extra_args: Iterable[str] = (), port: int | None = None
    ) -> None:
        self.folder = folder
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._log = folder / "server.log"
        self._command = [
            str(server_binary()),
            *("--bind", "127.0.0.1", "--port", str(self.port), "--save", ""),
            *("--appendonly", "yes" if fsync else "no", "--appendfsync", "always"),
            *extra_args,
        ]
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Return once the server has loaded its data. A running server is left as it is."""
        if self._process is not None and self._process.poll() is None:
            return self
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            # The log, not a PING: it needs no password and leaves the server's statistics at zero.
            if self._ready in self._log.read_bytes().lower():
                return self
            time.sleep(0.005)
        self.kill()
        raise RuntimeError(f"The test server did not start:\n{self._log.read_text(errors='replace')}")

    def stop(self) -> None:
        """Shut down in good order, even when frozen."""
        if self._process is not None:
            self.thaw()
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(10)
        self.kill()

    def kill(self) -> None:
        """SIGKILL, and wait for the exit."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def restart(self) -> None:
        """Start again on the same port and data, whether running, frozen or killed."""
        self.stop()
        self.start()

    def freeze(self) -> None:
        """Stop the process where it is: it accepts connections and answers nothing."""
        assert self._process is not None, "the server is not running"
        self._process.send_signal(signal.SIGSTOP)
        # Signals arrive in their own time, and until then the server would still answer.
        with suppress(redis.TimeoutError), self.client(socket_timeout=0.05) as probe:
            while True:
                with suppress(redis.AuthenticationError, redis.ResponseError):
                    probe.ping()

    def thaw(self) -> None:
        if self._process is not None:
            self._process.send_signal(signal.SIGCONT)

    def client(self, **options: object) -> redis.Redis:
        """A client that never retries. `options` go to `redis.Redis.from_url`."""
        return redis.Redis.from_url(
            self.url, **{"socket_timeout": 30, "retry": Retry(NoBackoff(), 0), **options}
        )
