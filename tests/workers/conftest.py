"""pytest-celery's fixtures, on local processes in place of containers."""

import os
import sys
from signal import Signals

import pytest
from pytest_celery import CeleryTestBroker, CeleryTestWorker

from memdesk import Settings
from memdesk_store import keys
from memdesk_workers.broker import REVIEW_QUEUE, configuration
from tests.support.processes import Process
from tests.support.servers import server_binary
from tests.support.waiting import eventually


class Container:
    """`celery -A memdesk ...` in an empty folder of its own, with what pytest-celery asks of a container."""

    def __init__(self, name, folder, arguments, environment):
        self.name = self.id = name
        (folder / name).mkdir()
        command = [sys.executable, "-m", "celery", "-A", "memdesk", *arguments]
        self._process = Process(name, command, folder, environment, cwd=folder / name)
        self._process.start()

    @property
    def status(self):
        return "running" if self._process.started and not self._process.died() else "exited"

    def ready(self):
        assert self.status == "running", self.logs()
        return " ready." in self.logs() or "beat: Starting" in self.logs()

    def logs(self):
        return self._process.output()

    def reload(self):
        """There is nothing to do, since `status` asks the process each time."""

    def worker_queue(self):
        return REVIEW_QUEUE

    def kill(self, signal="SIGKILL"):
        if signal == "SIGKILL":
            self._process.kill()
        else:
            self._process.signal_group(Signals[signal])

    def restart(self, timeout=None):
        self._process.kill()
        self._process.start()

    def teardown(self):
        self._process.kill()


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
        started.append(Container(name, tmp_path, arguments, environment))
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
