"""Health, readiness and Prometheus metrics. No label holds a scope, an id or a text."""

from collections.abc import Iterator

from anyio import fail_after
from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from memdesk import MemdeskError, Memory, StoreError
from memdesk._api.threads import READINESS
from memdesk._frontends.http.access import READS_ALL, Mem
from memdesk._frontends.http.errors import ErrorBody, failure

router = APIRouter(tags=["monitoring"])

_COUNTERS = {
    "writes": ("writes", "Writes that were stored, messages included."),
    "writes_absorbed": ("writes_absorbed", "Writes that were merged as they arrived."),
    "writes_unchecked": ("writes_unchecked", "Writes that were not put to the gate."),
    "gate_checked": ("gate_checked", "Writes that the gate was asked to judge."),
    "gate_absorbed": ("gate_absorbed", "Rows that the gate merged."),
    "gate_failed": ("gate_failed", "Writes for which the gate failed open."),
    "replayed": ("spool_replayed", "Writes replayed from a spool."),
    "reviewed": ("review_reviewed", "Rows that review settled."),
    "skipped": ("review_skipped", "Rows that review found equal to another."),
    "merged": ("review_merged", "Rows that review merged into another."),
    "modified": ("review_modified", "Rows into which review merged another."),
    "created": ("review_created", "Rows that review kept."),
    "review_absorbed": ("review_absorbed", "Rows that review merged, in any way."),
    "dropped": ("review_dropped", "Rows that review gave up on."),
    "failed": ("review_failed", "Reviews whose lease ran out."),
    "tidy_merged": ("tidy_merged", "Rows that a tidy merged."),
    "messages_added": ("messages_added", "Messages that were stored."),
    "messages_extracted": ("messages_extracted", "Messages that the extractor has read."),
    "messages_dropped": ("messages_dropped", "Messages that extraction gave up on."),
    "facts_extracted": ("facts_extracted", "Facts that were drawn from messages."),
    "extractor_calls": ("extractor_calls", "Calls to the extractor."),
    "extractor_failed": ("extractor_failed", "Calls to the extractor that failed."),
    "extractor_input_tokens": ("extractor_input_tokens", "Input tokens that its endpoint reported."),
    "extractor_output_tokens": ("extractor_output_tokens", "Output tokens that its endpoint reported."),
}


class _Figures(Collector):
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def collect(self) -> Iterator[Metric]:
        # The spool matters most while Redis is down, so the scrape must succeed without Redis.
        yield GaugeMetricFamily(
            "memdesk_spool_depth", "Writes in this machine's spool.", self._memory.spooled()
        )
        try:
            figures = self._memory.metrics()
        except StoreError:
            figures = None
        yield GaugeMetricFamily("memdesk_store_up", "Whether Redis answers.", figures is not None)
        if figures is None:
            return
        for counter, (name, meaning) in _COUNTERS.items():
            yield CounterMetricFamily(f"memdesk_{name}", meaning, figures.counters[counter])
        yield CounterMetricFamily("memdesk_desk_evictions", "Items evicted from desks.", figures.evictions)
        yield HistogramMetricFamily(
            "memdesk_gate_latency_seconds",
            "Time from a single write's arrival to the gate's decision.",
            list(figures.gate_latency_buckets.items()),
            figures.gate_latency_sum,
        )
        last_tidy = figures.last_tidy_at.timestamp() if figures.last_tidy_at else 0
        for name, meaning, value in (
            ("review_pending", "Rows awaiting review.", figures.pending),
            (
                "review_oldest_pending_seconds",
                "The longest wait among them.",
                figures.oldest_pending_age or 0,
            ),
            (
                "review_dead_letters",
                "Rows that review or extraction gave up on, until they are retried.",
                figures.dead_letters,
            ),
            ("unextracted", "Messages that no extractor has read yet.", figures.unextracted),
            ("worker_up", "Whether a worker was seen in the last minute.", figures.worker_running),
            (
                "tidy_last_night_timestamp_seconds",
                "The scheduled time of the latest nightly tidy.",
                last_tidy,
            ),
            ("tidy_waiting_scopes", "Scopes that it has yet to finish.", figures.untidy_scopes),
        ):
            yield GaugeMetricFamily(f"memdesk_{name}", meaning, value)


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz", response_model=dict[str, str], responses={503: {"model": ErrorBody}})
async def readiness(memory: Mem) -> dict[str, str] | Response:
    """Redis answers."""
    try:
        with fail_after(memory.settings.timeout_seconds):  # It covers the wait for a thread too.
            await READINESS.run(memory.ping)
    except (MemdeskError, TimeoutError):
        return failure(503, "The store does not answer.")  # No token is needed, so the address is hidden.
    return {"status": "ok"}


@router.get("/metrics", dependencies=READS_ALL, include_in_schema=False)
def prometheus(memory: Mem) -> Response:
    registry = CollectorRegistry()
    registry.register(_Figures(memory))
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4; charset=utf-8")
