"""Runs the commands of docs/how-to/back-up.md as they are written there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memdesk import Memory, Settings
from memdesk_store.embedded import socket_path
from tests.operations.tools import ROOT
from tests.support.checks import assert_sound
from tests.support.servers import Server


def recipes(heading):
    section = (ROOT / "docs/how-to/back-up.md").read_text().split(f"# {heading}\n")[1].split("\n##")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.S)


@pytest.fixture
def shell(tmp_path, programs):
    def shell(script, **env):
        env = os.environ | {"PATH": programs} | {name: str(value) for name, value in env.items()}
        done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return shell


def fill(memory):
    old = memory.ingest("Mira lives in Oslo.", "kim")
    memory.ingest("Mira lives in Bergen.", "kim", replaces=old.id)
    memory.ingest_many(["小林每周三去游泳。", "小林每周三去游泳"], "kim")
    memory.desk("chat", scope="kim").pin("identity", "You keep Kim's diary.")
    # The server would otherwise wait five seconds for more replicas before it sends a snapshot.
    memory._store.call("CONFIG", "SET", "repl-diskless-sync-delay", 0)
    return contents(memory)


def contents(memory):
    assert_sound(memory, "kim")
    return list(memory.rows("kim", None)), memory.audit("kim"), memory.desk("chat", scope="kim").render().text


def test_an_export_moves_the_embedded_store_to_a_server(shell, server):
    back_up, restore = recipes("An export")
    with Memory() as memory:
        before = fill(memory)
        shell(back_up)
    shell(restore, MEMDESK_URL=server.url)
    with Memory(server.url) as memory:
        assert contents(memory) == before


def test_a_snapshot_puts_a_server_back_and_later_writes_are_kept(shell, server):
    back_up, restore = recipes("A snapshot of your own server")
    with Memory(server.url) as memory:
        before = fill(memory)
        shell(back_up, HOST="127.0.0.1", PORT=server.port)
        memory.forget_scope("kim")
        server.stop()
        shell(restore, DIR=server.folder)
        server.start()
        assert contents(memory) == before

        memory.ingest("Mira keeps bees.", "kim")
        server.kill()
        server.start()
        assert len(contents(memory)[0]) == len(before[0]) + 1


def test_a_snapshot_restored_as_dump_rdb_is_ignored_as_the_docs_warn(shell, server, tmp_path):
    with Memory(server.url) as memory:
        fill(memory)
    shell(recipes("A snapshot of your own server")[0], HOST="127.0.0.1", PORT=server.port)
    shell("mkdir new && cp backup.rdb new/dump.rdb")
    with Server(tmp_path / "new", fsync=True) as new, Memory(new.url) as memory:
        assert memory.scopes() == []


def test_a_snapshot_of_the_embedded_store_opens_in_a_new_home(shell, tmp_path):
    back_up, restore = recipes("A snapshot of the embedded store")
    with Memory() as memory:
        before = fill(memory)
        # In a temporary folder with a long name, the socket is elsewhere.
        shell(re.sub(r'"\S+/store.sock"', str(socket_path(memory.settings)), back_up))
    shell(restore)
    with Memory(settings=Settings(home=tmp_path / "restored")) as memory:
        assert contents(memory) == before


def test_a_snapshot_needs_no_server_but_the_one_that_up_installed(shell, tmp_path, programs, monkeypatch):
    installed, bare = tmp_path / "home" / "tools" / "valkey" / "bin", tmp_path / "bare"
    for folder, names in ((installed, "valkey-server valkey-cli"), (bare, "sh cp mkdir")):
        folder.mkdir(parents=True)
        for name in names.split():
            (folder / name).symlink_to(shutil.which(name, path=programs))
    (installed.parent / ".complete").touch()
    monkeypatch.delenv("MEMDESK_SERVER_BINARY")
    monkeypatch.setenv("PATH", path := f"{bare}:{Path(sys.executable).parent}")
    back_up, restore = recipes("A snapshot of the embedded store")
    with Memory() as memory:
        before = fill(memory)
        shell(re.sub(r'"\S+/store.sock"', str(socket_path(memory.settings)), back_up), PATH=path)
    shell(restore, PATH=path)
    with Memory(settings=Settings(home=tmp_path / "restored")) as memory:
        assert contents(memory) == before


def test_doctor_and_purge_show_the_socket_as_a_path(cli):
    with Memory() as memory:
        socket = socket_path(memory.settings)
        assert f"{socket} answers" in cli("doctor").out
        assert cli("purge", "--json").json[0]["server"] == str(socket)
