import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import redis

from memdesk_store.embedded import (
    EmbeddedStore,
    find_server,
    private_folder,
    private_home,
    socket_path,
)
from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings
from tests.support.command_logs import log_every_command, logged
from tests.support.servers import server_binary
from tests.support.waiting import eventually

JOIN = """
import os, sys, redis
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.settings import Settings
store = EmbeddedStore(Settings())
store.start()
print(redis.Redis.from_url(store.url).info()["process_id"], flush=True)
"""


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home", server_binary=server_binary())


@pytest.fixture
def store(settings):
    store = EmbeddedStore(settings)
    yield store
    store.close(stop=True)


def call(store, *command):
    with redis.Redis.from_url(store.url, decode_responses=True, socket_timeout=10) as client:
        return client.execute_command(*command)


def server_of(store):
    return psutil.Process(call(store, "INFO")["process_id"])


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def ends(process):
    return eventually(lambda: ended(process), 30)


def user(settings, then=""):
    """Another process that joins, prints the server's pid, and runs `then`."""
    env = {"MEMDESK_HOME": str(settings.home), "MEMDESK_SERVER_BINARY": str(settings.server_binary)}
    return subprocess.Popen(
        [sys.executable, "-c", JOIN + then],
        env=os.environ | env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n")
    path.chmod(0o755)
    return path


def fake_server(path, version):
    return program(path, f"echo 'Redis server v={version} sha=0'")


def test_nothing_is_created_before_start(settings):
    store = EmbeddedStore(settings)
    assert store.url == f"unix://{socket_path(settings)}"
    store.close(stop=True)
    assert not settings.home.exists()


def test_the_server_is_private_and_durable(settings, store):
    store.start()
    call(store, "SET", "key", "value")
    wanted = {"port": "0", "appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
    assert call(store, "CONFIG GET", *wanted) == wanted
    for path in [settings.home, *settings.home.rglob("*"), socket_path(settings)]:
        assert not path.stat().st_mode & 0o077, path


@pytest.mark.parametrize("name", ["x" * 200, 'my "own" home\'s 100% #1?', "记忆"])
def test_data_outlives_the_server_in_a_home_of_any_name(tmp_path, name):
    store = EmbeddedStore(Settings(home=tmp_path / name, server_binary=server_binary()))
    for count in (1, 2):
        store.start()
        server = server_of(store)
        assert call(store, "INCR", "starts") == count
        store.close(stop=True)
        assert ended(server)


def test_eight_processes_starting_at_once_share_one_server(settings, store):
    users = [user(settings, "sys.stdin.read()") for _ in range(8)]
    pids = {int(process.stdout.readline()) for process in users}
    store.start()
    for process in users:
        process.communicate()  # Returns only if the server did not inherit the pipe.
    assert pids == {server_of(store).pid}


def test_threads_starting_at_once_share_one_server(store):
    def start(_):
        store.start()
        return server_of(store).pid

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 1


def test_joiners_and_stoppers_never_take_the_server_from_each_other(settings, store):
    churn = """
store.close(stop=True)
for _ in range(8):
    store.start()
    redis.Redis.from_url(store.url, retry=None).incr("visits")
    store.close(stop=True)
"""
    for process in [user(settings, churn) for _ in range(3)]:
        process.communicate()
        assert process.returncode == 0
    store.start()
    assert call(store, "GET", "visits") == "24"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_end_of_its_starter_leaves_the_server_to_the_others(settings, store, how):
    with user(settings, "sys.stdin.read()") as starter:
        pid = int(starter.stdout.readline())
        store.start()
        os.killpg(starter.pid, how)
    assert server_of(store).pid == pid


def test_an_unused_server_is_reused_for_a_while_and_then_stops(settings, store):
    pid = int(user(settings).communicate()[0])
    store.start()
    server = server_of(store)
    keeper = server.parent()
    assert server.pid == pid
    store.close()
    assert ends(server)
    assert ends(keeper)


def test_stopping_spares_a_server_that_another_uses(settings, store):
    store.start()
    other = EmbeddedStore(settings)
    other.start()
    other.close(stop=True)
    assert call(store, "PING")


@pytest.mark.parametrize("leaver", ["parent", "child"])
def test_a_forked_process_is_a_user_in_its_own_right(settings, leaver):
    script = f"""
left, leave = os.pipe()
if ("parent" if os.fork() else "child") == {leaver!r}:
    store.close(stop=True)
    os._exit(0)
os.close(leave)
os.read(left, 1)
print(redis.Redis.from_url(store.url).info()["process_id"])
store.close(stop=True)
"""
    before, after = user(settings, script).communicate()[0].split()
    assert before == after


def test_starting_again_revives_a_killed_server_with_its_data(store):
    store.start()
    call(store, "SET", "key", "value")
    server = server_of(store)
    server.kill()
    assert ends(server)
    store.start()
    assert call(store, "GET", "key") == "value"


def test_start_waits_for_the_data_to_load(settings, store, tmp_path):
    store.start()
    call(store, "EVAL", "for i = 1, 500 do redis.call('SET', i, string.rep('x', 100)) end", 0)
    store.close(stop=True)
    delays = "--key-load-delay 1000 --loading-process-events-interval-bytes 1024"
    slow = program(tmp_path / "slow", f'exec "{settings.server_binary}" "$@" {delays}')
    with EmbeddedStore(Settings(home=settings.home, server_binary=slow)):
        assert call(store, "INFO")["loading"] == 0
        store.start()
    assert call(store, "DBSIZE") == 500


def test_a_frozen_server_is_joined_and_not_replaced(settings, store):
    store.start()
    server = server_of(store)
    server.suspend()
    with EmbeddedStore(settings):
        server.resume()
        assert server_of(store) == server


def test_a_frozen_server_can_be_stopped(store):
    store.start()
    server = server_of(store)
    server.suspend()
    store.close(stop=True)
    assert ends(server)


def test_a_server_whose_keeper_was_killed_is_adopted(settings, store):
    store.start()
    server = server_of(store)
    keeper = server.parent()
    keeper.kill()
    assert ends(keeper)
    store.start()
    assert server_of(store) == server
    shutil.rmtree(settings.home)
    assert ends(server)


def test_deleting_the_home_stops_the_server_and_the_next_start_is_empty(settings, store):
    store.start()
    call(store, "SET", "key", "value")
    server = server_of(store)
    shutil.rmtree(settings.home)
    store.start()
    assert ends(server)
    assert call(store, "DBSIZE") == 0


def test_a_server_that_lost_its_socket_makes_way_for_a_new_one(settings, store):
    store.start()
    call(store, "SET", "key", "value")
    socket_path(settings).unlink()
    store.start()
    assert call(store, "GET", "key") == "value"


def test_a_server_that_cannot_start_is_reported_with_its_log(settings, store):
    store.start()
    store.close(stop=True)
    next(settings.home.rglob("*.manifest")).write_text("damaged\n")
    with pytest.raises(ConfigurationError, match=r"(?s)did not start.*manifest"):
        store.start()


def test_a_home_that_cannot_be_created_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigurationError, match="MEMDESK_HOME"):
        private_home(Settings(home=tmp_path / "file" / "home"))


def test_a_folder_is_refused_if_it_is_a_link_or_another_users(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(ConfigurationError, match="not private"):
        private_folder(tmp_path / "link")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(ConfigurationError, match="not private"):
        private_folder(tmp_path / "theirs")


def test_an_open_folder_is_closed(tmp_path):
    tmp_path.chmod(0o755)
    assert stat.S_IMODE(private_folder(tmp_path).stat().st_mode) == 0o700


class TestWithNoServerOnPath:
    @pytest.fixture
    def path(self, tmp_path, monkeypatch):
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        return tmp_path / "bin"

    @pytest.fixture
    def bare(self, tmp_path, path):
        return Settings(home=tmp_path / "home", server_binary=None)

    def test_the_error_says_how_to_install_one(self, bare):
        with pytest.raises(ConfigurationError, match=r"apt-get install|brew install"):
            find_server(bare)

    def test_a_running_server_can_still_be_joined(self, store, bare):
        store.start()
        with EmbeddedStore(bare) as guest:
            assert call(guest, "PING")

    def test_the_setting_comes_before_path(self, tmp_path, path, bare):
        on_path = fake_server(path / "redis-server", "7.0.0")
        chosen = fake_server(tmp_path / "chosen", "10.0.0")
        assert find_server(bare) == on_path
        assert find_server(Settings(server_binary=chosen)) == chosen

    def test_an_old_server_is_refused(self, path, bare):
        fake_server(path / "redis-server", "6.2.14")
        with pytest.raises(ConfigurationError, match=r"version 6\.2.*7\.0 or newer"):
            find_server(bare)


def test_the_server_logs_no_command(store):
    store.start()
    with redis.Redis.from_url(store.url) as client:
        client.set("secret", "x" * 2_000_000)
        client.get("secret")
        client.eval("for _ = 1, 1e7 do end", 0, "secret")
        assert "secret" not in logged(client)


@pytest.mark.parametrize("frozen", [False, True])
def test_joining_a_server_that_logs_commands_empties_the_logs_and_ends_them(store, settings, frozen):
    store.start()
    server = server_of(store)
    with redis.Redis.from_url(store.url) as client:
        log_every_command(client)
        client.set("secret", 1)
        assert "secret" in logged(client)
        if frozen:
            server.suspend()
        with EmbeddedStore(settings):
            server.resume()
        eventually(lambda: "secret" not in logged(client), 30)
        client.set("secret", 2)
        assert "secret" not in logged(client)
