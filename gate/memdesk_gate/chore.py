"""Work that must stay off the caller's thread."""

import os
import threading
from collections.abc import Callable


class Chore:
    """Runs `work` in a background thread after each `poke`, and again while it returns False.

    The thread lives only while there is work, and a forked child starts its own.
    """

    _thread: threading.Thread | None

    def __init__(self, name: str, work: Callable[[], bool], pause: float) -> None:
        self._name, self._work, self._pause = name, work, pause
        self._reset()

    def poke(self) -> None:
        if self._pid != os.getpid():
            self._reset()
        with self._lock:
            self._wanted = True
            if self._thread is None and not self._stopped.is_set():
                self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                self._thread.start()

    def stop(self) -> None:
        if self._pid == os.getpid():
            self._stopped.set()
            if thread := self._thread:
                thread.join(timeout=2)

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread = None
        self._wanted = False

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
        except BaseException:
            self._thread = None
            raise
