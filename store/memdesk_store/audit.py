"""Reading the audit log and the counters."""

import json
from collections.abc import Iterator
from typing import Any

from memdesk_store.errors import NotFoundError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import AuditEntry, RowCounts, Stats, from_micros
from memdesk_store.rows import STATUSES
from memdesk_store.store import Store

_PAGE = 500


def pairs(flat: list[Any]) -> dict[Any, Any]:
    """Turn Redis's flat list of fields and values into a dict."""
    return dict(zip(flat[::2], flat[1::2], strict=True))


def entries(store: Store, scope: ScopeKeys, newest_first: bool, after: str | None) -> Iterator[AuditEntry]:
    command, start, end = ("XREVRANGE", "+", "-") if newest_first else ("XRANGE", "-", "+")
    while page := store.call(command, scope["audit"], f"({after}" if after else start, end, "COUNT", _PAGE):
        after = page[-1][0]
        yield from (_entry(*item) for item in page)


def history(store: Store, scope: ScopeKeys, id: str) -> list[AuditEntry]:
    state, tombstone = store.pipeline([("HGET", scope[name], id) for name in ("states", "erased")])
    if state is None and tombstone is None:
        raise NotFoundError(f"There is no memory with id {id} in this scope.")
    first = json.loads(state)["audit"] if state else tombstone.partition(" ")[0]
    ids = {first, *(mention.partition("\n")[2] for mention in store.starting(scope["mentions"], f"{id}\n"))}
    ordered = sorted(ids - {""}, key=lambda entry: tuple(map(int, entry.split("-"))))
    asked = [("XRANGE", scope["audit"], entry, entry) for entry in ordered]
    found = (items for at in range(0, len(asked), _PAGE) for items in store.pipeline(asked[at : at + _PAGE]))
    return [_entry(*item) for items in found for item in items]


def stats(store: Store, scope: str, spooled: int) -> Stats:
    keys = scope_keys(scope)
    counted = (*STATUSES, "pending", "dead", "ranking", "unextracted")
    meta, oldest, (seconds, micros), *sizes = store.pipeline(
        [
            ("HGETALL", keys["meta"]),
            ("ZRANGE", keys["pending"], 0, 0, "WITHSCORES"),
            ("TIME",),
            *(("ZCARD", keys[name]) for name in counted),
        ]
    )
    active, merged, superseded, pending, dead, proposals, unextracted = sizes
    now = int(seconds) + int(micros) / 1e6
    return Stats(
        scope=scope,
        rows=RowCounts(
            active=active, merged=merged, superseded=superseded, total=active + merged + superseded
        ),
        pending=pending,
        oldest_pending_age=round(now - float(oldest[1]) / 1000, 3) if oldest else None,
        dead_letters=dead,
        proposals=proposals,
        spooled=spooled,
        unextracted=unextracted,
        **{name: value for name, value in pairs(meta).items() if name in Stats.model_fields},
    )


def _entry(id: str, flat: list[str]) -> AuditEntry:
    fields = pairs(flat)
    return AuditEntry(
        id=id,
        at=from_micros(int(id.partition("-")[0]) * 1000),
        action=fields["action"],
        decision=fields["decision"],
        reason=fields["reason"],
        row_id=fields["row"],
        target_id=fields["target"] or None,
        degraded=bool(fields["degraded"]),
        score=fields["score"] or None,
        run_id=fields["run"] or None,
    )
