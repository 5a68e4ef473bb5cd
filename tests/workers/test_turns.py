"""What one turn takes on: judge pairs, bytes and rows. A turn of 0 seconds does the least that it can."""

import time

import pytest

from memdesk import Memory, Settings
from memdesk_recall import index
from memdesk_store import rows, work
from memdesk_store.keys import scope_keys
from memdesk_workers import turn, verdict
from memdesk_workers.candidates import shortlists, subjects
from memdesk_workers.review import review
from memdesk_workers.tidy import tidy_for
from tests.support.checks import assert_sound, end_ttl
from tests.support.models import Topics

SCOPE = scope_keys("default")
FOODS = ("apples", "pears", "plums", "figs", "grapes", "melons", "lemons", "limes", "olives", "beans")
PAIRS = [f"The user really {verb} fresh {food}." for food in FOODS for verb in ("likes", "enjoys")]
MEGABYTE = 1_000_000


def large(number, size=MEGABYTE):
    return f"Shipping log {number} ".ljust(size, "x")


def take_turn(memory, job, seconds):
    """Returns whether more is waiting."""
    given = (memory._store, memory.settings, SCOPE)
    models = (memory._backend.vectors, memory._backend.judge)
    return (
        review(*given, seconds, *models)[1] if job == "review" else tidy_for(*given, "run", seconds, *models)
    )


@pytest.fixture
def opened(url):
    """Opens a memory that has these texts queued and indexed."""
    memories = []

    def opened(texts, **models):
        memories.append(memory := Memory(url, settings=Settings(commit_grace_ms=30_000), **models))
        memory.set_gate(False)
        ids = [memory.ingest(text).id for text in texts]
        memory.index(embed=False)
        return memory, ids

    yield opened
    for memory in memories:
        memory.close()


@pytest.fixture
def slow_judge(monkeypatch):
    """Each pair moves the turn's clock on by a minute."""

    def judge(pairs):
        judge.asked += pairs
        return [judge.answer] * len(pairs)

    judge.asked, judge.answer = [], "different"
    for module in ("turn", "examine"):
        monkeypatch.setattr(f"memdesk_workers.{module}.monotonic", lambda: 60 * len(judge.asked))
    return judge


@pytest.mark.parametrize("job", ["review", "tidy"])
def test_a_slow_judge_gets_few_pairs_a_turn_and_none_twice(opened, slow_judge, client, job):
    memory, _ = opened(PAIRS, judge=slow_judge)
    before = 0
    while take_turn(memory, job, 30):
        assert len(slow_judge.asked) - before <= 3
        assert not client.exists(SCOPE["leases"], SCOPE["attempts"])
        before = len(slow_judge.asked)
    assert len(FOODS) <= before == len(set(slow_judge.asked))
    stats = memory.stats()
    assert (stats.failed, stats.reviewed) == (0, len(PAIRS) if job == "review" else 0)
    assert_sound(memory)


def test_a_quick_judge_gets_many_pairs_at_once(opened):
    calls = []
    memory, _ = opened(PAIRS, judge=lambda pairs: calls.append(len(pairs)) or ["different"] * len(pairs))
    assert not take_turn(memory, "review", 10_000)
    assert calls[0] <= 3 < calls[1]


def test_review_leaves_a_group_that_a_slow_judge_would_take_long_over_to_the_tidy(opened, slow_judge):
    slow_judge.answer = "same"
    wordings = [f"The user {word} likes fresh figs." for word in ("really", "truly", "genuinely")]
    memory, _ = opened(wordings[:2], judge=slow_judge)
    memory.review()
    memory.ingest(wordings[2])
    while take_turn(memory, "review", 30):
        pass
    assert (memory.stats().rows.active, memory.stats().pending, memory.proposals()) == (2, 0, [])
    while take_turn(memory, "tidy", 30):
        pass
    assert memory.stats().rows.active == 1


def test_a_row_that_is_handed_back_keeps_its_failures_and_loses_no_attempt(opened, client):
    memory, [id] = opened(PAIRS[:1])
    work.claim(memory._store, SCOPE, turn.BATCH, 0, 2)
    for _ in range(3):
        assert work.claim(memory._store, SCOPE, turn.BATCH, 600, 2) == [id]
        work.hand_back(memory._store, SCOPE, [id])
    assert client.hget(SCOPE["attempts"], id) == b"1"


@pytest.mark.parametrize("job", ["review", "tidy", "index", "embed"])
def test_large_texts_are_read_a_few_at_a_time(opened, monkeypatch, job):
    memory, _ = opened([], embedder=Topics() if job == "embed" else None)
    for number in range(6):
        memory.ingest(large(number))
    read, sizes = rows.read, []

    def counted(*args, **options):
        found = read(*args, **options)
        sizes.append(sum(len(row.text) for row in found))
        return found

    monkeypatch.setattr(rows, "read", counted)
    getattr(memory, "index" if job == "embed" else job)()
    assert MEGABYTE <= max(sizes) <= 4 * MEGABYTE
    assert index.state(memory._store, SCOPE).rows == 6
    assert job != "review" or memory.stats().reviewed == 6
    assert job != "tidy" or work.cursor(memory._store, SCOPE).tidied == 6
    assert job != "embed" or memory._backend.vectors.state(memory._store, SCOPE).rows == 6


def test_large_candidates_crowd_out_neither_the_likeliest_nor_small_ones(opened):
    likeliest = "Mira keeps bees on the roof " + large(0, MEGABYTE - 100)
    memory, ids = opened([likeliest, "Tom rows.", *map(large, range(1, 6)), "Mira keeps bees on the roof."])
    [found] = shortlists(memory._store, SCOPE, list(subjects(memory._store, SCOPE, ids[-1:]).values()))
    assert [candidate.row.id for candidate in found] == [ids[0], ids[-2], ids[1]]


def test_a_large_row_is_searched_for_only_a_few_of_the_rows_within_it(opened, monkeypatch):
    facts = [f"User likes {food}." for food in FOODS]
    memory, _ = opened([*facts, " ".join([*facts, large(0, 900_000)])])
    compare, tested = verdict.compare, []
    monkeypatch.setattr(
        verdict, "compare", lambda new, others: tested.append(len(others)) or compare(new, others)
    )
    memory.review()
    assert tested[-1] == 2


@pytest.mark.parametrize("job", ["review", "tidy"])
def test_a_turn_erases_only_some_of_many_ended_ttls(memory, client, job):
    for receipt in memory.ingest_many({"text": f"Code {n}", "ttl": 600, "dedupe": False} for n in range(400)):
        end_ttl(client, receipt.id)
    assert take_turn(memory, job, 0)
    assert 0 < client.hlen(SCOPE["texts"]) < 400
    assert not take_turn(memory, job, 600)
    assert not client.exists(SCOPE["texts"])


def test_a_review_that_runs_out_of_time_while_it_embeds_settles_nothing_by_words_alone(opened):
    model = Topics(before=lambda: time.sleep(0.001))
    memory, _ = opened([chr(0x4E00 + n) * 2 for n in range(100)], embedder=model, judge=lambda _: [])
    assert take_turn(memory, "review", 0)
    assert (0 < len(model.seen) < 100, memory.stats().reviewed) == (True, 0)
    memory.review()
    assert (memory.stats().reviewed, memory.stats().failed) == (100, 0)


@pytest.mark.parametrize("embedder", [None, Topics()])
def test_a_row_that_comes_back_is_compared_with_later_rows(url, embedder):
    with Memory(url, settings=Settings(gate_budget_ms=5000), embedder=embedder) as memory:
        short = memory.ingest("User is allergic to nuts.")
        longer = memory.ingest("User lives in Porto. User is allergic to nuts.")
        later = memory.ingest("User is allergic to nuts. Tom has a red bicycle.")
        memory.review()
        memory.index()
        assert memory.get(short.id).survivor_id == longer.id
        memory.discard(longer.id)
        memory.review()
        assert memory.get(short.id).survivor_id == later.id
