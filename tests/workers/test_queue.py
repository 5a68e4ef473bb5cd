"""Leases, dead letters and the tidy's cursor, one step at a time."""

from datetime import UTC, datetime, timedelta

import pytest

from memdesk import Settings
from memdesk_store import work
from memdesk_store.keys import scope_keys
from memdesk_store.store import Store
from memdesk_workers.examine import examine
from memdesk_workers.schedule import begin_night_if_due, sweep_due
from memdesk_workers.tidy import tidy_for
from memdesk_workers.turn import BATCH
from tests.support.checks import end_ttl

SCOPE = scope_keys("default")


@pytest.fixture
def store(url):
    store = Store(url, 30)
    yield store
    store.close()


def queue(memory, *texts):
    memory.set_gate(False)
    return [receipt.id for receipt in memory.ingest_many(texts)]


def test_a_leased_row_goes_to_no_other_worker(memory, store):
    ids = queue(memory, "用户在学陶艺", "仓库周日盘点")
    taken = [work.claim(store, SCOPE, 1, 600, 5) for _ in range(3)]
    assert sorted(taken) == sorted([[], ids[:1], ids[1:]])


def test_a_verdict_that_comes_after_its_lease_was_taken_over_counts_once(memory, store):
    memory.ingest("用户在学陶艺")
    ids = queue(memory, "用户在学陶艺")
    assert work.claim(store, SCOPE, 50, 0, 5) == work.claim(store, SCOPE, 50, 600, 5) == ids
    assert [len(examine(store, SCOPE, ids).merges) for _ in range(2)] == [1, 0]
    assert (memory.stats().reviewed, memory.stats().skipped, len(memory.history(ids[0]))) == (1, 1, 2)


def test_a_row_forgotten_under_lease_stays_erased(memory, store):
    ids = queue(memory, "用户在学陶艺")
    work.claim(store, SCOPE, 50, 0, 5)
    memory.forget(ids[0])
    examine(store, SCOPE, ids)
    assert (work.claim(store, SCOPE, 50, 0, 5), memory.stats().rows.total) == ([], 0)


def test_a_row_that_keeps_failing_becomes_a_dead_letter_alone_and_can_be_retried(memory, store):
    poison, _ = queue(memory, "用户在学陶艺", "仓库周日盘点")
    while ids := work.claim(store, SCOPE, 50, 0, 3):
        if poison not in ids:
            examine(store, SCOPE, ids)
    stats = memory.stats()
    assert (stats.dropped, stats.failed, stats.reviewed, stats.pending) == (1, 4, 1, 0)
    assert memory.dead_letters() == [poison]
    assert memory.get(poison).status == "active"
    assert memory.history(poison)[-1].reason == "too_many_attempts"
    assert (memory.retry_dead_letters(), memory.review(), memory.dead_letters()) == (1, 1, [])


def test_a_sweep_announces_a_scope_once_a_lease_and_an_idle_one_never(memory, store):
    queue(memory, "用户在学陶艺")
    assert work.take_due(store, "due", 0) == work.take_due(store, "due", 600) == [SCOPE.digest]
    assert work.take_due(store, "due", 0) == []
    memory.review()
    assert not store.call("EXISTS", SCOPE["due"])


def test_a_sweep_does_not_put_a_scope_off_past_its_next_ttl(memory, store, client):
    id = memory.ingest("The door code is 4711.", ttl=600).id
    assert len(sweep_due(store, Settings(lease_seconds=9000, sweep_seconds=9000))) == 1
    assert client.zscore(SCOPE["due"], SCOPE.digest) == client.zscore(SCOPE["expiry"], id)


def test_a_night_begins_at_its_local_time_and_only_once(memory, store):
    memory.ingest("用户在学陶艺")
    settings = Settings(tidy_at="02:30", timezone="Asia/Shanghai")
    night = datetime(2030, 5, 1, 18, 30, tzinfo=UTC)

    def due(**offset):
        begin_night_if_due(store, settings, night + timedelta(**offset))
        scopes = work.take_due(store, "untidy", 0)
        tidy_for(store, settings, SCOPE, "run", 600)
        return len(scopes)

    assert [due(hours=-9), due(seconds=-1), due(), due(), due(hours=23), due(days=4)] == [0, 0, 1, 0, 0, 1]


def test_a_tidy_that_was_cut_short_resumes_and_a_second_changes_nothing(memory, store):
    texts = [chr(0x4E00 + n) * 2 for n in range(BATCH)]
    queue(memory, *texts, *texts)
    begin_night_if_due(store, Settings(), datetime(2030, 5, 1, tzinfo=UTC))
    begin_night_if_due(store, Settings(), datetime(2030, 5, 2, tzinfo=UTC))
    assert tidy_for(store, Settings(lease_seconds=0.0001), SCOPE, "run", 0)
    assert work.cursor(store, SCOPE).tidied == 1
    assert work.take_due(store, "untidy", 0) == [SCOPE.digest]
    assert not tidy_for(store, Settings(), SCOPE, "run", 600)
    assert memory.stats().rows.active == BATCH
    audit = memory.audit()
    store.call("HDEL", SCOPE["meta"], "tidied")
    tidy_for(store, Settings(), SCOPE, "run", 600)
    assert (memory.audit(), work.take_due(store, "untidy", 0)) == (audit, [])


def test_a_damaged_scope_costs_no_other_its_sweep(memory, client):
    for scope in ("damaged", "sound"):
        end_ttl(client, memory.ingest("The code is 4471.", scope, ttl=60).id, scope)
    client.set(scope_keys("damaged")["states"], "not a hash")
    assert len(sweep_due(memory._store, memory.settings)) == 2
    assert not client.exists(scope_keys("sound")["texts"])
