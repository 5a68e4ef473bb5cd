"""The system under test: a server, Celery workers, beat and producers, each a real process."""

import os
import random
import socket
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.chaos import talks
from tests.chaos.journal import Reader
from tests.support.processes import Process
from tests.support.servers import server_binary

ROOT = Path(__file__).resolve().parents[2]
LEASE_SECONDS = 2
SWEEP_SECONDS = 0.5


class AbortedError(Exception):
    """The run cannot go on, which is a failure."""


def environment(url, home):
    """The shipped settings, but for short waits and no models."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("MEMDESK_", "CELERY_"))
    }
    settings = {
        "url": url,
        "home": home,
        "embedder": "none",
        "judge": "none",
        "extractor": talks.EXTRACTOR,
        "lease_seconds": LEASE_SECONDS,
        "sweep_seconds": SWEEP_SECONDS,
        "timeout_seconds": 1,
        "tidy_at": f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}",  # so that no night falls in the run
    }
    inherited["PYTHONPATH"] = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
    return inherited | {f"MEMDESK_{name.upper()}": str(value) for name, value in settings.items()}


class Rig:
    def __init__(self, folder, plan):
        self.folder, self.plan = folder, plan
        self._deadline = time.monotonic() + plan.seconds
        port = _quiet_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url, socket_timeout=30, retry=Retry(NoBackoff(), 0))
        #: For a look at a server that may be frozen.
        self.probe = redis.Redis.from_url(self.url, socket_timeout=0.1, retry=Retry(NoBackoff(), 0))
        # Two machines, as it were. The workers' has the even producers; no sweep sees the other's spool.
        self.homes = [folder / "home0", folder / "home1"]
        here = environment(self.url, self.homes[0])

        (folder / "data").mkdir(parents=True)
        options = {
            "bind": "127.0.0.1",
            "port": port,
            "dir": folder / "data",
            "save": "",
            "appendonly": "yes" if plan.persistence else "no",
            "appendfsync": "always",
            "auto-aof-rewrite-min-size": "4mb",  # so that the file is also rewritten under the faults
        }
        arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
        self.server = Process("server", [server_binary(), *arguments], folder, here)
        memdesk = [sys.executable, "-m", "memdesk"]
        self.workers = [
            Process(f"worker{n}", [*memdesk, "worker", "--concurrency=1"], folder, here)
            for n in range(plan.workers)
        ]
        self.beat = Process("beat", [*memdesk, "beat"], folder, here)
        self.producers = [
            Process(
                f"producer{n}",
                [sys.executable, "-m", "tests.chaos.producer", folder, plan.seed, n],
                folder,
                environment(self.url, self.homes[n % 2]),
            )
            for n in range(plan.producers)
        ]
        self.processes = [self.server, *self.workers, self.beat, *self.producers]
        self._readers = [Reader(folder / f"{each.name}.jsonl") for each in self.producers]
        #: For each producer, its journal's events so far, and its "writes" and "spooled" receipts.
        self.tallies = [Counter() for _ in self.producers]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with ExitStack() as stack:
            stack.callback(self.client.close)
            stack.callback(self.probe.close)
            for process in self.processes:
                stack.callback(process.kill)

    def start(self):
        self.allow(0)
        self.start_server()
        for process in self.processes[1:]:
            process.start()
        self.wait("the workers to start", lambda: all(map(self.is_ready, self.workers)))

    def start_server(self):
        self.server.start()
        self.wait("the server to load", lambda: "ready to accept" in self.server.output().lower())

    @staticmethod
    def is_ready(worker):
        return worker.started and "] received" in worker.output()

    def allow(self, writes):
        """Tell each producer how many writes to make at full speed, or to stop."""
        (draft := self.folder / "allowance.new").write_text(str(writes))
        draft.replace(self.folder / "allowance")

    def total(self, what):
        return sum(tally[what] for tally in self.tallies)

    def wait(self, what, done, patience=None, pause=0.01):
        """With `patience` in seconds, returns whether it happened. Without, it must, in the run's time."""
        give_up = time.monotonic() + (patience or float("inf"))
        while True:
            self._read_journals()
            for process in self.processes:
                if process.died():
                    raise AbortedError(f"{process.name} ended by itself:\n{process.output()[-3000:]}")
            if done():
                return True
            if time.monotonic() > self._deadline:
                raise AbortedError(f"The run's {self.plan.seconds} s ended in the wait for {what}.")
            if time.monotonic() > give_up:
                return False
            time.sleep(pause)

    def _read_journals(self):
        for reader, tally in zip(self._readers, self.tallies, strict=True):
            for entry in reader.read():
                tally[entry["event"]] += 1
                tally["writes"] += entry.get("writes", 0)
                tally["spooled"] += sum(status == "spooled" for _, status in entry.get("receipts", ()))


def _quiet_port():
    """One below the range that the system hands out, so that nobody is given it while the server is dead."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", random.SystemRandom().randrange(20_000, 30_000)))
            return probe.getsockname()[1]
