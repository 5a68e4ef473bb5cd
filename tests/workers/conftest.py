"""pytest-celery's fixtures, on local processes in place of containers."""

import os
import subprocess
import sys
from contextlib import suppress
from signal import Signals

import pytest
from pytest_celery import CeleryTestBroker, CeleryTestWorker

from memdesk import Settings
from memdesk_store import keys
from memdesk_workers.broker import REVIEW_QUEUE, configuration
from tests.support.servers import server_binary
from tests.support.waiting import eventually


class Process:
    """`celery -A memdesk ...`, with what pytest-celery asks of a container."""

    def __init__(self, name, folder, arguments, environment):
        self.name = self.id = name
        self._log = folder / f"{name}.log"
        self._folder = folder / name
        self._folder.mkdir()
        self._command = [sys.executable, "-m", "celery", "-A", "memdesk", *arguments]
        self._environment = environment
        self._start()

    def _start(self):
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def status(self):
        return "running" if self._process.poll() is None else "exited"

    def ready(self):
        assert self.status == "running", self.logs()
        return " ready." in self.logs() or "beat: Starting" in self.logs()

    def logs(self):
        return self._log.read_text(errors="replace")

    def reload(self):
        self._process.poll()

    def worker_queue(self):
        return REVIEW_QUEUE

    def kill(self, signal="SIGKILL"):
        number = Signals[signal]
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)
        if number not in (Signals.SIGSTOP, Signals.SIGCONT):
            self._process.wait()

    def restart(self, timeout=None):
        self.teardown()
        self._start()

    def teardown(self):
        if self.status == "running":
            self.kill()


class Broker:
    """The test's own server, which is both store and broker."""

    name = id = "broker"

    def __init__(self, server):
        self.celeryconfig = {"url": server.url, "host_url": server.url}

    def ready(self):
        return True


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Starts a Celery command with settings as keywords. Its processes end with the test."""
    monkeypatch.setenv("MEMDESK_SERVER_BINARY", str(server_binary()))
    started = []

    def launch(*arguments, **settings):
        environment = os.environ | {f"MEMDESK_{name.upper()}": str(value) for name, value in settings.items()}
        name = f"{arguments[0]}{len(started)}"
        if arguments[0] == "worker":
            arguments += ("-c", "1", "-n", f"{name}@test", "--without-mingle")
        if arguments[0] in ("worker", "beat"):
            arguments += ("-l", "debug")
        started.append(Process(name, tmp_path, arguments, environment))
        return started[-1]

    yield launch
    for process in started:
        process.teardown()
        print(process.logs()[-3000:])


@pytest.fixture
def celery_broker(server):
    return CeleryTestBroker(Broker(server))


@pytest.fixture
def celery_backend_cluster():
    return None


@pytest.fixture
def celery_setup_config(server):
    return configuration(Settings(url=server.url))


@pytest.fixture
def celery_worker(launch, server, celery_setup_app):
    """A worker that has done the sweep with which it starts, so that only a new message moves it."""
    worker = CeleryTestWorker(launch("worker", url=server.url), celery_setup_app)
    eventually(worker.ready)
    eventually(lambda: "succeeded" in worker.logs())
    with server.client() as client:
        assert client.exists(keys.WORKERS)
    return worker
