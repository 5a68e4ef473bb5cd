"""Converts a time on this machine to the time on the Redis server's clock.

A wall clock can be set, and two machines' clocks differ. So a moment is kept as a reading of the time since
boot, which is never set, and is converted later by asking the server for its current time.
"""

import os
import subprocess
import time
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path
from typing import NamedTuple

from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

# Both clocks keep running while the machine sleeps: the first on Linux, the second on macOS.
_SINCE_BOOT = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_READINGS, _PROMPT_MICROS = 3, 5_000


def ticks() -> int:
    """Microseconds since this machine booted."""
    return time.clock_gettime_ns(_SINCE_BOOT) // 1000


@cache
def boot() -> str:
    """An id of this boot of this machine.

    If the system gives none it is random, so ticks can then be compared only within this process.
    """
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    with suppress(OSError, subprocess.SubprocessError):
        command = ["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return os.urandom(8).hex()


class Moment(NamedTuple):
    """A point in time, in microseconds, by both the wall clock and the ticks since a boot.

    After a reboot the ticks mean nothing, and only `wall` can be used.
    """

    wall: int
    boot: str
    ticks: int

    @classmethod
    def at(cls, then: int) -> "Moment":
        """The moment at which `ticks()` returned `then`."""
        return cls(time.time_ns() // 1000 - (ticks() - then), boot(), then)

    def in_ticks(self) -> int:
        now = ticks()
        return min(now, self.ticks if self.boot == boot() else now - (time.time_ns() // 1000 - self.wall))


class Offset(NamedTuple):
    """Bounds on the server's clock minus this machine's ticks, in microseconds."""

    least: float
    most: float

    def earliest(self, moment: Moment) -> float:
        """The earliest that the moment can have been, in milliseconds on the server's clock."""
        return (moment.in_ticks() + self.least) / 1000

    def latest(self, moment: Moment) -> float:
        return (moment.in_ticks() + self.most) / 1000


def offset(store: Store, scope: ScopeKeys, deadline: float) -> Offset:
    """Measure the offset to the server that holds this scope.

    A slow answer gives wide bounds, so the server is then asked again.
    """
    least, most = -inf, inf
    for _ in range(_READINGS):
        sent = ticks()
        server = float(store.run("clock", scope, deadline=deadline)) * 1000
        least, most = max(least, server - ticks()), min(most, server - sent)
        if most - least < _PROMPT_MICROS:
            break
    return Offset(least, most)
