"""Running work in a background thread, and keeping locks safe across a fork."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress


def fork_guard() -> threading.Lock:
    """A lock that a fork waits for. Hold it over anything that a child must not inherit half done."""
    lock = threading.Lock()
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


class BackgroundJob:
    """A job that runs `work` in a background thread after each `request`, and again while it returns False.

    It waits `pause` seconds before each run. The thread lives only while there is work, and a forked child
    starts its own.
    """

    _pid: int
    _thread: threading.Thread | None

    def __init__(self, name: str, work: Callable[[], bool], pause: float) -> None:
        self._name, self._work, self._pause = name, work, pause
        self._reset()

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    def request(self) -> None:
        if self._pid != os.getpid():
            self._reset()
        with self._lock:
            self._wanted = True
            if self._thread is None and not self._stopped.is_set():
                thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                # No thread can start while the interpreter exits. The caller's write is already safe.
                with suppress(RuntimeError):
                    thread.start()
                    self._thread = thread

    def stop(self, finish: bool = False) -> None:
        """Stop the thread, waiting two seconds at most.

        With `finish`, work that is still wanted runs first.
        """
        if self._pid == os.getpid():
            self._finish = finish
            self._stopped.set()
            if thread := self._thread:
                thread.join(timeout=2)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread = None
        self._wanted = self._finish = False
        # This is set last, so that no other thread goes on to take the parent process's lock.
        self._pid = os.getpid()

    def _run(self) -> None:
        try:
            while not self._stopped.wait(self._pause):
                with self._lock:
                    if not self._wanted:
                        self._thread = None
                        return
                    self._wanted = False
                if not self._work():
                    self._wanted = True
            if self._finish and self._wanted:
                self._work()
        except BaseException:
            self._thread = None
            raise
