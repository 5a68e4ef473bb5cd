"""Checks that the extractor can be used, and that it is working through the waiting messages."""

import shlex
from collections.abc import Iterator
from datetime import UTC, datetime

from memdesk._api.doctor.calls import check_call
from memdesk._api.doctor.finding import Finding, counted, duration, error, ok, warning
from memdesk_recall import endpoint
from memdesk_store import audit, keys, metrics
from memdesk_store.errors import ConfigurationError
from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Row
from memdesk_store.records import DEFAULT_IMPORTANCE
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.extraction.choosing import choose
from memdesk_workers.extraction.facts import writes_of
from memdesk_workers.extraction.interface import Batch

_OVERDUE_SECONDS = 600
_PROGRESS_MINUTES = 10
# Only the scopes that have been due for longest are looked into.
_SCOPES_READ = 100


def check_extractor(settings: Settings) -> Finding:
    if not settings.extracts:
        return ok(
            "extractor", "None. Messages are found as they were said, and no facts are drawn from them."
        )
    return setup_fault(settings) or check_call("extractor", settings.extractor or "", settings, _extract)


def setup_fault(settings: Settings) -> Finding | None:
    """Find a fault in the extractor's settings that would make every call fail, if there is one.

    The extractor is not called, because an outage of its model must not stop a worker.
    """
    name = settings.extractor or ""
    remedy = "Correct MEMDESK_EXTRACTOR, or install its module or put that on PYTHONPATH."
    try:
        if name.startswith(endpoint.PREFIX):
            endpoint.client(settings).close()
    except ConfigurationError as problem:
        return error("extractor", f"{name} cannot be called.", str(problem))
    try:
        choose(settings)
    except ConfigurationError as problem:
        return error("extractor", str(problem), remedy)
    except Exception as problem:  # noqa: BLE001 - a user's module may raise anything when it is imported
        return error("extractor", f"Importing {name} raised {type(problem).__name__}.", remedy)
    return None


def _extract(settings: Settings) -> None:
    """Call the extractor on a made-up message. The facts that it returns are not stored."""
    now = datetime.now(UTC)
    message = Row(
        id="doctor",
        scope="doctor",
        text="I keep two beehives.",
        kind="message",
        role="user",
        speaker="user",
        status="active",
        survivor_id="doctor",
        merged_into=None,
        merged_from=[],
        merge_count=0,
        merge_reason=None,
        superseded_by=None,
        tags=[],
        importance=DEFAULT_IMPORTANCE,
        metadata={},
        dedupe=False,
        created_at=now,
        last_seen_at=now,
        expires_at=None,
    )
    batch = Batch([message], [], [])
    if extractor := choose(settings):
        writes_of(extractor.read(batch).facts, batch, settings.timezone)


def check_extraction(store: Store, settings: Settings) -> Iterator[Finding]:
    found = store.pipeline(
        [("ZRANGE", key, 0, -1, "WITHSCORES") for key in keys.shard_keys("extraction_due")]
    )
    due = sorted((float(time), digest) for flat in found for digest, time in audit.pairs(flat).items())
    scopes = [ScopeKeys(digest) for _, digest in due]
    count = sum(store.pipeline([("ZCARD", scope["unextracted"]) for scope in scopes]))
    waiting = f"{counted(count, 'message')} waiting"
    failures = store.pipeline([("HGET", scope["meta"], "extraction_failures") for scope in scopes])
    if failing := [(int(times), scope) for times, scope in zip(failures, scopes, strict=True) if times]:
        times, scope = max(failing, key=lambda pair: pair[0])
        name = _name(store, scope)
        yield warning(
            "extraction",
            f"{waiting}. The extractor failed at its latest {counted(times, 'call')} in {name!r}.",
            f"Find the cause in the tidy worker's log, or run `memdesk extract --scope={shlex.quote(name)}`.",
        )
        return
    # With no extractor every message waits, and that is no fault.
    for scope in scopes[: _SCOPES_READ if settings.extracts else 0]:
        if (waited := _longest_wait(store, scope)) > _OVERDUE_SECONDS and not _progressing(store, scope):
            name = _name(store, scope)
            yield warning(
                "extraction",
                f"{waiting}. In {name!r} one has waited for {duration(waited)}, and none was read lately.",
                "Run beat and both workers with MEMDESK_EXTRACTOR set, "
                f"or run `memdesk extract --scope={shlex.quote(name)}`.",
            )
            return
    yield ok("extraction", f"{waiting}." if settings.extracts else f"{waiting}, should an extractor be set.")


def _name(store: Store, scope: ScopeKeys) -> str:
    return str(store.call("HGET", scope["scopes"], scope.digest) or "")


def _longest_wait(store: Store, scope: ScopeKeys) -> float:
    """How many seconds the scope's first unextracted message has waited.

    A message may be dated long before it arrived, so the time is taken from its first audit entry.
    """
    for id in store.call("ZRANGE", scope["unextracted"], 0, 0):
        for entry in audit.history(store, scope, id)[:1]:
            return store.now_ms() / 1000 - entry.at.timestamp()
    return 0


def _progressing(store: Store, scope: ScopeKeys) -> bool:
    lately = metrics.timeline(store, scope, 1, _PROGRESS_MINUTES)
    return any(interval.counters["messages_extracted"] for interval in lately)
