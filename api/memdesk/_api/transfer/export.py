"""Reads scopes out as records, a page at a time and in a fixed order."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from memdesk._api.transfer import format
from memdesk._api.transfer.format import Line
from memdesk._api.transfer.included import IncludedItems
from memdesk_desk.transfer import born, copy_of
from memdesk_store import audit, conversations, desks, proposals, rows, transfer
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import from_micros
from memdesk_store.store import Store
from memdesk_text import normalise


def export(store: Store, scopes: Iterable[str], open: Callable[[str], ScopeKeys]) -> Iterator[dict[str, Any]]:
    yield {format.HEADER: format.VERSION, "normaliser": normalise.VERSION}
    count = 0
    for line in _lines(store, scopes, open):
        count += 1
        yield {"type": line.type} | line.model_dump(mode="json", exclude_defaults=True)
    yield format.EndLine(records=count).model_dump()


def _lines(store: Store, scopes: Iterable[str], open: Callable[[str], ScopeKeys]) -> Iterator[Line]:
    """Yield the lines of every scope, then lines that cancel the rows and desks erased during the export."""
    marks = {}
    with closing(IncludedItems()) as included:
        for scope in scopes:
            marks[scope] = transfer.erasure_mark(store, keys := open(scope))
            for line in _scope(store, scope, keys):
                if isinstance(line, format.RowLine):
                    included.add(scope, "row", [(line.id, line.audit_id or "")])
                elif isinstance(line, format.DeskLine):
                    included.add(scope, "desk", [(line.session, line.desk.head.born)])
                yield line
        for scope, mark in marks.items():
            yield from _erased_since(store, scope, mark, included)


def _erased_since(store: Store, scope: str, mark: object, included: IncludedItems) -> Iterator[Line]:
    keys = scope_keys(scope)
    if transfer.erasure_mark(store, keys) != mark:
        for page in included.pages(scope, "row"):
            for id in rows.missing_among(store, keys, list(page)):
                yield format.ForgottenLine(scope=scope, id=id, audit_id=page[id] or None)
    for page in included.pages(scope, "desk"):
        for session, then in page.items():
            if born(desks.DeskStore(store, scope, session)) != then:
                yield format.DeletedDeskLine(scope=scope, session=session)


def _scope(store: Store, scope: str, keys: ScopeKeys) -> Iterator[Line]:
    # The audit log comes first, since rows refer to it. Bans come after the rows, since a ban could otherwise
    # block restoring a row's merge.
    yield format.ScopeLine(scope=scope, counters=transfer.counters(store, keys))
    for entry in audit.entries(store, keys, newest_first=False, after=None):
        yield format.AuditLine(scope=scope, **entry.model_dump(exclude={"at"}))
    yield from _rows(store, scope, keys)
    for turn in conversations.transcripts(store, keys):
        yield format.TurnLine(scope=scope, **turn._asdict())
    for pair in transfer.bans(store, keys):
        yield format.BanLine(scope=scope, fingerprints=pair)
    for id, audit_id in transfer.forgotten(store, keys):
        yield format.ForgottenLine(scope=scope, id=id, audit_id=audit_id or None)
    for row_id, earlier_id in transfer.erased_versions(store, keys):
        yield format.VersionLine(scope=scope, row_id=row_id, earlier_id=earlier_id)
    passed_on = transfer.passed_on(store, keys)
    for proposal in proposals.as_stored(store, keys):
        fields = proposal.model_dump(
            exclude={"id", "text", "target_text", "last_seen_at", "target_last_seen_at"}
        )
        yield format.ProposalLine(
            scope=scope, via=passed_on.get((proposal.row_id, proposal.target_id)), **fields
        )
    for session in desks.sessions(store, keys):
        if desk := copy_of(desks.DeskStore(store, scope, session)):
            yield format.DeskLine(scope=scope, session=session, desk=desk)


def _rows(store: Store, scope: str, keys: ScopeKeys) -> Iterator[format.RowLine]:
    after = 0
    while page := rows.page_ids(store, keys, rows.STATUSES, after):
        after, ids = page[-1][0], [id for _, id in page]
        found = rows.read(store, keys, ids)
        parents = list({row.state["parent"] for row in found if "parent" in row.state})
        prints = {parent.id: parent.fp for parent in rows.read(store, keys, parents, text=False)}
        pending = transfer.pending_among(store, keys, ids)
        for row in found:
            state, place = row.state, None
            if (parent := state.get("parent")) in prints:
                place = format.Place(
                    id=parent,
                    fingerprint=prints[parent],
                    link=state["link"],
                    reason=state["why"],
                    run_id=state.get("run"),
                )
            yield format.RowLine(
                scope=scope,
                id=row.id,
                text=row.text,
                status=state["status"],
                created_at=from_micros(int(state["created"])),
                expires_at=from_micros(state["expires"] * 1000) if "expires" in state else None,
                merged_into=place,
                superseded_by=row.superseded_by,
                superseded=state.get("replaced"),
                pending=row.id in pending,
                audit_id=state["audit"],
                valid_until=None if row.ended is None else from_micros(row.ended),
                **{name: state.get(name) for name in format.STATE_FIELDS},
                **row.attributes,
            )
