"""Real workers and real beat."""

import os
import re
import signal
import threading
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memdesk import NotFoundError, Settings
from memdesk_store import keys
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.keys import scope_keys
from memdesk_text.normalise import identify
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE
from tests.gate.outages import patient
from tests.support.models import Endpoint
from tests.support.servers import Server
from tests.support.waiting import eventually

NOTE = "The safe's code is kept under the geranium."
SCOPE = scope_keys("default")


def queue_a_merge(memory, scope="default"):
    """Two active rows, of which review must merge the second into the first."""
    first = memory.ingest(NOTE, scope)
    memory.set_gate(False)
    second = memory.ingest(NOTE, scope)
    memory.set_gate(True)
    assert second.queued
    return first.id, second.id


def finished(process, task):
    return len(re.findall(rf"Task memdesk\.{task}\[\S+\] succeeded", process.logs()))


def test_a_wake_up_alone_settles_a_row_and_shows_no_text(celery_setup, server):
    with patient(server.url) as memory:
        first, second = queue_a_merge(memory, "kim's diary")
        eventually(lambda: finished(celery_setup.worker, "review"))
        assert memory.get(second, "kim's diary").survivor_id == first
        shown = celery_setup.worker.logs() + repr(memory.audit("kim's diary"))
    # The append-only file holds every message that the broker was given.
    log = b"".join(path.read_bytes() for path in server.folder.rglob("*.aof")).decode(errors="replace")
    messages = [line for line in log.splitlines() if "argsrepr" in line]
    assert any(scope_keys("kim's diary").digest in message for message in messages)
    for secret in ("geranium", "diary", identify(NOTE)[0]):
        assert secret not in shown + "".join(messages)


def test_beat_finds_a_lost_wake_up_an_ended_ttl_and_a_left_spool(celery_setup, launch, server, tmp_path):
    with patient(server.url, broker_url="memory://") as unheard, server.client() as client:
        queue_a_merge(unheard)
        unheard.ingest("The door code is 4711.", "brief", ttl=0.2)
        beat = launch("beat", url=server.url, sweep_seconds=0.2)
        # Through the client, since any read by memdesk would itself erase what has expired.
        eventually(lambda: not client.exists(SCOPE["pending"], scope_keys("brief")["texts"]))
        assert unheard.stats().skipped == 1
        client.config_set("min-replicas-to-write", 1)
        assert unheard.ingest("用户养了一只橘猫", "late").status == "spooled"
        unheard.close()
        client.config_set("min-replicas-to-write", 0)
        eventually(lambda: client.exists(scope_keys("late")["texts"]))
    assert not list((tmp_path / beat.name).iterdir())


def test_a_worker_killed_in_mid_lease_loses_nothing(launch, server):
    settings = {"url": server.url, "lease_seconds": 0.5, "sweep_seconds": 0.2}
    with patient(server.url, gate_budget_ms=0) as memory, server.client() as client:
        memory.ingest_many(f"Parcel {n} has left the depot." for n in range(150))
        worker = launch("worker", **settings)

        def caught_with_a_lease():
            if not client.zcard(SCOPE["leases"]):
                return False
            worker.kill("SIGSTOP")
            if client.zcard(SCOPE["leases"]):
                return True
            worker.kill("SIGCONT")
            return False

        eventually(caught_with_a_lease)
        worker.restart()
        launch("beat", **settings)
        eventually(lambda: not memory.stats().pending)
        stats = memory.stats()
    assert (stats.reviewed, stats.rows.active, stats.dropped) == (150, 150, 0)
    assert stats.failed > 0


def test_a_job_that_reaches_two_workers_and_comes_again_merges_once(celery_setup, launch, server):
    workers = [celery_setup.worker.container, launch("worker", url=server.url)]
    eventually(lambda: sum(finished(worker, "sweep") for worker in workers) == 2)
    for n, worker in enumerate(workers):
        celery_setup.app.control.add_consumer(f"only{n}", destination=[f"{worker.name}@test"], reply=True)
    with patient(server.url, broker_url="memory://") as memory:
        _, second = queue_a_merge(memory)
        for queues, expected in ((["only0", "only1"], [1, 1]), (["only0"], [2, 1])):
            for queue in queues:
                celery_setup.app.send_task("memdesk.review", (SCOPE.digest,), queue=queue, task_id="same")
            eventually(lambda expected=expected: [finished(w, "review") for w in workers] == expected)
        assert [entry.action for entry in memory.history(second)].count("memory.review.ingest") == 1
        stats = memory.stats()
    assert (stats.reviewed, stats.skipped, stats.rows.merged) == (1, 1, 1)


def test_a_row_forgotten_while_the_worker_is_paused_stays_erased(celery_setup, server):
    celery_setup.worker.kill("SIGSTOP")
    with patient(server.url) as memory:
        _, second = queue_a_merge(memory)
    with patient(server.url) as memory:
        memory.forget(second)
        celery_setup.worker.kill("SIGCONT")
        eventually(lambda: finished(celery_setup.worker, "review"))
        assert not list(memory.rows(status=None))
        with pytest.raises(NotFoundError):
            memory.get(second)


def test_a_missed_night_is_tidied_on_the_tidy_queue(launch, server):
    zone = ZoneInfo("Asia/Kathmandu")
    night = datetime.now(zone) - timedelta(hours=2)
    settings = {"url": server.url, "timezone": zone.key, "tidy_at": f"{night:%H:%M}"}
    with patient(server.url) as memory, server.client() as client:
        # Too far apart for the gate's cache, so only the tidy can pair them.
        longer = memory.ingest(f"{NOTE} Tom has a red bicycle.")
        memory.ingest_many(chr(0x4E00 + n) * 2 for n in range(100))
        shorter = memory.ingest(NOTE)
        assert (shorter.status, shorter.queued) == ("active", False)
        client.hset(keys.CONTROL, "night", (datetime.now(UTC) - timedelta(days=3)).timestamp())
        reviewer = launch("worker", "-Q", REVIEW_QUEUE, **settings)
        eventually(lambda: client.llen(keys.BROKER_PREFIX + TIDY_QUEUE))
        tidier = launch("worker", "-Q", TIDY_QUEUE, **settings)
        eventually(lambda: finished(tidier, "tidy"))
        eventually(lambda: memory.get(shorter.id).survivor_id == longer.id)
        assert memory.history(shorter.id)[-1].run_id == f"{night:%Y%m%d}-nightly"
        assert float(client.hget(keys.CONTROL, "night")) == night.replace(second=0, microsecond=0).timestamp()
    assert not finished(reviewer, "tidy")


def test_a_worker_and_beat_carry_on_after_the_store_is_killed(celery_setup, launch, server):
    launch("beat", url=server.url, sweep_seconds=0.2)
    eventually(lambda: finished(celery_setup.worker, "sweep") > 1)
    server.kill()
    eventually(lambda: "Cannot connect" in celery_setup.worker.logs())
    server.start()
    with patient(server.url, broker_url="memory://") as memory:
        for scope in ("first", "second"):
            queue_a_merge(memory, scope)
            assert eventually(lambda scope=scope: memory.stats(scope).skipped) == 1


@pytest.mark.parametrize("name", ["h", "a home with spaces"])
def test_a_worker_revives_the_embedded_store_and_carries_on(launch, tmp_path_factory, name):
    home = tmp_path_factory.mktemp("e") / name
    pid_file = home / "server" / "server.lock"
    worker = launch("worker", home=home)
    eventually(lambda: finished(worker, "sweep"))
    killed = pid_file.read_text()
    os.kill(int(killed), signal.SIGKILL)
    eventually(lambda: pid_file.read_text() not in ("", killed))
    store = EmbeddedStore(Settings(home=home))
    store.start()
    try:
        with patient(home=home) as memory:
            queue_a_merge(memory)
            assert eventually(lambda: memory.stats().skipped) == 1
    finally:
        worker.teardown()
        store.close(stop=True)


def test_another_apps_celery_variables_redirect_nothing(launch, server, tmp_path, monkeypatch):
    with Server(tmp_path / "other") as other, other.client() as client:
        monkeypatch.setenv("CELERY_BROKER_URL", other.url)
        monkeypatch.setenv("CELERY_RESULT_BACKEND", other.url)
        worker = launch("worker", url=server.url)
        eventually(lambda: finished(worker, "sweep"))
        ping = launch("inspect", "ping", "--timeout", "30", "-d", f"{worker.name}@test", url=server.url)
        with patient(server.url) as memory:
            queue_a_merge(memory)
            eventually(lambda: memory.stats().skipped)
        eventually(lambda: ping.status == "exited")
        assert "pong" in ping.logs()
        assert client.info("stats")["total_connections_received"] == 1


def test_ingest_goes_on_while_the_broker_is_frozen(server, tmp_path, monkeypatch):
    with Server(tmp_path / "broker") as broker, server.client() as client:
        client.hset(keys.HEARTBEATS, REVIEW_QUEUE, (client.time()[0] + 600) * 1000)
        broker.freeze()
        with patient(server.url, broker_url=broker.url, gate_budget_ms=0) as memory:
            publish, threads = memory._backend.waker._app, []
            monkeypatch.setattr(
                memory._backend.waker, "_app", lambda: threads.append(threading.current_thread()) or publish()
            )
            eventually(lambda: memory.ingest(os.urandom(8).hex()).queued and len(threads) > 1)
            assert memory.ingest(NOTE).status == "active"
    assert threading.current_thread() not in threads


def test_workers_index_and_embed_with_no_search(launch, server):
    with Endpoint() as endpoint, patient(server.url) as memory, server.client() as client:
        models = {"embedder": "openai:small", "openai_base_url": endpoint.url}
        memory.ingest(NOTE)
        launch("worker", "-Q", REVIEW_QUEUE, url=server.url, **models)
        eventually(
            lambda: client.hget(SCOPE["meta"], "indexed") == b"1" and client.exists(SCOPE["embedding"])
        )
        assert endpoint.requests == []
        launch("worker", "-Q", TIDY_QUEUE, url=server.url, **models)
        eventually(lambda: client.hlen(keys.vectors_key(SCOPE, keys.digest("openai:small"))) == 1)
        eventually(lambda: not client.exists(SCOPE["due"], SCOPE["embedding"]))
        assert [request["input"] for request in endpoint.requests] == [[NOTE]]
