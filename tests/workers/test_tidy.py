"""No row gets past the judge for good, and no slow judge outlives its lease."""

import pytest

from memdesk import Memory, Settings
from memdesk_store import work
from memdesk_store.keys import scope_keys
from memdesk_workers.tidy import tidy_for
from memdesk_workers.turn import BATCH
from tests.support.waiting import eventually

SCOPE = scope_keys("default")
PAIR = ["Nadia reviews all database migrations.", "All database migrations are reviewed by Nadia."]
FILLER = [chr(0x5E00 + n) * 2 for n in range(2 * BATCH)]


class Judge:
    name = "agreeable"

    def __init__(self, answer=None, before=lambda: None):
        self.answer, self.before, self.calls = answer, before, 0

    def compare(self, pairs):
        self.calls += 1
        self.before()
        if isinstance(self.answer, Exception):
            raise self.answer
        return ["same"] * len(pairs) if self.answer is None else self.answer


def test_rows_tidied_before_there_was_a_judge_are_judged_once_there_is(memory, url):
    memory.ingest_many(PAIR)
    assert (memory.tidy().merges, memory.tidy().checked, len(memory.proposals())) == ([], 0, 1)
    with Memory(url, judge=Judge()) as later:
        assert (len(later.tidy().merges), later.tidy().checked, later.proposals()) == (1, 0, [])


@pytest.mark.parametrize("fault", [RuntimeError(PAIR), [], ["yes"], [("same", float("nan"))], [True], 7])
def test_a_failing_judge_merges_nothing_and_its_rows_are_judged_later(url, caplog, fault):
    with Memory(url, judge=(judge := Judge(fault))) as memory:
        memory.ingest_many([*PAIR, *FILLER])
        memory.review()
        report = memory.tidy()
        assert (report.checked, report.merges, memory.stats().pending) == (len(FILLER) + 2, [], 0)
        assert len(caplog.records) == 1
        assert "Nadia" not in caplog.text + report.note
        judge.answer = None
        report = memory.tidy()
        assert (len(report.merges), report.note, memory.tidy().checked) == (1, None, 0)


def test_a_workers_tidy_comes_to_an_end_while_the_judge_is_down(url):
    with Memory(url, judge=(judge := Judge(RuntimeError()))) as memory:
        memory.ingest_many([*PAIR, *FILLER])
        memory.index()
        turns = 0
        while tidy_for(memory._store, memory.settings, SCOPE, "run", 0, None, memory._backend.judge):
            turns += 1
        # A turn for each row and one for the failure. The second call is the control pair.
        assert (turns, judge.calls, memory.dead_letters()) == (len(FILLER) + 3, 2, [])


def test_rows_that_the_embedder_missed_are_taken_again(url):
    broken = [True]

    def embedder(texts):
        if broken:
            raise RuntimeError
        return [[1.0, 0.0]] * len(texts)

    with Memory(url, embedder=embedder, judge=Judge()) as memory:
        memory.ingest_many(["User commutes by bicycle.", "Pedalling brings them there."])
        assert "embedder" in memory.tidy().note
        broken.clear()
        assert [memory.tidy().checked for _ in range(2)] == [2, 0]


@pytest.mark.model
def test_a_folder_that_holds_no_model_is_a_failing_judge(url, tmp_path):
    with Memory(url, settings=Settings(judge=str(tmp_path))) as memory:
        memory.ingest_many(PAIR)
        report = memory.tidy()
        assert (report.merges, report.model, str(tmp_path) in report.note) == ([], None, True)


@pytest.mark.parametrize("job", ["review", "tidy"])
def test_a_lease_is_renewed_while_the_judge_thinks(url, client, job):
    key, renewed = SCOPE["leases" if job == "review" else "untidy"], []

    def think():
        first = client.zrange(key, 0, 0, withscores=True)
        eventually(lambda: client.zrange(key, 0, 0, withscores=True) != first)
        renewed.append(client.zrange(key, 0, 0, withscores=True)[0][1] > first[0][1])

    with Memory(url, settings=Settings(lease_seconds=0.1), judge=Judge(before=think)) as memory:
        memory.ingest_many(PAIR)
        work.begin_night(memory._store, 0, mark_scopes=True)
        getattr(memory, job)()
        assert (renewed, memory.stats().rows.active, client.exists(key)) == ([True], 1, 0)
