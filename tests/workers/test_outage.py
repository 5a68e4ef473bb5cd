"""Real workers and beat while the server refuses writes, and while they are held up."""

import pytest

from memdesk_store.keys import BROKER_PREFIX, scope_keys
from memdesk_workers.broker import REVIEW_QUEUE
from tests.gate.outages import patient
from tests.gate.test_outage import OUTAGES
from tests.support.servers import Server
from tests.support.waiting import eventually
from tests.workers.test_processes import finished, queue_a_merge

REFUSALS = {"full": "maxmemory", "read-only": "read only", "short of replicas": "NOREPLICAS"}


@pytest.mark.parametrize("outage", REFUSALS)
def test_workers_and_beat_outlast_a_server_that_refuses_writes(launch, server, outage):
    begin, end = OUTAGES[outage]
    settings = {"url": server.url, "sweep_seconds": 0.2}
    running, beat = launch("worker", **settings), launch("beat", **settings)
    eventually(lambda: finished(running, "sweep") > 1)
    # Paused, so that a message is waiting for it when the refusals begin.
    running.kill("SIGSTOP")
    with server.client() as client:
        eventually(lambda: client.llen(BROKER_PREFIX + REVIEW_QUEUE))
    begin(server)
    running.kill("SIGCONT")
    starting = launch("worker", **settings)
    for process in (running, beat, starting):
        eventually(lambda process=process: REFUSALS[outage] in process.logs())
    end(server)

    for worker in (running, starting):
        before = finished(worker, "sweep")
        eventually(lambda w=worker, before=before: w.ready() and finished(w, "sweep") > before + 1)
    with patient(server.url, broker_url="memory://") as memory:
        queue_a_merge(memory)
        assert eventually(lambda: memory.stats().skipped) == 1


def test_a_worker_whose_first_sweep_cannot_be_sent_carries_on(launch, server):
    """As when the server goes away just after the worker has connected."""
    with server.client() as client:
        client.execute_command("ACL", "SETUSER", "default", "-lpush")
        worker = launch("worker", url=server.url)
        eventually(lambda: "'lpush'" in worker.logs())
        client.execute_command("ACL", "SETUSER", "default", "+lpush")
    eventually(worker.ready)
    launch("beat", url=server.url, sweep_seconds=0.2)
    assert eventually(lambda: finished(worker, "sweep"))


def test_wake_ups_do_not_pile_up_behind_a_worker_that_is_held_up(celery_setup, server):
    celery_setup.worker.kill("SIGSTOP")

    def queue_a_row(number):
        with patient(server.url, gate_budget_ms=0) as producer:  # Closing it sends the wake-up.
            assert producer.ingest(f"Parcel {number} has left the depot.").queued

    for number in range(6):
        queue_a_row(number)
    with server.client() as client, patient(server.url) as memory:
        assert client.llen(BROKER_PREFIX + REVIEW_QUEUE) <= 1
        celery_setup.worker.kill("SIGCONT")
        eventually(lambda: memory.stats().reviewed == 6)
        assert not client.exists(scope_keys("default")["waking"])
        queue_a_row(6)
        eventually(lambda: memory.stats().reviewed == 7)


def test_one_sweep_makes_good_a_lost_wake_up_so_that_the_next_is_sent(celery_setup, server):
    with patient(server.url, broker_url="memory://") as unheard:
        queue_a_merge(unheard)
    with patient(server.url, gate_budget_ms=0) as memory, server.client() as client:
        assert client.exists(scope_keys("default")["waking"])
        celery_setup.app.send_task("memdesk.sweep")
        eventually(lambda: memory.stats().reviewed == 1)
        memory.ingest("用户养了一只橘猫")
        eventually(lambda: memory.stats().reviewed == 2)


def test_a_task_that_meets_an_outage_sends_its_worker_no_traceback(launch, server, tmp_path):
    """Celery drops a result that is half read when the broker goes, and never uses that pool child again."""
    with Server(tmp_path / "broker") as broker:
        settings = {"url": server.url, "broker_url": broker.url, "sweep_seconds": 0.2}
        worker = launch("worker", **settings)
        launch("beat", **settings)
        eventually(lambda: finished(worker, "sweep"))
        server.kill()
        eventually(lambda: "cut short" in worker.logs() or "Traceback" in worker.logs())
        assert "Traceback" not in worker.logs()
        server.start()
        with patient(server.url, broker_url="memory://") as memory:
            queue_a_merge(memory)
            assert eventually(lambda: memory.stats().skipped) == 1
