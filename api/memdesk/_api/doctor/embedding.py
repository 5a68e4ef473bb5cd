"""Whether rows are getting their vectors."""

import json
import shlex
from collections.abc import Iterator

from memdesk._api.doctor.finding import Finding, counted, ok, warning
from memdesk_recall import embedders, refused
from memdesk_store import audit, keys
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.settings import Settings
from memdesk_store.store import Store

_OVERDUE_SECONDS = 600
_SCOPES_AT_ONCE = 500
_IDS_NAMED = 3


def check_embedding(store: Store, settings: Settings) -> Iterator[Finding]:
    if not (embedder := embedders.choose(settings)):
        return
    model, names = keys.digest(embedder.name), sorted(store.scopes())
    overdue_at = store.now_ms() - _OVERDUE_SECONDS * 1000
    total, stalled, refusals = 0, "", {}
    for start in range(0, len(names), _SCOPES_AT_ONCE):
        scopes = {name: scope_keys(name) for name in names[start : start + _SCOPES_AT_ONCE]}
        stored = store.pipeline([("HGET", scope["embedders"], model) for scope in scopes.values()])
        entries = [json.loads(entry or "{}") for entry in stored]
        counts = store.pipeline(
            [
                ("ZCOUNT", scope["active"], f"({entry.get('seq', 0)}", "+inf")
                for scope, entry in zip(scopes.values(), entries, strict=True)
            ]
        )
        any_refused = store.pipeline(
            [("EXISTS", keys.refused_key(scope, model)) for scope in scopes.values()]
        )
        total += sum(counts)
        for (name, scope), entry, count, has_refused in zip(
            scopes.items(), entries, counts, any_refused, strict=True
        ):
            still = count and entry.get("moved", 0) < overdue_at
            if still and not stalled and _waiting_since(store, scope, entry.get("seq", 0)) < overdue_at:
                stalled = name
            if has_refused and (ids := refused.listed(store, scope, model)):
                refusals[name] = ids

    waiting = f"{counted(total, 'row')} waiting for a vector."
    if stalled:
        yield warning(
            "embedding",
            f"{waiting} In {stalled!r} embedding has stood still for over ten minutes.",
            "Mend any fault of the embedder, and run beat and both workers with the same MEMDESK_EMBEDDER, "
            f"or run `memdesk tidy --scope={shlex.quote(stalled)}`.",
        )
    else:
        yield ok("embedding", waiting)
    if refusals:
        yield _refusals(refusals)


def _waiting_since(store: Store, scope: ScopeKeys, after: int) -> float:
    """When the first active row after sequence number `after` arrived, in milliseconds.

    A row may be dated long before it arrived, so the time is taken from its first audit entry.
    """
    for id in store.call("ZRANGEBYSCORE", scope["active"], f"({after}", "+inf", "LIMIT", 0, 1):
        entries = audit.history(store, scope, id)
        # A row with no audit entry is older than the audit log's retention.
        return entries[0].at.timestamp() * 1000 if entries else 0
    return store.now_ms()


def _refusals(ids: dict[str, list[str]]) -> Finding:
    worst = max(ids, key=lambda name: len(ids[name]))
    total = sum(map(len, ids.values()))
    option = f"--scope={shlex.quote(worst)}"
    return warning(
        "refused texts",
        f"The embedder refused {counted(total, 'row')} in {counted(len(ids), 'scope')}, "
        f"such as {', '.join(ids[worst][:_IDS_NAMED])} in {worst!r}. They are found by keywords alone.",
        f"Read one with `memdesk show {option} ID`, and the cause in the workers' log. "
        f"`memdesk tidy {option}` tries them again.",
    )
