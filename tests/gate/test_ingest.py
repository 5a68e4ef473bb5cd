import json
import random
from pathlib import Path

import pytest

from memdesk import ConflictError, Memory
from memdesk_gate.window import Windows
from memdesk_store.keys import scope_keys
from tests.support.checks import assert_sound, dump, end_ttl, texts

PAIRS = [json.loads(line) for line in (Path(__file__).parent / "cases/pairs.jsonl").read_text().splitlines()]
PORTO, BIKES, CHEMISTRY = "User lives in Porto.", "User owns two bicycles.", "User teaches chemistry."


def filler(count):
    return [f"{random.Random(n).getrandbits(80):x}" for n in range(count)]


def outcome(receipt):
    return receipt.status, receipt.decision, receipt.reason, receipt.queued


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (PORTO, PORTO, ("merged", "skip", "exact", False)),
        (PORTO, "user lives in Porto", ("merged", "skip", "normalized", False)),
        (f"{PORTO} {BIKES}", BIKES, ("merged", "merge", "contained", False)),
        (BIKES, f"{PORTO} {BIKES}", ("active", "modify", "contains", False)),
        (BIKES, "User owns ten bicycles.", ("active", "create", "uncertain", True)),
        (PORTO, "仓库周日盘点。", ("active", "create", "new", False)),
    ],
)
def test_each_kind_of_text_gets_its_decision(memory, old, new, expected):
    first, second = memory.ingest(old), memory.ingest(new)
    assert outcome(second) == expected
    assert not second.degraded
    assert second.survivor_id == (first.id if second.status == "merged" else second.id)
    assert memory.get(first.id).merged_into == (second.id if second.decision == "modify" else None)
    assert texts(memory, status=None) == [old, new]
    assert memory.stats().pending == second.queued


def test_pairs_merge_at_the_gate_or_stay_apart_as_labelled(memory):
    for number, pair in enumerate(PAIRS):
        scope = str(number)
        memory.ingest(pair["old"], scope), memory.ingest(pair["new"], scope)
        if pair["expect"] == "gate":
            survivor = pair["new"] if pair["kind"] == "sentence_new_longer" else pair["old"]
            assert texts(memory, scope) == [survivor], pair
        elif pair["expect"] == "keep":
            memory.review(scope), memory.tidy(scope)
            assert len(texts(memory, scope)) == 2, pair


def test_a_repeat_is_caught_however_long_ago_the_first_was(memory):
    first = memory.ingest(PORTO)
    memory.ingest_many(filler(500))
    assert {memory.ingest(PORTO).survivor_id for _ in range(40)} == {first.id}
    assert texts(memory).count(PORTO) == 1
    assert memory.get(first.id).merge_count == 40


def test_texts_without_latin_letters_stay_apart(memory):
    for text in ("用户在学陶艺", "仓库周日盘点", "🎻", "🚲"):
        memory.ingest(text)
    assert len(texts(memory)) == 4


@pytest.mark.parametrize(("between", "reason"), [(99, "contained"), (100, "new")])
def test_the_gate_compares_with_the_latest_hundred(memory, between, reason):
    memory.ingest(f"{PORTO} {BIKES}")
    memory.ingest_many(filler(between))
    assert memory.ingest(BIKES).reason == reason


def test_the_cache_is_refilled_when_a_row_leaves_it(memory):
    memory.ingest(f"{PORTO} {BIKES}")
    memory.forget(memory.ingest_many(filler(100))[50].id)
    assert memory.ingest(BIKES).reason == "contained"


def test_one_producer_sees_what_another_did(memory, url):
    with Memory(url, settings=memory.settings) as other:
        memory.ingest(CHEMISTRY)
        longer = other.ingest(f"{PORTO} {BIKES}")
        assert memory.ingest(BIKES).survivor_id == longer.id
        other.forget(longer.id)
        assert outcome(memory.ingest(PORTO)) == ("active", "create", "new", False)


def test_a_longer_text_absorbs_every_row_that_it_contains(memory):
    ids = [memory.ingest(text).id for text in (PORTO, BIKES, CHEMISTRY)]
    longer = memory.ingest(f"{PORTO} {BIKES}")
    assert memory.get(longer.id).merged_from == ids[:2]
    assert memory.stats().gate_absorbed == 2


def test_a_row_that_arrives_during_the_decision_queues_the_write(memory, url, monkeypatch):
    read = Windows.read

    def read_then_race(self, scope, deadline):
        window = read(self, scope, deadline)
        monkeypatch.undo()
        with Memory(url, settings=memory.settings) as other:
            other.ingest(f"{PORTO} {BIKES}")
        return window

    monkeypatch.setattr(Windows, "read", read_then_race)
    receipt = memory.ingest(BIKES)
    assert (receipt.status, receipt.queued) == ("active", True)
    memory.review()
    assert texts(memory) == [f"{PORTO} {BIKES}"]


def test_an_event_that_repeats_is_never_merged(memory):
    memory.ingest(PORTO, dedupe=False), memory.ingest(PORTO, dedupe=False)
    memory.ingest(PORTO), memory.ingest(f"{PORTO} {BIKES}")
    memory.review(), memory.tidy()
    assert texts(memory) == [PORTO, PORTO, f"{PORTO} {BIKES}"]


def test_duplicates_written_with_the_gate_off_are_merged_by_review(memory):
    memory.set_gate(False)
    receipts = memory.ingest_many([PORTO, PORTO, PORTO.lower()])
    assert {outcome(receipt) for receipt in receipts} == {("active", "create", "gate:disabled", True)}
    assert [merge.reason for merge in memory.tidy(dry_run=True).merges] == ["exact", "normalized"]
    assert memory.review() == 3
    stats = memory.stats()
    assert (stats.gate_checked, stats.reviewed, stats.skipped, stats.created) == (0, 3, 2, 1)
    assert texts(memory) == [PORTO]


def test_a_long_text_gets_the_exact_check_and_a_review(memory):
    text = "A long report line. " * 50_000
    first = memory.ingest(text)
    assert (*outcome(first), first.degraded) == ("active", "create", "uncertain", True, False)
    assert memory.ingest(text).reason == "exact"
    memory.ingest(text + "\n")
    memory.review()
    assert texts(memory) == [text]


def test_a_replay_changes_nothing_and_other_content_is_a_conflict(memory, client):
    first = memory.ingest(PORTO, id="a", metadata={"x": 1, "y": 2})
    before = dump(client)
    assert memory.ingest(PORTO, id="a", metadata={"y": 2, "x": 1}) == first
    for other in ({"text": BIKES}, {"text": PORTO}, {"text": PORTO, "tags": ["t"]}):
        with pytest.raises(ConflictError, match="other content"):
            memory.ingest(id="a", **other)
    assert dump(client) == before


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_has_the_outcome_of_single_calls(memory, seed):
    rng = random.Random(seed)
    facts = [
        f"User {verb} {thing}." for verb in ("likes", "sells") for thing in ("tea", "jazz", "maps", "kites")
    ]
    records = []
    for number, noise in enumerate(filler(400)):
        text = rng.choice([noise, noise, " ".join(rng.sample(facts, rng.choice([1, 1, 2, 3])))])
        record = {"text": text, "id": str(number), "dedupe": rng.random() > 0.05}
        if number % 70 == 69:
            records.append({"text": f"Note {noise}", "id": f"old{number}"})
            record["replaces"] = f"old{number}"
        records.append(rng.choice(records) if records and rng.random() < 0.05 else record)

    assert memory.ingest_many(records, "batch") == [
        memory.ingest(**record, scope="single") for record in records
    ]
    shapes = [
        [(r.id, r.status, r.merged_into) for r in memory.rows(scope, None)] for scope in ("batch", "single")
    ]
    assert shapes[0] == shapes[1]
    assert_sound(memory, "batch")


def test_a_batch_stops_at_a_refused_item_unless_asked_to_go_on(memory):
    items = [{"text": PORTO, "id": "a"}, {"text": BIKES, "id": "a"}, CHEMISTRY]
    with pytest.raises(ConflictError, match="Item 1"):
        memory.ingest_many(items)
    assert texts(memory) == [PORTO]
    assert isinstance(memory.try_ingest_many(items)[1], ConflictError)
    assert texts(memory) == [PORTO, CHEMISTRY]


def test_a_lost_cache_costs_no_write(memory, client):
    memory.ingest(PORTO)
    client.delete(scope_keys("default")["recent"])
    assert memory.ingest(PORTO).reason == "exact"


@pytest.mark.parametrize("change", ["write", "forget", "revert", "wipe", "expire"])
def test_a_lone_producer_notices_any_change_made_behind_its_back(memory, url, client, change):
    memory.ingest(CHEMISTRY, id="short")
    memory.ingest(f"{CHEMISTRY} {BIKES}", id="long", ttl=60)
    for text in filler(4):
        memory.ingest(text)
    with Memory(url, settings=memory.settings) as other:
        new, reason = {
            "write": lambda: (other.ingest(f"{PORTO} User is left-handed.") and PORTO, "contained"),
            "forget": lambda: (other.forget("long") and BIKES, "new"),
            "revert": lambda: (other.revert("short") and f"{CHEMISTRY} {PORTO}", "contains"),
            "wipe": lambda: (other.forget_scope("default") and BIKES, "new"),
            "expire": lambda: (end_ttl(client, "long") or BIKES, "new"),
        }[change]()
    receipt = memory.ingest(new)
    assert (receipt.reason, receipt.queued) == (reason, False)
