"""Redis away in each of its ways, and the gate failing open."""

import logging
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from memdesk import ConfigurationError, Memory, Settings
from memdesk_gate import rules
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.keys import scope_keys
from tests.gate.outages import patient, proxy, stored
from tests.support.servers import Server, server_binary
from tests.support.waiting import eventually

SECRET = "The safe's code is kept under the geranium."


def configure(name, value):
    def change(server):
        with server.client() as client:
            client.config_set(name, value)

    return change


def follow(*primary):
    def change(server):
        with server.client() as client:
            # A replica of itself never syncs, and is read-only like any other.
            client.replicaof(*(primary or ("127.0.0.1", server.port)))

    return change


OUTAGES = {
    "frozen": (Server.freeze, Server.thaw),
    "killed": (Server.kill, Server.start),
    "frozen, then killed": (Server.freeze, lambda server: (server.kill(), server.start())),
    "full": (configure("maxmemory", 1), configure("maxmemory", 0)),
    "read-only": (follow(), follow("NO", "ONE")),
    "short of replicas": (configure("min-replicas-to-write", 1), configure("min-replicas-to-write", 0)),
}


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("outage", OUTAGES)
def test_every_write_through_an_outage_is_stored_once_and_in_order(server, tmp_path, caplog, outage):
    begin, end = OUTAGES[outage]
    with Memory(server.url) as memory:
        before = [memory.ingest(f"Crate {n} is packed.") for n in range(3)]
        begin(server)
        during = [memory.ingest(SECRET), *memory.ingest_many([SECRET, "用户养了一只橘猫"])]
        end(server)
        after = [memory.ingest(f"Van {n} is back.") for n in range(3)]
        eventually(lambda: len(stored(server.url, tmp_path)) >= 9)
        memory.drain_spool()
    assert {(r.status, r.decision, r.reason, r.degraded) for r in during} == {
        ("spooled", "create", "store_unavailable", True)
    }
    rows = stored(server.url, tmp_path)
    assert [row.id for row in rows] == [receipt.id for receipt in before + during + after]
    assert [row.status for row in rows if row.text == SECRET] == ["active", "merged"]
    assert "geranium" not in caplog.text


def test_writes_to_a_server_that_was_never_there_arrive_when_it_starts(tmp_path, caplog):
    server = Server(tmp_path / "server")
    with patient(server.url) as memory:
        ids = [memory.ingest(f"Crate {n} is packed.").id for n in range(5)]
        assert len(warnings(caplog)) == 1
        with server:
            assert eventually(lambda: [row.id for row in stored(server.url, tmp_path)] == ids)


@pytest.mark.parametrize("fault", ["withheld", "dropped"])
def test_a_write_that_was_applied_but_never_confirmed_is_stored_once(server, tmp_path, fault):
    with proxy(server, "commit", fault) as url, Memory(url) as memory:
        receipt = memory.ingest(SECRET)
        assert receipt.status == "spooled"
        eventually(lambda: stored(server.url, tmp_path))
    with patient(server.url) as memory:
        assert memory.drain_spool(any_store=True) == 1
        assert [row.id for row in memory.rows(status=None)] == [receipt.id]
        assert (len(memory.audit()), memory.stats().gate_checked) == (1, 1)


@pytest.mark.parametrize("login", ["", ":wrong@", "nobody:right@"])
def test_wrong_credentials_raise_and_spool_nothing(tmp_path, login):
    with Server(tmp_path / "server", extra_args=["--requirepass", "right"]) as server:
        memory = patient(server.url.replace("//", f"//{login}"))
        with memory, pytest.raises(ConfigurationError):
            memory.ingest(SECRET)
    assert not (tmp_path / "home" / "spool.sqlite3").exists()


def test_a_killed_embedded_server_is_revived_by_a_write(tmp_path, embedded):
    with patient() as memory:
        first = memory.ingest("Crate 1 is packed.")
        os.kill(int((tmp_path / "home" / "server" / "server.lock").read_text()), signal.SIGKILL)
        second = memory.ingest("用户养了一只橘猫")
        eventually(lambda: memory._backend.intake.spool.last() == 0)
        assert [row.id for row in stored(embedded.url, tmp_path)] == [first.id, second.id]


CALLS = {
    "append": lambda memory, desk: desk.append({"role": "user", "content": "Hello."}),
    "messages": lambda memory, desk: desk.messages(),
    "forget": lambda memory, desk: memory.forget("crate"),
    "forget_scope": lambda memory, desk: memory.forget_scope("another"),
    "scopes": lambda memory, desk: memory.scopes(),
    "ping": lambda memory, desk: memory.ping(),
    "gate_enabled": lambda memory, desk: memory.set_gate(memory.gate_enabled()),
}


def test_every_call_revives_a_killed_embedded_server(tmp_path, embedded):
    with patient() as memory:
        memory.ingest("Crate 1 is packed.", id="crate")
        desk, killed = memory.desk("chat"), set()
        for call in CALLS.values():
            killed.add(pid := int((tmp_path / "home" / "server" / "server.lock").read_text()))
            os.kill(pid, signal.SIGKILL)
            eventually(lambda pid=pid: not psutil.pid_exists(pid))
            call(memory, desk)
        assert (len(killed), len(desk.items()), memory.stats().rows.total) == (len(CALLS), 1, 0)


def test_a_batch_does_not_wait_behind_reads_of_a_frozen_server(server):
    with Memory(server.url, settings=Settings(timeout_seconds=60)) as memory, ThreadPoolExecutor() as pool:
        server.freeze()
        memory.forget(memory.ingest(SECRET).id)
        reads = [pool.submit(memory.stats) for _ in range(4)]
        time.sleep(0.6)  # By now the breaker has closed, and a replay is under way.
        assert [receipt.status for receipt in memory.ingest_many(["Crate 1 is packed."])] == ["spooled"]
        server.thaw()
        wait(reads)
        assert [row.text for row in memory.rows()] == ["Crate 1 is packed."]


@pytest.fixture
def embedded(monkeypatch):
    monkeypatch.setenv("MEMDESK_SERVER_BINARY", str(server_binary()))
    store = EmbeddedStore(Settings())
    store.start()
    yield store
    store.close(stop=True)


def assert_failed_open(memory, receipt, reason, caplog):
    assert (receipt.status, receipt.decision, receipt.reason) == ("active", "create", reason)
    assert (receipt.queued, receipt.degraded) == (True, True)
    assert memory.get(receipt.id).text == SECRET
    [entry] = memory.history(receipt.id)
    assert (entry.action, entry.reason, entry.degraded) == ("memory.ingest.gate", reason, True)
    assert (memory.stats().gate_failed, memory.stats().pending) == (1, 1)
    [warning] = warnings(caplog)
    assert reason in warning
    assert "geranium" not in warning


def test_the_default_budget_is_150_ms():
    assert Settings().gate_budget_ms == 150


def test_a_zero_budget_fails_open(url, memory, caplog):
    with patient(url, gate_budget_ms=0) as hurried:
        assert_failed_open(memory, hurried.ingest(SECRET), "gate:budget_exceeded", caplog)


def test_slow_rules_fail_open_and_review_makes_the_merge(url, memory, caplog, monkeypatch):
    longer = memory.ingest(f"{SECRET} Tom has a red bicycle.")
    with monkeypatch.context() as patch, patient(url, gate_budget_ms=150) as hurried:
        patch.setattr(rules, "contains_text", lambda *texts: time.sleep(0.2))
        receipt = hurried.ingest(SECRET)
    assert_failed_open(memory, receipt, "gate:budget_exceeded", caplog)
    memory.review()
    assert memory.get(receipt.id).survivor_id == longer.id


@pytest.mark.parametrize(
    ("fault", "budget_ms", "reason"),
    [("withheld", 150, "gate:budget_exceeded"), ("dropped", 5000, "gate:candidates_unavailable")],
)
def test_candidates_that_never_come_fail_open(shared_server, memory, caplog, fault, budget_ms, reason):
    with proxy(shared_server, "recent", fault) as url, patient(url, gate_budget_ms=budget_ms) as cut_off:
        assert_failed_open(memory, cut_off.ingest(SECRET), reason, caplog)


@pytest.mark.parametrize(
    "earlier", [[], ["Tom has a red bicycle.", "用户在学陶艺", "🎻"]], ids=["cold", "warm"]
)
def test_a_cache_of_the_wrong_type_fails_open_and_is_rebuilt(memory, client, caplog, earlier):
    for text in earlier:
        memory.ingest(text)
    client.set(scope_keys("default")["recent"], "not a sorted set")
    assert_failed_open(memory, memory.ingest(SECRET), "gate:candidates_unavailable", caplog)
    assert not memory.ingest("仓库周日盘点").degraded


def test_a_running_producer_sees_the_gate_switched_off_and_on(url, memory, caplog):
    first = memory.ingest(SECRET)
    with patient(url) as operator:
        operator.set_gate(False)
        copy = memory.ingest(SECRET)
        operator.set_gate(True)
    assert (copy.status, copy.reason, copy.queued, copy.degraded) == ("active", "gate:disabled", True, False)
    assert memory.ingest(SECRET).reason == "exact"
    memory.review()
    assert [row.id for row in memory.rows()] == [first.id]
    assert not warnings(caplog)
