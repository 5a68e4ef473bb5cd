"""Figures for the whole store, and a scope's counters over time. No idle scope is visited."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from memdesk_store import keys
from memdesk_store.audit import pairs
from memdesk_store.errors import InvalidInputError
from memdesk_store.keys import ScopeKeys
from memdesk_store.limits import LATENCY_BOUNDS_MS
from memdesk_store.models import Activity, Interval, Metrics, from_micros
from memdesk_store.store import Store

COUNTERS = (
    *("writes", "writes_absorbed", "writes_unchecked", "review_absorbed"),
    *("gate_checked", "gate_absorbed", "gate_failed", "replayed"),
    *("reviewed", "skipped", "merged", "modified", "created", "dropped", "failed", "tidy_merged"),
    *("messages_added", "messages_extracted", "messages_dropped", "facts_extracted"),
    *("extractor_calls", "extractor_failed", "extractor_input_tokens", "extractor_output_tokens"),
)
# How long a scope's timeline is kept. It must match lua/lib/audit.lua.
_KEPT_MINUTES = 32 * 24 * 60


def metrics(store: Store, spooled: int) -> Metrics:
    totals: Counter[str] = Counter()
    for flat in store.pipeline([("HGETALL", key) for key in keys.shard_keys("totals")]):
        totals.update({name: int(value) for name, value in pairs(flat).items()})
    due, troubled = (
        [
            ScopeKeys(digest)
            for found in store.pipeline([("ZRANGE", key, 0, -1) for key in keys.shard_keys(index)])
            for digest in found
        ]
        for index in ("due", "troubled")
    )
    oldest = store.pipeline([("ZRANGE", scope["pending"], 0, 0, "WITHSCORES") for scope in due])
    since = min((float(first[1]) for first in oldest if first), default=None)
    night, workers = store.call("HGET", keys.CONTROL, "night"), store.call("EXISTS", keys.WORKERS)
    buckets = accumulate(totals[f"latency:{bound}"] for bound in (*LATENCY_BOUNDS_MS, "inf"))
    return Metrics(
        counters={name: totals[name] for name in COUNTERS},
        evictions=totals["evictions"],
        gate_latency_buckets=dict(
            zip((*(f"{bound / 1000:g}" for bound in LATENCY_BOUNDS_MS), "+Inf"), buckets, strict=True)
        ),
        gate_latency_sum=totals["latency_micros"] / 1e6,
        pending=sum(store.pipeline([("ZCARD", scope["pending"]) for scope in due])),
        oldest_pending_age=None if since is None else max(0, store.now_ms() - since) / 1000,
        dead_letters=sum(store.pipeline([("ZCARD", scope["dead"]) for scope in troubled])),
        spooled=spooled,
        worker_running=bool(workers),
        last_tidy_at=from_micros(int(float(night) * 1e6)) if night else None,
        untidy_scopes=sum(store.pipeline([("ZCARD", key) for key in keys.shard_keys("untidy")])),
        unextracted=totals["unextracted"],
    )


def timeline(store: Store, scope: ScopeKeys, minutes: int, intervals: int) -> list[Interval]:
    last = store.now_ms() // 60_000 // minutes
    return _intervals(store, scope, [(last - back) * minutes for back in reversed(range(intervals))])


def activity(store: Store, scope: ScopeKeys, starts: Sequence[int]) -> Activity:
    """The intervals that begin at `starts`, which are in minutes since the epoch."""
    if starts[0] <= store.now_ms() // 60_000 - _KEPT_MINUTES:
        raise InvalidInputError("starts: must be within the last 32 days")
    (first, night_ended), latest = store.pipeline(
        [
            ("HMGET", scope["meta"], "first_minute", "night_ended"),
            ("XREVRANGE", scope["audit"], "+", "-", "COUNT", 1),
        ]
    )
    if first is None:  # The scope has no timeline yet, so counting begins after its latest audit entry.
        first = int(latest[0][0].partition("-")[0]) // 60_000 + 1 if latest else 0
    return Activity(
        intervals=_intervals(store, scope, starts, int(first)),
        counted_from=from_micros(int(first) * 60_000_000) if int(first) else None,
        tidied_at=from_micros(int(night_ended) * 1000) if night_ended else None,
    )


def _intervals(store: Store, scope: ScopeKeys, starts: Sequence[int], first: int = 0) -> list[Interval]:
    """The counters are saved at each minute's first count, so an interval's are a difference of two."""
    *noted, meta = store.pipeline(
        [
            *(
                ("ZRANGEBYSCORE", scope["timeline"], max(start, first), "+inf", "LIMIT", 0, 1)
                for start in starts
            ),
            ("HGETALL", scope["meta"]),
        ]
    )
    now = pairs(meta)
    marks = [*(pairs(json.loads(found[0])) if found else now for found in noted), now]
    return [
        Interval(
            start=from_micros(start * 60_000_000),
            counters={name: int(after.get(name, 0)) - int(before.get(name, 0)) for name in COUNTERS},
        )
        for start, (before, after) in zip(starts, pairwise(marks), strict=True)
    ]
