"""Which messages are sent: one for a scope at a time, none lost, and no more while no worker takes them."""

import time
from threading import Event

import pytest
from celery import Celery

from memdesk import Settings
from memdesk_store import keys, work
from memdesk_store.keys import BROKER_PREFIX, scope_keys
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE, configuration
from memdesk_workers.leases import in_turn
from memdesk_workers.wake import take_wake_up, wake
from tests.gate.outages import patient
from tests.support.checks import dump, end_ttl
from tests.support.completions import completion
from tests.support.models import Endpoint
from tests.support.waiting import eventually
from tests.workers.test_processes import finished
from tests.workers.test_turns import PAIRS

SCOPE = scope_keys("default")
REVIEWS, TIDIES = BROKER_PREFIX + REVIEW_QUEUE, BROKER_PREFIX + TIDY_QUEUE


class Marks(list):
    """Stands in for the app, and keeps the mark of each wake-up."""

    def send_task(self, _name, arguments):
        self.append(arguments[1])


def send(server, task, *arguments):
    with Celery(set_as_current=False) as app:
        app.conf.update(configuration(Settings(url=server.url)))
        app.send_task(f"memdesk.{task}", arguments)


def more_sweeps(worker, count=5):
    before = finished(worker, "sweep")
    eventually(lambda: finished(worker, "sweep") >= before + count)


@pytest.fixture
def held_judge():
    """An endpoint that answers once `go` is set."""

    def answer(_request):
        endpoint.go.wait()
        return completion('{"relation": "different"}')

    with Endpoint(answer=answer) as endpoint:
        endpoint.go = Event()
        endpoint.settings = {
            "judge": "openai:small",
            "openai_base_url": endpoint.url,
            "openai_timeout_seconds": 600,
        }
        yield endpoint
        endpoint.go.set()


def test_what_is_asked_during_a_turn_is_left_to_its_holder(memory):
    memory.ingest("Mira keeps bees.")
    store, sent = memory._store, Marks()

    def turn(during):
        return in_turn(store, SCOPE, "reviewing", 600, lambda: bool(during()))

    assert not turn(lambda: None)
    assert turn(lambda: wake(sent, store, SCOPE))
    assert turn(lambda: wake(sent, store, SCOPE, again=True))
    assert turn(lambda: turn(pytest.fail))
    assert (sent, store.call("EXISTS", SCOPE["reviewing"], SCOPE["waking"])) == ([], 0)


def test_the_turn_of_a_worker_that_died_holds_back_no_later_wake_up(memory, client):
    memory.ingest("Mira keeps bees.")
    store, sent = memory._store, Marks()
    work.begin_turn(store, SCOPE, "reviewing", "first", 600)
    wake(sent, store, SCOPE)
    assert client.pttl(SCOPE["reviewing"]) > 0
    client.delete(SCOPE["reviewing"])
    wake(sent, store, SCOPE)
    assert len(sent) == 1
    assert work.begin_turn(store, SCOPE, "reviewing", "second", 600)
    work.end_turn(store, SCOPE, "reviewing", "first")
    assert client.get(SCOPE["reviewing"]) == b"second"


def test_a_repeated_wake_up_gives_its_scope_no_second_turn(memory):
    memory.ingest("Mira keeps bees.")
    store, sent = memory._store, Marks()
    wake(sent, store, SCOPE)
    wake(sent, store, SCOPE, again=True)
    assert take_wake_up(store, SCOPE, sent[0])
    wake(sent, store, SCOPE, after_turn=True)
    assert [take_wake_up(store, SCOPE, mark) for mark in (sent[1], "", sent[2])] == [False, True, True]


def test_late_tasks_give_a_forgotten_scope_no_key(memory, client):
    id, store = memory.ingest("Mira keeps bees.").id, memory._store
    born = work.cursor(store, SCOPE).born
    work.begin_turn(store, SCOPE, "reviewing", "mark", 600)
    memory.forget_scope("default")
    before = dump(client)
    work.begin_turn(store, SCOPE, "reviewing", "mark", 600, renewal=True)
    work.begin_turn(store, SCOPE, "tidying", "mark", 600)
    wake(Marks(), store, SCOPE, again=True)
    work.begin_embedding(store, SCOPE, 600, int)
    work.hand_back(store, SCOPE, [id])
    work.give_up(store, SCOPE, id, "run")
    work.advance(store, SCOPE, born, 1, 600, batch=work.Unfinished(1, 1, 1))
    assert dump(client) == before


@pytest.mark.parametrize("job", ["review", "tidy"])
def test_a_scope_that_waits_for_its_judge_has_one_worker_and_its_ttls_end(launch, server, held_judge, job):
    settings = {"url": server.url, "sweep_seconds": 0.1} | held_judge.settings
    message = (job, SCOPE.digest, *(["run"] if job == "tidy" else []))
    with patient(server.url, broker_url="memory://") as memory, server.client() as client:
        memory.set_gate(False)
        brief = memory.ingest("The door code is 4711.", ttl=600)
        memory.ingest_many([*PAIRS, *(text.replace("fresh", "dried") for text in PAIRS * 3)])
        if job == "tidy":
            memory.review()
        send(server, *message)
        launch("worker", **settings)
        eventually(lambda: held_judge.requests)
        # The first worker may have reserved one of these.
        for _ in range(3):
            send(server, *message)
        second = launch("worker", **settings)
        launch("beat", **settings)
        eventually(lambda: finished(second, job))
        end_ttl(client, brief.id)
        client.zadd(SCOPE["due"], {SCOPE.digest: 1})  # As the end of a real TTL has it.
        memory.ingest("Mira keeps bees.", "small")
        eventually(lambda: not client.hexists(SCOPE["texts"], brief.id))
        eventually(lambda: memory.stats("small").reviewed)
        assert len(held_judge.requests) <= 3
        held_judge.go.set()
        eventually(lambda: not memory.stats().pending)
        assert memory.stats().failed == 0


@pytest.mark.parametrize("job", ["review", "tidy"])
def test_a_task_ends_quietly_at_its_time_limit_and_loses_nothing(launch, server, held_judge, job):
    with patient(server.url, broker_url="memory://") as memory, server.client() as client:
        memory.ingest_many(PAIRS[:2])
        if job == "tidy":
            memory.review()
            send(server, "tidy", SCOPE.digest, "run")
        worker = launch(
            "worker",
            url=server.url,
            task_seconds=3,
            sweep_seconds=0.2,
            lease_seconds=1,
            **held_judge.settings,
        )
        launch("beat", url=server.url, sweep_seconds=0.2)
        eventually(lambda: "Soft time limit" in worker.logs())
        eventually(lambda: not memory.stats().pending)
        if job == "tidy":
            eventually(lambda: client.hget(SCOPE["meta"], "tidied") == b"2")
        assert (memory.stats().rows.active, memory.dead_letters()) == (2, [])
        assert "Traceback" not in worker.logs()


def test_tidy_messages_do_not_pile_up_and_lost_ones_are_sent_again(launch, server):
    settings = {"url": server.url, "sweep_seconds": 0.1, "lease_seconds": 0.05}
    with patient(server.url) as memory, server.client() as client:
        for scope in "abcd":
            memory.ingest("Mira keeps bees.", scope)
        client.hset(keys.CONTROL, "night", time.time() - 3 * 86_400)
        worker = launch("worker", "-Q", REVIEW_QUEUE, **settings)
        launch("beat", **settings)
        more_sweeps(worker)
        assert client.llen(TIDIES) == 4
        client.delete(TIDIES)
        more_sweeps(worker)
        assert client.llen(TIDIES) == 4
        launch("worker", "-Q", TIDY_QUEUE, **settings)
        eventually(lambda: all(client.hget(scope_keys(scope)["meta"], "tidied") for scope in "abcd"))


def test_embed_messages_do_not_pile_up_and_a_lost_one_is_sent_again(launch, server):
    with Endpoint() as endpoint, patient(server.url) as memory, server.client() as client:
        models = {"embedder": "openai:small", "openai_base_url": endpoint.url}
        memory.ingest("Mira keeps bees.")
        worker = launch("worker", "-Q", REVIEW_QUEUE, url=server.url, lease_seconds=0.001, **models)
        for _ in range(2):
            for _ in range(3):
                before = finished(worker, "review")
                send(server, "review", SCOPE.digest)
                eventually(lambda before=before: finished(worker, "review") > before)
            assert client.llen(TIDIES) == 1
            client.delete(TIDIES)


@pytest.mark.parametrize("scheduler", ["Scheduler", "PersistentScheduler"])
def test_sweeps_do_not_pile_up_and_a_lost_one_is_sent_again(launch, server, scheduler):
    chosen = ["-S", f"memdesk_workers.beat:{scheduler}"] if scheduler != "Scheduler" else []
    launch("beat", *chosen, url=server.url, sweep_seconds=0.05, lease_seconds=0.05)
    with server.client() as client:
        for _ in range(2):
            seen = {None}
            eventually(lambda seen=seen: seen.add(client.hget(keys.HEARTBEATS, work.BEAT)) or len(seen) > 6)
            assert client.llen(REVIEWS) == 1
            client.delete(REVIEWS)


def test_producers_wake_nobody_while_only_a_tidy_worker_runs(launch, server):
    eventually(launch("worker", "-Q", TIDY_QUEUE, url=server.url).ready)
    with patient(server.url, gate_budget_ms=0) as memory:
        assert memory.ingest("Mira keeps bees.").queued
    with server.client() as client:
        assert not client.exists(SCOPE["waking"])
