import base64
import http.client
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import pytest
import trustme

from memdesk._frontends.runtime import Runtime, commands, environment, flower_command, flower_login
from memdesk._frontends.runtime.child import Child
from memdesk.tokens import owner_token
from memdesk_store.embedded import socket_path
from memdesk_store.embedded.keeper import ask
from memdesk_store.errors import ConfigurationError, InvalidInputError, StoreUnavailableError
from memdesk_store.settings import Settings
from memdesk_workers.readiness import FILE_VARIABLE
from tests.support.loopback import Loopback
from tests.support.servers import Server, free_port, server_binary
from tests.support.waiting import eventually

UP = """
import sys
from memdesk._frontends.runtime import Runtime
from memdesk_store.settings import Settings
with Runtime(Settings(), sys.argv[1:]) as runtime:
    print("up", flush=True)
    runtime.wait()
"""


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "my 记忆", server_binary=server_binary(), flower_port=free_port(), port=0)


@contextmanager
def up(settings, *parts):
    command = [sys.executable, "-c", UP, *parts]
    with subprocess.Popen(command, env=environment(settings), stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"up\n"
            yield process
        finally:
            process.terminate()


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


class Stranger(Loopback):
    """Another program that answers every request. `asked` holds the paths that it was asked for."""

    def __init__(self, port, status=200):
        super().__init__(port)
        self.status, self.asked = status, []

    def respond(self, request):
        self.asked.append(request.path)
        return self.status, b""


def configure_flower(settings, line):
    flower_login(settings)
    with (settings.home / "run/flower.conf").open("a", encoding="utf-8") as file:
        print(line, file=file)


def flower_status(settings, login=None, prefix=""):
    headers = (
        {"Authorization": "Basic " + base64.b64encode(":".join(login).encode()).decode()} if login else {}
    )
    with closing(http.client.HTTPConnection("127.0.0.1", settings.flower_port, timeout=30)) as connection:
        connection.request("GET", f"{prefix}/api/tasks", headers=headers)
        return connection.getresponse().status


def test_children_get_the_given_settings_and_not_the_environments(settings, monkeypatch):
    given = Settings(home=settings.home, timezone="Asia/Shanghai", tidy_at="04:30", sweep_seconds=0.5)
    monkeypatch.setenv("MEMDESK_URL", "redis://127.0.0.1:1")
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://127.0.0.1:1")
    env = environment(given)
    assert "CELERY_BROKER_URL" not in env
    monkeypatch.setattr("os.environ", env)
    assert Settings() == given


def test_children_can_import_an_extractor_from_a_relative_path(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", "mine")
    env = environment(Settings(extractor="facts:draw", extractor_instructions="Only food."))
    assert (env["MEMDESK_EXTRACTOR"], env["MEMDESK_EXTRACTOR_INSTRUCTIONS"]) == ("facts:draw", "Only food.")
    assert env["PYTHONPATH"] == str(tmp_path / "mine")


def test_the_flower_login_is_made_once_and_kept_private(settings):
    login = flower_login(settings)
    assert flower_login(settings) == login
    assert login[1] not in " ".join(flower_command(settings))
    (file,) = [path for path in settings.home.rglob("*") if path.is_file()]
    assert file.stat().st_mode & 0o777 == 0o600


def test_flower_never_runs_without_a_login(settings):
    flower_login(settings)
    next(settings.home.rglob("flower.conf")).write_text("basic_auth = []\n")
    with pytest.raises(ConfigurationError, match="holds no login"):
        flower_command(settings)


@pytest.mark.slow
def test_everything_runs_inside_the_block_and_nothing_after_it(settings):
    before = set(psutil.Process().children(recursive=True))
    with Runtime(settings) as runtime:
        started = set(psutil.Process().children(recursive=True)) - before
        assert runtime.addresses()["flower"] == f"http://127.0.0.1:{settings.flower_port}"
        assert flower_status(settings) == 401
        assert flower_status(settings, flower_login(settings)) == 200
        sockets = [each for process in started for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    eventually(lambda: not running(started), 5)
    assert ask(socket_path(settings), b"PING") == b""
    logs = {log.stem: log.read_text() for log in (settings.home / "logs").iterdir()}
    assert set(logs) == {"review", "tidy", "beat", "flower", "server"}
    assert owner_token(settings) not in logs["server"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_wait_cleanly(settings, how):
    with up(settings) as process:
        eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING, 30)
        process.send_signal(how)
        assert process.wait() == 0
    assert ask(socket_path(settings), b"PING") == b""


@pytest.mark.slow
def test_a_killed_supervisor_leaves_nothing_behind(settings):
    with up(settings, "review") as process:
        started = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    eventually(lambda: not running(started))
    eventually(lambda: ask(socket_path(settings), b"PING") == b"")


@pytest.mark.slow
def test_a_dead_worker_and_a_dead_store_are_started_again(settings):
    with up(settings, "review") as process:
        (worker,) = psutil.Process(process.pid).children()
        family = worker.children(recursive=True)
        worker.kill()
        ask(socket_path(settings), b"SHUTDOWN")
        eventually(lambda: (settings.home / "logs/review.log").read_text().count(" ready.") == 2)
        assert not running(family)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [("echo no luck", "did not start"), (f'touch "${FILE_VARIABLE}"; echo no luck', "stopped 5 times")],
)
def test_a_part_that_keeps_failing_is_reported_with_its_log(settings, monkeypatch, script, complaint):
    monkeypatch.setattr(commands, "beat_command", lambda _: ["sh", "-c", f"{script}; sleep 0.3"])
    with (
        pytest.raises(ConfigurationError, match=f"(?s)beat process {complaint}.*no luck"),
        Runtime(settings, ["beat"]) as runtime,
    ):
        runtime.wait()
    assert ask(socket_path(settings), b"PING") == b""


@pytest.mark.slow
def test_another_runtimes_heartbeats_do_not_make_a_part_ready(settings, server, tmp_path, monkeypatch):
    heartbeat = tmp_path / "heartbeat"
    here = settings.model_copy(update={"url": server.url, "heartbeat_file": heartbeat, "sweep_seconds": 0.1})
    with Runtime(here, ["beat"]):
        pass
    heartbeat.unlink(missing_ok=True)
    with Runtime(here.model_copy(update={"home": tmp_path / "elsewhere"}), ["beat"]):
        eventually(heartbeat.exists)
        monkeypatch.setattr(commands, "beat_command", lambda _: ["sleep", "0.5"])
        with pytest.raises(ConfigurationError, match="beat process did not start"), Runtime(here, ["beat"]):
            pass


@pytest.mark.slow
def test_beat_is_ready_before_its_first_sweep_and_leaves_no_file(settings):
    with Runtime(settings.model_copy(update={"sweep_seconds": 3600}), ["beat"]):
        assert [path.name for path in (settings.home / "run").iterdir()] == ["up.lock"]


@pytest.mark.slow
@pytest.mark.parametrize(("part", "setting"), [("flower", "flower_port"), ("server", "port")])
def test_a_program_that_takes_the_port_during_the_start_does_not_pass_for_the_part(
    settings, monkeypatch, part, setting
):
    port, start = free_port(), Child.start
    with ExitStack() as stack:

        def start_too_late(child):
            stack.enter_context(Stranger(port))
            start(child)

        monkeypatch.setattr(Child, "start", start_too_late)
        with pytest.raises(ConfigurationError, match=f"(?s){part} process did not start.*already in use"):
            stack.enter_context(Runtime(settings.model_copy(update={setting: port}), [part]))


@pytest.mark.parametrize(("status", "ready"), [(200, True), (503, False)])
def test_a_server_is_ready_only_when_its_health_route_says_so(tmp_path, monkeypatch, status, ready):
    port, proxy = free_port(), free_port()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy}")
    monkeypatch.setenv("no_proxy", "")
    child = Child("server", [], {}, tmp_path / "log", tmp_path / "ready")
    (tmp_path / "ready").write_text(f"http://127.0.0.1:{port}/healthz")
    with Stranger(proxy) as proxied:
        assert not child.is_ready()
        with Stranger(port, status) as direct:
            assert child.is_ready() == ready
    assert (direct.asked, proxied.asked) == (["/healthz"], [])


@pytest.mark.slow
def test_flower_starts_with_a_chosen_password(settings):
    with Runtime(settings.model_copy(update={"flower_password": "a,b c"}), ["flower"]):
        assert flower_status(settings, ("memdesk", "a,b c")) == 200


@pytest.mark.slow
def test_flower_starts_under_a_url_prefix(settings):
    configure_flower(settings, 'url_prefix = "/tools/flower/"')
    with Runtime(settings, ["flower"]):
        assert flower_status(settings, flower_login(settings), "/tools/flower") == 200


@pytest.mark.slow
def test_flower_starts_with_tls(settings, tmp_path):
    authority, pem, context = trustme.CA(), tmp_path / "flower.pem", ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(context)
    configure_flower(settings, f"certfile = keyfile = {str(pem)!r}")
    connection = http.client.HTTPSConnection("127.0.0.1", settings.flower_port, timeout=30, context=context)
    with Runtime(settings, ["flower"]), closing(connection):
        connection.request("GET", "/healthcheck")
        assert connection.getresponse().read() == b"OK"


def test_a_second_runtime_on_the_same_home_is_refused(settings):
    with Runtime(settings, []):
        with pytest.raises(ConfigurationError, match="already up"), Runtime(settings, []):
            pass
        assert ask(socket_path(settings), b"PING")


def test_a_flower_port_in_use_is_refused(settings):
    with (
        socket.create_server(("127.0.0.1", settings.flower_port)),
        pytest.raises(ConfigurationError, match=r"in use.*MEMDESK_FLOWER_PORT"),
        Runtime(settings),
    ):
        pass


def test_a_server_port_in_use_is_refused(settings):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = settings.model_copy(update={"port": taken.getsockname()[1]})
        with pytest.raises(ConfigurationError, match=r"in use.*MEMDESK_PORT"), Runtime(settings):
            pass


def test_without_the_server_extra_the_rest_still_runs(settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert set(Runtime(settings).addresses()) == {"store", "flower", "logs"}


def test_an_unknown_part_is_refused(settings):
    with pytest.raises(InvalidInputError, match="among review"):
        Runtime(settings, ["flour"])


def test_another_store_is_checked_first_and_its_password_never_shown(tmp_path):
    def runtime(url):
        return Runtime(Settings(home=tmp_path / "home", url=url), [])

    with Server(tmp_path / "server", extra_args=["--requirepass", "hunter2"]) as server:
        for url in (server.url.replace("//", "//:hunter2@"), f"{server.url}?password=hunter2"):
            with runtime(url) as entered:
                assert entered.addresses()["store"] == server.url
        with pytest.raises(ConfigurationError), runtime(server.url):
            pass
    with pytest.raises(StoreUnavailableError), runtime(server.url):
        pass
    assert not (tmp_path / "home" / "server").exists()
