"""Starting, joining and leaving the embedded server. `keeper` explains the locks."""

import fcntl
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from io import FileIO
from typing import Self

from memdesk_store.embedded import keeper
from memdesk_store.embedded.binary import NoServerError, find_server, install_server
from memdesk_store.embedded.home import (
    log_tail,
    open_private,
    private_folder,
    private_home,
    server_folder,
    socket_path,
)
from memdesk_store.errors import ConfigurationError, StoreUnavailableError
from memdesk_store.settings import Settings

_PATIENCE_SECONDS = 10
_LOG_BYTES = 1_000_000
# The logs of slow and large commands hold their arguments, where a forget cannot reach. Every user turns
# them off and empties them as it joins, since an older memdesk may have started the server. Redis refuses
# the lines that only Valkey knows, and a frozen server runs them all when it wakes.
_GREETING = b"\r\n".join(
    [
        b"PING",
        b"CONFIG SET slowlog-log-slower-than -1 slowlog-max-len 0",
        b"SLOWLOG RESET",
        b"CONFIG SET commandlog-request-larger-than -1 commandlog-large-request-max-len 0",
        b"COMMANDLOG RESET large-request",
        b"CONFIG SET commandlog-reply-larger-than -1 commandlog-large-reply-max-len 0",
        b"COMMANDLOG RESET large-reply",
    ]
)

# A child forked while another thread starts the keeper would inherit its locks and never free them.
_no_fork = threading.Lock()
os.register_at_fork(
    before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_no_fork.release
)


class EmbeddedStore:
    """A handle that keeps the embedded server running, from `start` until `close`.

    Garbage collection and the end of the process release it too. A forked child counts as a separate user.
    The server stops a few seconds after its last user has gone.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = server_folder(settings)
        self._address = socket_path(settings)
        self._log = self._folder / "server.log"
        self._answered = self._folder / keeper.ANSWERED
        self._use: FileIO | None = None
        self.url = f"unix://{self._address}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Start or join the server, and return once it has loaded its data. Call again to revive it.

        A server that is alive but silent is joined as it is: the caller meets it as an outage.
        """
        private_home(self._settings)
        private_folder(self._folder)
        private_folder(self._address.parent)
        try:
            if not keeper.wait_until(self._join, _PATIENCE_SECONDS):
                raise StoreUnavailableError(f"The embedded server in {self._folder} is still stopping.")
            with suppress(NoServerError):
                return self._await_server()
            # The server is fetched here, where no lock is held that a fork or the keeper would wait for.
            install_server(self._settings)
            self._await_server()
        except OSError as error:
            raise ConfigurationError(f"Cannot start the embedded server in {self._folder}: {error}") from None

    def close(self, stop: bool = False) -> None:
        """Leave. With `stop`, and if nobody else uses the server, also stop it now and wait."""
        with _no_fork:
            use, self._use = self._use, None
            if use is None:
                return
            stop = stop and keeper.is_at(use.fileno(), self._folder / keeper.USERS_LOCK)
            use.close()  # An explicit unlock would also release the lock of a forked parent or child.
            if stop:
                self._stop_if_unused()

    def _join(self) -> bool:
        path = self._folder / keeper.USERS_LOCK
        with _no_fork:
            if self._use is not None and not keeper.is_at(self._use.fileno(), path):
                self._use.close()
                self._use = None
            self._use = self._use or open_private(path)
            os.utime(self._use.fileno())
            return keeper.try_lock(self._use.fileno(), fcntl.LOCK_SH)

    def _await_server(self) -> None:
        launched = False
        deadline = time.monotonic() + _PATIENCE_SECONDS
        # `close` from another thread ends the wait: only a user may start a server.
        while self._use is not None and time.monotonic() < deadline:
            launched |= self._ensure_keeper(launched)
            reply = keeper.ask(self._address, _GREETING)
            if reply is None and self._answered.exists():
                return
            if reply and reply.startswith(b"-LOADING"):
                deadline = time.monotonic() + _PATIENCE_SECONDS
            elif reply:
                self._answered.touch(mode=0o600)
                return
            time.sleep(0.005)

    def _ensure_keeper(self, launched_before: bool) -> bool:
        """Start a keeper if there is none, and say whether it was given a new server to run."""
        with _no_fork, open_private(self._folder / keeper.KEEPER_LOCK) as keeper_lock:
            if self._use is None or not keeper.try_lock(keeper_lock.fileno()):
                return False
            with open_private(self._folder / keeper.SERVER_LOCK) as server_lock:
                command = []
                if keeper.try_lock(server_lock.fileno()):
                    if launched_before:
                        raise ConfigurationError(
                            f"The embedded server did not start. {self._log} ends:\n{log_tail(self._log)}"
                        )
                    self._answered.unlink(missing_ok=True)
                    self._address.unlink(missing_ok=True)
                    command = self._server_command()
                self._spawn_keeper(keeper_lock.fileno(), server_lock.fileno(), command)
                return bool(command)

    def _server_command(self) -> list[str]:
        return [
            str(find_server(self._settings)),
            *("--port", "0", "--unixsocket", str(self._address), "--unixsocketperm", "700"),
            *("--appendonly", "yes", "--appendfsync", "always", "--save", ""),
            *("--maxmemory-policy", "noeviction"),
        ]

    def _spawn_keeper(self, keeper_lock: int, server_lock: int, command: list[str]) -> None:
        arguments = [str(self._folder), str(self._address), str(server_lock), *command]
        with open_private(self._log) as log:
            if log.tell() > _LOG_BYTES:
                log.truncate(0)
            failed = subprocess.call(
                [sys.executable, "-I", "-S", keeper.__file__, *arguments],
                cwd="/",
                # The server refuses to start in a locale that is not installed.
                env={**os.environ, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(keeper_lock, server_lock),
                start_new_session=True,
            )
        if failed:
            raise ConfigurationError(f"The embedded server's keeper failed:\n{log_tail(self._log)}")

    def _stop_if_unused(self) -> None:
        with (
            open_private(self._folder / keeper.USERS_LOCK) as users,
            open_private(self._folder / keeper.KEEPER_LOCK) as keeper_lock,
            open_private(self._folder / keeper.SERVER_LOCK) as server_lock,
        ):
            # More than one try, as the keeper takes this lock for an instant whenever it looks.
            if keeper.wait_until(lambda: keeper.try_lock(users.fileno()), 0.1):
                keeper.stop_server(server_lock.fileno(), self._address)
                keeper.wait_until(lambda: not keeper.is_held(keeper_lock.fileno()), 2)
