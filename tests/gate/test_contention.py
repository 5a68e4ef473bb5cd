"""Many producers at once: processes, threads and forked children."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memdesk_gate.spool import Spool
from tests.gate.outages import patient, stored
from tests.support.waiting import eventually

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")

FORK = multiprocessing.get_context("fork")
TEXTS = [
    "用户养了一只橘猫",
    "The boiler service is on 21 May.",
    *(f"Parcel {n} has left." for n in range(18)),
]


def in_children(count, job):
    children = [FORK.Process(target=job, args=(n,), daemon=True) for n in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
        child.kill()
    return [child.exitcode for child in children]


def assert_one_active_row_each(memory, copies):
    active = list(memory.rows())
    assert sorted(row.text for row in active) == sorted(TEXTS)
    assert {row.merge_count for row in active} == {copies - 1}
    assert memory.stats().rows.total == copies * len(TEXTS)


@pytest.mark.parametrize("budget_ms", [5000, 0], ids=["judged", "failing open"])
def test_eight_processes_leave_one_active_row_for_each_text(url, memory, budget_ms):
    together = FORK.Barrier(8)

    def produce(_):
        with patient(url, gate_budget_ms=budget_ms) as own:
            for text in TEXTS:
                together.wait(60)
                own.ingest(text)

    assert in_children(8, produce) == [0] * 8
    assert_one_active_row_each(memory, 8)


def test_eight_threads_on_one_memory_leave_one_active_row_for_each_text(memory):
    together = threading.Barrier(8)

    def produce(n):
        together.wait(60)
        return memory.ingest_many(TEXTS) if n % 2 else [memory.ingest(text) for text in TEXTS]

    with ThreadPoolExecutor(8) as pool:
        survivors = {tuple(r.survivor_id for r in receipts) for receipts in pool.map(produce, range(8))}
    assert len(survivors) == 1
    assert_one_active_row_each(memory, 8)


def test_a_used_memory_serves_forked_children_and_their_parent(memory):
    memory.ingest_many(TEXTS)

    def produce(_):
        for text in TEXTS:
            assert memory.get(memory.ingest(text).id).text == text
        memory.close()

    assert in_children(4, produce) == [0] * 4
    memory.ingest_many(TEXTS)
    assert_one_active_row_each(memory, 6)


def test_processes_sharing_a_spool_store_each_write_once(server, tmp_path):
    server.kill()

    def produce(_):
        with patient(server.url) as own:
            assert {own.ingest(text).status for text in TEXTS} == {"spooled"}

    def replay(_):
        with patient(server.url) as own:
            own.drain_spool()

    assert in_children(4, produce) == [0] * 4
    server.start()
    assert in_children(4, replay) == [0] * 4
    with patient(server.url, home=tmp_path / "other") as memory:
        assert_one_active_row_each(memory, 4)


def test_a_child_forked_while_a_thread_is_in_the_spool_can_spool(server, tmp_path):
    server.kill()
    inside = threading.Event()

    def linger():
        with Spool(tmp_path / "home", "any")._file.transaction() as db:
            db.execute("BEGIN EXCLUSIVE")
            inside.set()
            threading.Event().wait(0.3)

    with patient(server.url) as memory:
        threading.Thread(target=linger).start()
        assert inside.wait(60)
        assert in_children(1, lambda _: memory.ingest("From the child.")) == [0]
        memory.ingest("From the parent.")
        server.start()
        assert eventually(lambda: len(stored(server.url, tmp_path)) == 2)


def test_a_child_forked_while_a_thread_is_in_a_desk_can_use_it(memory):
    inside, leave = threading.Event(), threading.Event()

    def count(text):
        if "linger" in text and threading.current_thread() is not threading.main_thread():
            inside.set()
            leave.wait(60)
        return len(text.split())

    desk = memory.desk("chat", counter=count)
    thread = threading.Thread(target=desk.put, args=("I linger.",))
    thread.start()
    assert inside.wait(60)
    exits = in_children(1, lambda _: desk.put("From the child."))
    leave.set(), thread.join()
    assert (exits, [desk.read(item.ref) for item in desk.items()]) == ([0], ["From the child.", "I linger."])
