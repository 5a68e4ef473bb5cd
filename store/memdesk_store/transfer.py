"""The reads and writes that only export and restore need."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from pydantic_core import to_json

from memdesk_store.audit import pairs
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Stats
from memdesk_store.rows import missing_among
from memdesk_store.store import Store


def counters(store: Store, scope: ScopeKeys) -> dict[str, int]:
    meta = pairs(store.call("HGETALL", scope["meta"]))
    return {name: int(meta[name]) for name in Stats.model_fields if name in meta}


def bans(store: Store, scope: ScopeKeys) -> Iterator[tuple[str, str]]:
    start = "-"
    while page := store.call("ZRANGEBYLEX", scope["bans"], start, "+", "LIMIT", 0, 1000):
        start = f"({page[-1]}"
        yield from ((first, second) for first, second in (ban.split("\n") for ban in page) if first <= second)


def forgotten(store: Store, scope: ScopeKeys) -> list[tuple[str, str]]:
    """Each forgotten id with its first audit entry."""
    return sorted({id: mark.partition(" ")[0] for id, mark in store.scan("HSCAN", scope["erased"])}.items())


def erased_versions(store: Store, scope: ScopeKeys) -> Iterator[list[str]]:
    """The links from a row to an earlier version that is erased, which no exported row would carry."""
    links = (link.split("\n") for link in store.starting(scope["versions"], ""))
    while page := list(islice(links, 500)):
        erased = set(missing_among(store, scope, [earlier for _, earlier in page]))
        yield from (link for link in page if link[1] in erased)


def passed_on(store: Store, scope: ScopeKeys) -> dict[tuple[str, ...], str | None]:
    """Map each open proposal's pair of ids to the row that it was inherited from, or to None."""
    found = pairs(store.call("HGETALL", scope["proposals"]))
    return {tuple(pair.split("\n")): json.loads(details).get("via") for pair, details in found.items()}


def erasure_mark(store: Store, scope: ScopeKeys) -> tuple[object, ...]:
    """A value that changes whenever a row of the scope is erased."""
    meta, count = store.pipeline([("HMGET", scope["meta"], "born", "trimmed"), ("HLEN", scope["erased"])])
    return *meta, count


def pending_among(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> set[str]:
    """Those of the ids that await review or extraction. Dead letters count, so a restore retries them."""
    queues = store.pipeline([("ZMSCORE", scope[name], *ids) for name in ("pending", "unextracted", "dead")])
    return {id for id, *scores in zip(ids, *queues, strict=True) if any(scores)}


def open_scope(store: Store, scope: str, counters: Mapping[str, int]) -> bool:
    """Begin to restore a scope with its counters, and return whether it already holds rows."""
    known = [part for name in Stats.model_fields if name in counters for part in (name, str(counters[name]))]
    return bool(store.run("restore_scope", scope_keys(scope), scope, *known))


def put_audit(store: Store, scope: ScopeKeys, entries: Sequence[Mapping[str, Any]]) -> None:
    encoded = []
    for entry in entries:
        fields = {
            "action": entry["action"],
            "decision": entry["decision"],
            "reason": entry["reason"],
            "row": entry["row_id"],
            "target": entry["target_id"] or "",
            "score": "" if entry["score"] is None else str(entry["score"]),
            "degraded": "1" if entry["degraded"] else "",
            "run": entry["run_id"] or "",
        }
        flat = [part for field in fields.items() for part in field]
        encoded.append({"id": entry["id"], "row": fields["row"], "target": fields["target"], "fields": flat})
    store.run("restore_audit", scope, to_json(encoded))


def put_rows(
    store: Store, scope: ScopeKeys, rows: Sequence[tuple[Mapping[str, object], str, str]], had_rows: bool
) -> list[str]:
    """Store rows, each given as its state, text and attributes. restore_rows.lua lists the outcomes."""
    encoded = [(to_json(state), text, attributes) for state, text, attributes in rows]
    outcomes: list[str] = []
    start = 0
    while start < len(encoded):
        args = (part for row in encoded[start:] for part in row)
        again, taken = store.run("restore_rows", scope, int(had_rows), *args)
        outcomes += taken[len(outcomes) - start :]
        start += len(taken) - bool(again)
    return outcomes


def put_bans(store: Store, scope: ScopeKeys, bans: Sequence[tuple[str, str]]) -> None:
    store.pipeline([("ZADD", scope["bans"], 0, f"{a}\n{b}", 0, f"{b}\n{a}") for a, b in bans])


def put_versions(store: Store, scope: ScopeKeys, links: Sequence[tuple[str, str]]) -> None:
    store.pipeline([("ZADD", scope["versions"], 0, f"{row}\n{earlier}") for row, earlier in links])


def put_forgotten(store: Store, scope: ScopeKeys, ids: Sequence[tuple[str, str, bool]]) -> None:
    """Note forgotten ids. Each comes with its first audit entry, and whether to erase a row that has it."""
    while ids:
        args = (part for id, audit_id, erase in ids for part in (id, audit_id, str(int(erase))))
        ids = ids[store.run("restore_forgotten", scope, *args) :]


def put_proposal(
    store: Store, scope: ScopeKeys, row_id: str, target_id: str, score: float, details: Mapping[str, object]
) -> None:
    store.run("restore_proposal", scope, row_id, target_id, score, to_json(details))
