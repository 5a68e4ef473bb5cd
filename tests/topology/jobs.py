"""The same work for every kind of store."""

from memdesk import MemdeskError
from tests.support.checks import assert_sound, texts
from tests.support.waiting import eventually

FACTS = ["Mira keeps bees on the roof.", "mira keeps bees on the roof", "Mira keeps bees on the shed roof."]


def use_everything(memory, scope):
    first, again, similar = memory.ingest_many(FACTS, scope)
    assert (again.survivor_id, similar.queued) == (first.id, True)
    assert memory.review(scope) == 1
    memory.tidy(scope)
    assert [hit.id for hit in memory.search("shed", scope)] == [similar.id]
    assert memory.revert(again.id, scope).status == "active"
    assert memory.history(again.id, scope)[-1].action == "memory.revert"
    assert memory.forget(similar.id, scope).erased == [similar.id]
    assert (
        memory.stats(scope).gate_absorbed
        == sum(each.counters["gate_absorbed"] for each in memory.timeline(scope))
        == 1
    )

    desk = memory.desk("s", 600, scope)
    refs = [desk.put(f"Hive {n} was opened. " * 10).ref for n in range(20)]
    assert desk.recall(refs[0]).text == "Hive 0 was opened. " * 10

    records = list(memory.export(scope))
    memory.restore(records, f"{scope} again")
    assert texts(memory, f"{scope} again") == texts(memory, scope) == FACTS[:2]
    assert memory.forget_scope(f"{scope} again") == 2
    assert_sound(memory, scope)


def is_reviewed_by_a_worker(memory, scope):
    assert memory.ingest_many(FACTS, scope)[-1].queued
    return eventually(lambda: settled(lambda: memory.stats(scope).reviewed == 1))


def settled(check):
    """False, and no error, while a failover is under way."""
    try:
        return check()
    except MemdeskError:
        return False
