"""Whether workers and beat are running, and keeping up."""

import shlex
from collections.abc import Iterator
from contextlib import closing

from memdesk._api.doctor.finding import Finding, counted, duration, error, ok, warning
from memdesk_store import metrics, work
from memdesk_store.errors import MemdeskError
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE
from memdesk_workers.wake import Waker

# These limits are the same as in the alert rules in deploy/prometheus.
_OVERDUE_SECONDS = 600
_MISSED_NIGHT_SECONDS = 26 * 3600
_SILENT_SECONDS = 60
_SCOPES_NAMED = 3


def check_broker(store: Store, settings: Settings) -> Iterator[Finding]:
    try:
        with closing(Waker(store, settings)) as waker:
            waker.ping()
    except MemdeskError as problem:
        yield error("broker", str(problem), "Start the broker, or correct MEMDESK_BROKER_URL.")
    else:
        yield ok("broker", "It answers.")


def check_processes(store: Store, settings: Settings) -> Iterator[Finding]:
    ages = work.heartbeat_ages(store)
    for check, part, command, cost, allowed_age in (
        ("review worker", REVIEW_QUEUE, "worker --queue review", "Queued rows stay unreviewed.", 0),
        ("tidy worker", TIDY_QUEUE, "worker --queue tidy", "Nothing is embedded, extracted or tidied.", 0),
        ("beat", work.BEAT, "beat", "Overdue work is not swept.", 3 * settings.sweep_seconds),
    ):
        seen = f"Last seen {duration(ages[part])} ago." if part in ages else "Never seen."
        if part in ages and ages[part] <= max(_SILENT_SECONDS, allowed_age):
            yield ok(check, seen)
        else:
            yield warning(check, f"{seen} {cost}", f"Run `memdesk {command}`, or `memdesk up` for all parts.")


def check_backlog(store: Store) -> Iterator[Finding]:
    if store.gate_enabled():
        yield ok("gate", "On.")
    else:
        yield warning("gate", "Off: duplicates are active until review.", "Run `memdesk gate on`.")

    figures = metrics.metrics(store, spooled=0)
    waited = figures.oldest_pending_age or 0
    message = f"{counted(figures.pending, 'row')} pending" + (
        f", the oldest for {duration(waited)}." if figures.pending else "."
    )
    if waited > _OVERDUE_SECONDS:
        yield warning("backlog", message, "Run more review workers, or `memdesk review --scope SCOPE`.")
    else:
        yield ok("backlog", message)

    if dead := work.dead_letter_counts(store):
        worst = sorted(dead, key=lambda scope: -dead[scope])[:_SCOPES_NAMED]
        where = ", ".join(f"{dead[scope]:,} in {scope!r}" for scope in worst)
        option = f"--scope={shlex.quote(worst[0])}"
        yield warning(
            "dead letters",
            f"Review or extraction gave up on {counted(sum(dead.values()), 'row')} "
            f"in {counted(len(dead), 'scope')}: {where}. They are stored and active.",
            f"List them with `memdesk review --dead {option}`, find the cause in the workers' log, "
            f"then run `memdesk review --retry {option}`.",
        )
    else:
        yield ok("dead letters", "None.")

    if figures.last_tidy_at:
        since = store.now_ms() / 1000 - figures.last_tidy_at.timestamp()
        message = (
            f"The latest night began {duration(since)} ago, "
            f"with {counted(figures.untidy_scopes, 'scope')} still to tidy."
        )
        if since > _MISSED_NIGHT_SECONDS:
            yield warning("tidy", message, "Run beat and both workers. They catch up a missed night.")
        else:
            yield ok("tidy", message)
