"""Work that must stay off the caller's thread."""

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
    """Runs `work` in a background thread after each `poke`, and again while it returns False.

    The thread lives only while there is work, and a forked child starts its own.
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
                with suppress(RuntimeError):  # No thread can start at exit, and the caller's write is safe.
                    thread.start()
                    self._thread = thread

    def stop(self, finish: bool = False) -> None:
        """With `finish`, work that is still wanted runs once more. Either way the wait is short."""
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
        self._pid = os.getpid()  # Last, so that no other thread goes on to take the parent's lock.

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
