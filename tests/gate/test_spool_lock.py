"""A process that is suspended inside the spool holds up no other, and nothing is lost."""

import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memdesk import SpoolError
from memdesk._api.doctor.spool import check_spool
from memdesk_gate import spool_file
from tests.gate.outages import patient, stored
from tests.gate.test_spool import on_disk, spool_while_away
from tests.support.checks import texts
from tests.support.waiting import eventually

SUSPENDED = """
import os, pathlib, signal, sys
from memdesk_gate.spool_file import SpoolFile
with SpoolFile(pathlib.Path(sys.argv[1])).transaction() as db:
    db.execute("BEGIN EXCLUSIVE")
    print(flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""
NINE, TEN, BEES = "Stand-up is at 9.", "Stand-up is at 10.", "Mara keeps bees."


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(spool_file, "STUCK_SECONDS", 0.3)


@contextmanager
def suspended_in_the_spool(home):
    with subprocess.Popen([sys.executable, "-c", SUSPENDED, home], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.send_signal(signal.SIGKILL)


def test_writes_are_acknowledged_meanwhile_and_replayed_in_order(server, tmp_path):
    server.kill()
    with patient(server.url) as memory:
        first = memory.ingest(NINE)
        with suspended_in_the_spool(home := tmp_path / "home"):
            second = memory.ingest(TEN, replaces=first.id)
            [third] = memory.ingest_many([{"text": NINE, "replaces": second.id}])
            assert {stat.S_IMODE(path.stat().st_mode) for path in home.glob("spool*")} == {0o600}
        last = memory.ingest(BEES)
    server.start()
    with patient(server.url) as memory:
        rows = [(row.id, row.superseded_by) for row in memory.rows(status=None)]
    assert rows == [(first.id, second.id), (second.id, third.id), (third.id, None), (last.id, None)]
    assert b"Stand-up" not in on_disk(home)


def test_a_healthy_store_is_used_meanwhile(server, tmp_path):
    [old] = spool_while_away(server, NINE)
    with suspended_in_the_spool(tmp_path / "home"), patient(server.url) as memory:
        assert memory.ingest(BEES).status == "active"
        assert memory.ingest(TEN, replaces=old).status == "spooled"
        assert (memory.stats().rows.total, memory.spooled()) == (1, 1)
        assert memory.forget(memory.search("bees")[0].id).erased
        assert memory.forget_scope("another") == 0
        with pytest.raises(SpoolError, match="suspended"):
            memory.drain_spool()
        [finding] = check_spool(tmp_path / "home", "any")
        assert (finding.level, finding.remedy[:13]) == ("warning", "Resume or end")
    with patient(server.url) as memory:
        assert (texts(memory), texts(memory, status="superseded")) == ([TEN], [NINE])


def test_what_was_spooled_meanwhile_does_not_wait_for_the_suspended_process(server, tmp_path):
    server.kill()
    with patient(server.url) as memory, suspended_in_the_spool(tmp_path / "home"):
        receipt = memory.ingest(BEES)
        server.start()
        assert eventually(lambda: stored(server.url, tmp_path))[0].id == receipt.id
