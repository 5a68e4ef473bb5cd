"""Running the store, the workers, beat, Flower and the HTTP server together, and stopping them together."""

import errno
import fcntl
import logging
import signal
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self
from urllib.parse import urlsplit

from memdesk._frontends.runtime import commands
from memdesk._frontends.runtime.child import GRACE_SECONDS, Child
from memdesk_store.embedded import EmbeddedStore, open_private, private_folder
from memdesk_store.errors import ConfigurationError, InvalidInputError, StoreUnavailableError
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE

logger = logging.getLogger("memdesk.runtime")

PARTS = ("review", "tidy", "beat", "flower", "server")
_START_SECONDS = 90


class Runtime:
    """A context manager: entering it starts every part and waits for them, and leaving it stops them.

    In between, SIGTERM and SIGHUP raise `KeyboardInterrupt` as Ctrl-C does, so that all three clean up.
    If `parts` is None, it runs every part that is installed.
    """

    def __init__(self, settings: Settings, parts: Sequence[str] | None = None) -> None:
        if parts is None:
            parts = [part for part in PARTS if part != "server" or commands.server_installed()]
        if not set(parts) <= set(PARTS):
            raise InvalidInputError(f"The parts to run must be among {', '.join(PARTS)}.")
        self._settings = settings
        self._parts = [part for part in PARTS if part in parts]
        self._embedded = EmbeddedStore(settings)
        self._url = settings.url or self._embedded.url
        self._port = settings.port
        self._logs = settings.home / "logs"
        self._children: list[Child] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            _interrupt_on_signals(cleanup)
            self._claim_home(cleanup)
            if "flower" in self._parts:
                _free_port(self._settings.flower_port, "Flower", "MEMDESK_FLOWER_PORT")
            if "server" in self._parts:
                # Port 0 is replaced by a free port here, so that a restarted server keeps its address.
                self._port = _free_port(self._settings.port, "The HTTP server", "MEMDESK_PORT")
            cleanup.callback(self._embedded.close, stop=True)
            self._join_store()
            self._check_store()
            private_folder(self._logs)
            cleanup.callback(self._stop_children)
            self._start_children()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def addresses(self) -> dict[str, str]:
        """Where the store, the console, Flower and the logs are. No address holds a password."""
        url = urlsplit(self._url)  # A password may be before the host or in the query.
        addresses = {"store": f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"}
        if "server" in self._parts:
            addresses["console"] = f"http://{commands.LOOPBACK}:{self._port}"
        if "flower" in self._parts:
            addresses["flower"] = f"http://{commands.LOOPBACK}:{self._settings.flower_port}"
        return addresses | {"logs": str(self._logs)}

    def wait(self) -> None:
        """Keep everything running until Ctrl-C, SIGTERM or SIGHUP."""
        with suppress(KeyboardInterrupt):
            while True:
                with suppress(StoreUnavailableError):
                    self._join_store()
                for child in self._children:
                    child.rotate_log()
                    if not child.is_running():
                        child.restart()
                        logger.warning("The %s process stopped and was started again.", child.name)
                time.sleep(0.5)

    def _claim_home(self, cleanup: ExitStack) -> None:
        lock = cleanup.enter_context(open_private(commands.run_folder(self._settings) / "up.lock"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConfigurationError(
                f"memdesk is already up in {self._settings.home}. Stop it first, or set another MEMDESK_HOME."
            ) from None

    def _join_store(self) -> None:
        if self._settings.url is None:
            self._embedded.start()

    def _check_store(self) -> None:
        """Fail now on a wrong address or password, which Celery would retry for ever."""
        store = Store(self._url, self._settings.timeout_seconds)
        try:
            store.call("PING")
        finally:
            store.close()

    def _child(self, part: str, ready_file: Path) -> Child:
        settings = self._settings
        if part == "beat":
            command = commands.beat_command(settings)
        elif part == "flower":
            command = commands.flower_command(settings)
        elif part == "server":
            command = commands.server_command(self._port)
        else:
            # Each queue has its own worker, so that a long tidy never holds up review.
            queue = REVIEW_QUEUE if part == "review" else TIDY_QUEUE
            command = commands.worker_command(settings, [queue], concurrency=1)
        return Child(part, command, commands.environment(settings), self._logs / f"{part}.log", ready_file)

    def _start_children(self) -> None:
        # The folder is new, so a process left from an earlier run cannot pass for one of these.
        run = commands.run_folder(self._settings)
        with TemporaryDirectory(prefix="starting-", dir=run, ignore_cleanup_errors=True) as folder:
            self._children = [self._child(part, Path(folder, part)) for part in self._parts]
            for child in self._children:
                child.start()
            self._await_children()

    def _await_children(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        starting = self._children
        while starting := [child for child in starting if not child.is_ready()]:
            for child in self._children:
                if not child.is_running():
                    raise child.failure("did not start")
            if time.monotonic() > deadline:
                raise starting[0].failure(f"was not ready after {_START_SECONDS} seconds")
            time.sleep(0.05)

    def _stop_children(self) -> None:
        # A second Ctrl-C cuts the wait short. Unfinished work is taken up again when its lease ends.
        with suppress(KeyboardInterrupt):
            for child in self._children:
                child.terminate()
            deadline = time.monotonic() + GRACE_SECONDS
            while any(child.is_running() for child in self._children) and time.monotonic() < deadline:
                time.sleep(0.05)
        for child in self._children:
            child.kill()


def _interrupt_on_signals(cleanup: ExitStack) -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
            continue  # nohup has asked for this signal to be ignored.
        cleanup.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))


def _free_port(port: int, owner: str, variable: str) -> int:
    try:
        with socket.create_server((commands.LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise ConfigurationError(f"{owner}'s port {port} {reason}. Set {variable} to another.") from None
