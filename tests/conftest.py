import gc
import os

import pytest
import trustme
from hypothesis import settings as hypothesis_settings

from memdesk import Memory, Settings
from tests.support.cli import cli, run  # noqa: F401
from tests.support.servers import Server

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# A test is slow if it is under one of these folders and uses the fixture: real workers, or the chaos run.
_SLOW_FIXTURES = [("tests/", "launch"), ("tests/chaos/", "report")]
_LONG_MARKERS = {"browser", "cluster", "deploy", "model", "slow"}

if "PYTEST_XDIST_WORKER" in os.environ:
    # The other workers have the other cores, and torch's threads would spin while they wait for one.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)  # Before `-m` looks at the markers.
def pytest_collection_modifyitems(items):
    for item in items:
        if any(item.nodeid.startswith(under) and name in item.fixturenames for under, name in _SLOW_FIXTURES):
            item.add_marker(pytest.mark.slow)
    # The long files go first, so that a parallel run does not end with one worker on one of them.
    long_files = {item.path for item in items if _LONG_MARKERS & {mark.name for mark in item.iter_markers()}}
    items.sort(key=lambda item: item.path not in long_files)


def pytest_collection_finish():
    """The imported libraries hold millions of objects, which the garbage collector need not go through."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait. Past eight, starting a process costs what it saves."""
    return min((os.cpu_count() or 1) + 1, 8)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings or home, and none fetches a server or loads a model unasked."""
    for name in list(os.environ):
        if name.startswith(("MEMDESK_", "CELERY_")) and name != "MEMDESK_SERVER_BINARY":
            monkeypatch.delenv(name)
    monkeypatch.setenv("MEMDESK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MEMDESK_FETCH_SERVER", "false")
    monkeypatch.setenv("MEMDESK_EMBEDDER", "none")
    monkeypatch.setenv("MEMDESK_JUDGE", "none")


@pytest.fixture(scope="session")
def unused_authority(tmp_path_factory):
    file = tmp_path_factory.mktemp("authority") / "ca.pem"
    trustme.CA().cert_pem.write_to_path(file)
    return file


@pytest.fixture(autouse=True)
def _no_public_authorities(request, monkeypatch, unused_authority):
    """Each HTTP client would spend 50 ms on loading them, and only a test that downloads needs them."""
    if not request.node.get_closest_marker("model"):
        monkeypatch.setenv("SSL_CERT_FILE", str(unused_authority))


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared")) as server:
        yield server


@pytest.fixture
def url(shared_server):
    """An empty store."""
    with shared_server.client() as client:
        client.flushall()
    return shared_server.url


@pytest.fixture
def client(url, shared_server):
    with shared_server.client() as client:
        yield client


@pytest.fixture
def memory(url):
    """Its budget is long, so that a busy machine changes no decision."""
    with Memory(url, settings=Settings(gate_budget_ms=5000)) as memory:
        yield memory


@pytest.fixture
def server(tmp_path):
    """A persistent server that this test alone may freeze, kill or fill."""
    with Server(tmp_path / "server", fsync=True) as server:
        yield server
