"""Prometheus's metrics, and the calls of `Memory` behind the console's lists and charts."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from memdesk import InvalidInputError
from memdesk_store.keys import scope_keys

FACT = "Mara keeps bees."


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(each.name, *each.labels.items()): each.value for family in families for each in family.samples}


def test_the_gate_and_review_are_counted_apart(http, memory):
    memory.ingest(FACT, "one"), memory.ingest(FACT, "one")
    memory.set_gate(False)
    memory.ingest_many([FACT, f"{FACT} She sells the honey."], "two")
    waiting = samples(http)
    assert waiting["memdesk_review_pending",] == 2
    memory.review("two")
    desk = memory.desk("s", budget=500)
    for n in range(6):
        desk.put(f"Hive {n} is full. " * 20)

    found = samples(http)
    assert found["memdesk_gate_absorbed_total",] == waiting["memdesk_gate_absorbed_total",] == 1
    assert found["memdesk_review_merged_total",] + found["memdesk_review_modified_total",] == 1
    assert found["memdesk_review_pending",] == 0
    assert found["memdesk_desk_evictions_total",] == desk.stats().evicted_count > 0
    buckets = [value for (name, *_), value in found.items() if name.endswith("latency_seconds_bucket")]
    assert buckets == sorted(buckets)
    assert buckets[-1] == found["memdesk_gate_latency_seconds_count",] == 2


def test_no_series_comes_from_a_scope_or_a_text(http, memory):
    before = set(samples(http))
    for n in range(20):
        memory.ingest(FACT, f"secret-{n}", tags=["secret"], id=f"secret-{n}")
    assert set(samples(http)) == before
    assert {label for _, *labels in before for label, _ in labels} == {"le"}
    assert not {"secret", "Mara"} & set(http.get("/metrics").text.replace("-", " ").split())


def test_every_metric_is_documented(http):
    manual = (Path(__file__).parents[2] / "docs/reference/metrics.md").read_text()
    names = [line.split()[2] for line in http.get("/metrics").text.splitlines() if line.startswith("# TYPE")]
    assert [name for name in names if f"`{name.removeprefix('memdesk_')}`" not in manual] == []


def test_the_stores_counters_never_fall_when_a_scope_is_erased(memory):
    memory.ingest_many([FACT, FACT], "one")
    memory.set_gate(False)
    memory.ingest("Omar keeps goats.", "one")
    before = memory.metrics()
    assert (before.pending, before.worker_running) == (1, False)
    assert before.oldest_pending_age is not None
    memory.forget_scope("one")
    after = memory.metrics()
    assert (after.counters, after.pending, after.oldest_pending_age) == (before.counters, 0, None)


def test_the_timeline_puts_each_write_in_its_interval(memory, client):
    memory.ingest_many([FACT, FACT, FACT])
    # Redis's clock cannot be set, so what was noted is moved three hours back.
    keys = scope_keys("default")
    for mark in client.zrange(keys["timeline"], 0, -1):
        client.zincrby(keys["timeline"], -180, mark)
    client.hincrby(keys["meta"], "minute", -180)
    memory.ingest("Omar keeps goats.")

    timeline = memory.timeline(minutes=60, intervals=6)
    assert {later.start - earlier.start for earlier, later in pairwise(timeline)} == {timedelta(hours=1)}
    for name, early, late in [("gate_checked", 3, 1), ("gate_absorbed", 2, 0)]:
        counts = [interval.counters[name] for interval in timeline]
        assert (sum(counts[:4]), sum(counts[4:])) == (early, late)
    assert not any(any(interval.counters.values()) for interval in memory.timeline("other"))
    with pytest.raises(InvalidInputError):
        memory.timeline(minutes=1440, intervals=32)


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_cursor_survives_the_erasing_of_its_row(memory, newest_first):
    ids = [memory.ingest(FACT, dedupe=False).id for _ in range(5)][:: -1 if newest_first else 1]
    first = memory.page(limit=2, newest_first=newest_first)
    memory.discard(first.items[-1].id)
    rest = memory.page(limit=3, cursor=first.next_cursor, newest_first=newest_first)
    assert [row.id for row in first.items + rest.items] == ids
    assert rest.next_cursor is None


def test_activity_takes_only_starts_that_it_can_answer_for(http, memory):
    now = datetime.now(UTC)
    memory.ingest(FACT)
    found = memory.activity(starts=[now - timedelta(days=31), now - timedelta(minutes=1)])
    assert ([each.counters["writes"] for each in found.intervals], found.counted_from) == ([0, 1], None)
    for starts in (
        [],
        [now, now - timedelta(hours=1)],
        [now - timedelta(days=33)],
        ["2026-05-08"],
        [now] * 1001,
    ):
        with pytest.raises(InvalidInputError, match="starts"):
            memory.activity(starts=starts)
    assert http.get("/v1/activity").status_code == 422


def test_a_scope_that_has_counted_nothing_in_full_yet_gives_no_figures(memory, client):
    memory.ingest_many([FACT, FACT])
    client.hdel(scope_keys("default")["meta"], "first_minute")
    found = memory.activity(starts=[datetime.now(UTC) - timedelta(hours=1)])
    assert found.counted_from > memory.audit()[-1].at
    assert not any(found.intervals[0].counters.values())


def test_matches_are_given_in_code_points_for_a_bounded_amount_of_text(http):
    def ask(*texts, query="bee"):
        return http.post("/v1/matches", json={"query": query, "texts": texts})

    assert ask("🐝 bees", "goats").json() == [[[2, 6]], []]
    assert ask("b" * 250_000).status_code == ask("bee", query=" ").status_code == 422
