"""The tidy gets past a row that kills or fails the judge, and blames no row for a judge that is down."""

import pytest

from memdesk import Memory, Settings
from memdesk_store.keys import scope_keys
from memdesk_workers.tidy import tidy_for
from tests.support.checks import assert_sound, dump

SCOPE = scope_keys("default")
TEXTS = [
    f"{name} really {verb} fresh {food}."
    for name, food in (("Ana", "figs"), ("Bob", "poison"), ("Kim", "plums"))
    for verb in ("likes", "enjoys")
]


class Death(BaseException):
    """Nothing in memdesk catches it, so the store is left as by a process that is killed."""


class Judge:
    name = "frail"

    def __init__(self, error, on="poison"):
        self.error, self.on, self.failures = error, on, 0

    def compare(self, pairs):
        if self.error and any(self.on in first and self.on in second for first, second in pairs):
            self.failures += 1
            raise self.error
        return ["same"] * len(pairs)


def opened(url, judge):
    return Memory(url, settings=Settings(gate_budget_ms=5000, max_attempts=3), judge=judge)


def tidy_until_done(url, judge, seconds):
    """Each try has a memory of its own, as a new process would. Returns whether one got to the end."""
    for _ in range(30):
        with opened(url, judge) as memory:
            try:
                if seconds is None:
                    return bool(memory.tidy())
                if not tidy_for(
                    memory._store, memory.settings, SCOPE, "run", seconds, None, memory._backend.judge
                ):
                    return True
            except Death:
                pass
    return False


@pytest.mark.parametrize("seconds", [None, 0, 600], ids=["in place", "short turns", "long turns"])
@pytest.mark.parametrize("error", [Death, RuntimeError])
def test_the_tidy_sets_aside_only_the_row_that_the_judge_cannot_take(url, memory, error, seconds):
    ids = [receipt.id for receipt in memory.ingest_many(TEXTS)]
    judge = Judge(error)
    assert tidy_until_done(url, judge, seconds)
    assert (memory.dead_letters(), memory.stats().dropped, judge.failures) == ([ids[3]], 1, 3)
    assert [row.id for row in memory.rows()] == [ids[0], ids[2], ids[3], ids[4]]
    entry = memory.history(ids[3])[-1]
    assert (entry.action, entry.decision, entry.reason) == ("memory.tidy", "drop", "too_many_attempts")
    assert_sound(memory)
    with opened(url, judge) as later:
        assert later.tidy().checked == 0
        judge.error = None
        assert later.retry_dead_letters() == 1
        later.review()
        assert (later.get(ids[3]).survivor_id, later.dead_letters()) == (ids[2], [])


@pytest.mark.parametrize("error", [Death, RuntimeError])
def test_a_judge_that_fails_on_every_pair_sets_no_row_aside(url, memory, error):
    memory.ingest_many(TEXTS)
    for _ in range(5):
        assert tidy_until_done(url, Judge(error, on=""), None) == (error is RuntimeError)
    assert memory.dead_letters() == []
    assert tidy_until_done(url, Judge(None), None)
    assert memory.stats().rows.active == 3


def test_a_judge_that_fails_once_sets_no_row_aside(url):
    faults = [RuntimeError()]

    def judge(pairs):
        if faults:
            raise faults.pop()
        return ["same"] * len(pairs)

    with opened(url, judge) as memory:
        memory.ingest_many(TEXTS)
        report = memory.tidy()
        assert (len(report.merges), report.checked, report.note, memory.dead_letters()) == (3, 6, None, [])


def test_a_dry_run_notes_no_failure(url, memory, client):
    memory.ingest_many(TEXTS)
    memory.index()
    before = dump(client)
    with opened(url, Judge(RuntimeError)) as failing:
        failing.tidy(dry_run=True)
    with opened(url, Judge(Death)) as dying, pytest.raises(Death):
        dying.tidy(dry_run=True)
    assert dump(client) == before
