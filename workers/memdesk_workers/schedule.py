"""What is due: the nightly tidy, and scopes with overdue work."""

import logging
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from memdesk_store import retention, upkeep, work
from memdesk_store.errors import StoreError, StoreUnavailableError
from memdesk_store.keys import ScopeKeys
from memdesk_store.settings import Settings
from memdesk_store.store import Store

logger = logging.getLogger("memdesk.workers")

# A sweep erases for about this long in one scope, and in all scopes together. Review erases the rest.
_SCOPE_SECONDS, _SWEEP_SECONDS = 0.05, 1


def sweep_due(store: Store, settings: Settings) -> list[ScopeKeys]:
    """Return the scopes to wake.

    Their expired rows are erased here, so that expiry never waits for a judge.
    """
    work.leave_heartbeats(store, [work.SWEEP])
    put_off = min(settings.lease_seconds, 3 * settings.sweep_seconds)
    scopes = [ScopeKeys(digest) for digest in work.take_due(store, "due", put_off)]
    for scope in scopes:
        try:
            upkeep.catch_up(store, scope, seconds=min(_SCOPE_SECONDS, _SWEEP_SECONDS / len(scopes)))
            work.keep_due_for_expiry(store, scope)
        except StoreUnavailableError:
            raise
        except StoreError as error:  # A damaged scope must not cost the others their sweep.
            logger.warning("The scope %s was not swept: %s", scope.digest, error)
    return scopes


def latest_night(now: datetime, at: time, zone: ZoneInfo) -> datetime:
    """The tidy's last scheduled time up to `now`. Each local day has one, even when the clocks change."""
    today = now.astimezone(zone).date()
    nights = (datetime.combine(today - timedelta(days=back), at, zone) for back in range(3))
    return next(night for night in nights if night.timestamp() <= now.timestamp())


def begin_night_if_due(store: Store, settings: Settings, now: datetime | None = None) -> str:
    """Mark every scope for a tidy if its scheduled time has come again, and return that night's run id.

    The last night is kept in Redis, so a tidy that was missed while no worker ran is caught up.
    """
    night = latest_night(now or datetime.now(UTC), settings.tidy_at, settings.timezone)
    last = work.last_night(store)
    if last is None or last < night.timestamp():
        work.begin_night(store, night.timestamp(), mark_scopes=last is not None)
        if settings.retention_days:
            retention.trim_shards(store, settings.retention_days)
    return f"{night:%Y%m%d}-nightly"
