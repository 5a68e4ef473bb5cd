"""What only a real process shows: pipes, signals and children."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from memdesk import MemdeskError
from memdesk._frontends.cli.demo import review
from tests.support.servers import free_port, server_binary


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("MEMDESK_SERVER_BINARY", str(server_binary()))
    return folder


@contextmanager
def started(*arguments, **env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "memdesk", *arguments]
    with subprocess.Popen(command, env=os.environ | env, encoding="utf-8", **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_starting_does_not_import_celery():
    with started("--version", PYTHONPROFILEIMPORTTIME="1") as process:
        out, imports = process.communicate()
    assert out.startswith("memdesk ")
    assert "celery" not in imports


def test_import_reads_standard_input(url):
    with started("import", "-", MEMDESK_URL=url) as process:
        assert "Read 2 lines and stored 2." in process.communicate("一\n二\n")[0]


def test_a_closed_pipe_ends_it_quietly(url, memory):
    memory.ingest("Mara keeps bees.")
    with started("list", MEMDESK_URL=url) as process:
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.slow
def test_up_prints_its_addresses_at_once_and_stops_on_ctrl_c(scratch):
    port = free_port()
    with started("up", "--json", MEMDESK_FLOWER_PORT=str(port), MEMDESK_PORT="0") as process:
        addresses = json.loads(process.stdout.readline())
        assert addresses["flower"].endswith(str(port))
        assert addresses["flower_password"]
        login = {"Authorization": f"Bearer {addresses['token']}"}
        assert httpx.get(f"{addresses['console']}/v1/stats", headers=login, trust_env=False).is_success
        assert any("is up" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (0, 130)


def test_the_demo_shows_every_decision_and_leaves_nothing(scratch, url, client):
    with started("demo", MEMDESK_URL=url, MEMDESK_BROKER_URL=url) as process:
        out, err = process.communicate()
    assert process.returncode == 0, err
    gate, worker = out.split(review.TITLE)
    assert {"exact", "normalized", "contained", "contains", "uncertain", "new"} <= set(gate.split())
    assert ["skip", "normalized", "merged"] in [line.split()[:3] for line in worker.splitlines()]
    assert 0 < gate.index("] User lives in Lisbon.") < gate.index(", outdated] User lives in Porto.")
    assert "] user: We moved" in gate
    assert client.dbsize() == 0
    assert not list(scratch.iterdir())


def test_the_demo_fails_if_no_worker_settles_the_queue(memory, monkeypatch):
    monkeypatch.setattr(review, "PATIENCE_SECONDS", 0)
    with pytest.raises(MemdeskError, match="did not settle"):
        review.play(memory)


@pytest.mark.parametrize("command", ["worker", "beat", "flower", "up"])
def test_a_cluster_with_no_broker_is_refused_in_one_line(command):
    with started(command, MEMDESK_URL=f"redis+cluster://127.0.0.1:{free_port()}") as process:
        out, err = process.communicate(timeout=60)
    assert (process.returncode, len(out), len(err.splitlines())) == (1, 0, 1)
    assert "MEMDESK_BROKER_URL" in str(err)
