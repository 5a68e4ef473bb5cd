"""Routes for scopes, the workers' jobs, figures and the store as a whole."""

import json
from typing import Annotated

from fastapi import APIRouter, Body, Query
from fastapi.responses import StreamingResponse
from pydantic import SkipValidation

import memdesk
from memdesk import Activity, AuditEntry, Interval, Metrics, Page, Restored, Stats, TidyReport
from memdesk._frontends.http import bodies
from memdesk._frontends.http.access import (
    READS_ALL,
    WRITES_ALL,
    Cursor,
    Granted,
    Limit,
    Mem,
    Name,
    Reading,
    Writing,
    WritingNamed,
    paged,
)
from memdesk._frontends.http.bodies import Counted
from memdesk._frontends.http.restoring import records_of
from memdesk._frontends.runtime.commands import LOOPBACK

router = APIRouter(tags=["upkeep"])

_LINES = "application/x-ndjson"


@router.get("/me")
def me(memory: Mem, grant: Granted) -> bodies.Me:
    """What this token may do."""
    flower = f"http://{LOOPBACK}:{memory.settings.flower_port}"
    return bodies.Me(
        grant=grant, version=memdesk.__version__, flower_url=flower, timezone=memory.settings.timezone.key
    )


@router.get("/scopes")
def scopes(memory: Mem, grant: Granted, limit: Limit = 100, cursor: Cursor = None) -> Page[str]:
    """The scopes that this token may see."""
    return paged(memory.scopes() if grant.scopes is None else sorted(grant.scopes), cursor, limit)


@router.delete("/scopes")
def forget_scope(memory: Mem, scope: WritingNamed) -> Counted:
    """Erase all that the scope holds."""
    return Counted(count=memory.forget_scope(scope))


@router.get("/stats")
def stats(memory: Mem, scope: Reading) -> Stats:
    return memory.stats(scope)


@router.get("/timeline")
def timeline(memory: Mem, scope: Reading, minutes: int = 60, intervals: int = 24) -> list[Interval]:
    """The counters' rise in each of the latest intervals of so many minutes."""
    return memory.timeline(scope, minutes=minutes, intervals=intervals)


@router.get("/activity")
def activity(memory: Mem, scope: Reading, start: Annotated[list[bodies.Time], Query()]) -> Activity:
    """The counters' rise from each `start` to the next, and from the last until now."""
    return memory.activity(scope, starts=start)


@router.get("/audit")
def audit(
    memory: Mem, scope: Reading, newest_first: bool = False, limit: Limit = 100, cursor: Cursor = None
) -> Page[AuditEntry]:
    entries = memory.audit(scope, limit=limit + 1, newest_first=newest_first, after=cursor)
    return Page(items=entries[:limit], next_cursor=entries[limit - 1].id if entries[limit:] else None)


@router.post("/review")
def review(memory: Mem, scope: Writing) -> Counted:
    """Settle the review queue here and now."""
    return Counted(count=memory.review(scope))


@router.post("/index", status_code=204)
def index(memory: Mem, scope: Writing) -> None:
    """Index and embed new rows here and now."""
    memory.index(scope)


@router.post("/tidy")
def tidy(memory: Mem, scope: Writing, dry_run: bool = False) -> TidyReport:
    return memory.tidy(scope, dry_run)


@router.post("/tidy/{run_id}/revert")
def revert_tidy(memory: Mem, scope: Writing, run_id: Name) -> list[str]:
    return memory.revert_tidy(run_id, scope)


@router.get("/dead-letters")
def dead_letters(memory: Mem, scope: Reading, limit: Limit = 100, cursor: Cursor = None) -> Page[str]:
    return paged(memory.dead_letters(scope), cursor, limit)


@router.post("/dead-letters/retry")
def retry_dead_letters(memory: Mem, scope: Writing) -> Counted:
    return Counted(count=memory.retry_dead_letters(scope))


@router.get("/export", response_class=StreamingResponse, responses={200: {"content": {_LINES: {}}}})
def export(memory: Mem, scope: Reading) -> StreamingResponse:
    """The scope as JSON Lines."""
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in memory.export(scope))
    return StreamingResponse(lines, media_type=_LINES)


@router.post("/restore", openapi_extra={"requestBody": {"content": {_LINES: {"schema": {"type": "string"}}}}})
def restore(
    memory: Mem,
    scope: WritingNamed,
    records: Annotated[list[bodies.Json], SkipValidation, Body()],
) -> Restored:
    """Restore one scope's export into this scope: its JSON Lines as they are, or a JSON list of them."""
    return memory.restore(records_of(records), scope)


@router.get("/metrics", dependencies=READS_ALL)
def metrics(memory: Mem) -> Metrics:
    """Figures for the whole store."""
    return memory.metrics()


@router.get("/gate", dependencies=READS_ALL)
def gate(memory: Mem) -> bodies.Switch:
    return bodies.Switch(enabled=memory.gate_enabled())


@router.put("/gate", dependencies=WRITES_ALL)
def set_gate(memory: Mem, body: bodies.Switch) -> bodies.Switch:
    """Turn the gate on or off for every producer."""
    memory.set_gate(body.enabled)
    return body


@router.post("/spool/drain", dependencies=WRITES_ALL)
def drain_spool(memory: Mem, any_store: Annotated[bool, Query()] = False) -> Counted:
    """Replay this server's spool now."""
    return Counted(count=memory.drain_spool(any_store=any_store))
