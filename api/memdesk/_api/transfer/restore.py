"""Puts an export's records back, without the gate. What is already in the store stays as it is."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import groupby, islice
from typing import Any

from memdesk._api.transfer import format
from memdesk._api.transfer.checking import Checker, OnError
from memdesk._api.transfer.included import IncludedItems, Kind
from memdesk_desk.transfer import put_back
from memdesk_gate.conversations import said
from memdesk_store import transfer
from memdesk_store.conversations import Turn, put_turns
from memdesk_store.desks import DeskStore
from memdesk_store.errors import ConflictError, InvalidInputError
from memdesk_store.keys import scope_keys
from memdesk_store.models import Restored, to_micros
from memdesk_store.store import Store
from memdesk_text.normalise import identify

_BATCH = 50
_SKIPPED = "skipped_forgotten"
_COUNTED_AS = {"restored": "rows", "present": "already_present", "erased": _SKIPPED}


def restore(store: Store, records: Iterable[object], into: str | None, on_error: OnError | None) -> Restored:
    checker = Checker(on_error)
    with closing(IncludedItems()) as included:
        job, lines = _Restore(store, checker.fail, included), checker.lines(records)
        for (kind, scope), run in groupby(lines, key=lambda pair: (pair[1].type, pair[1].scope)):
            if into and len(checker.scopes) > 1:
                raise InvalidInputError(
                    "The export holds several scopes, so it cannot go into one. Only the first was."
                )
            while batch := list(islice(run, 1 if kind in ("desk", "deleted_desk") else _BATCH)):
                job.put(into or scope, batch)
    return Restored(**job.counts, failed=checker.failed, complete=checker.complete)


class _Restore:
    """Stores an export's records a batch at a time, and counts the outcomes.

    It erases a row or desk only if the export includes it and a later line says that it was erased.
    """

    def __init__(self, store: Store, fail: OnError, included: IncludedItems) -> None:
        self._store, self._fail, self._included = store, fail, included
        self._had_rows: dict[str, bool] = {}
        self.counts: Counter[str] = Counter()

    def put(self, scope: str, batch: list[tuple[int, Any]]) -> None:
        store, keys = self._store, scope_keys(scope)
        position, first = batch[0]
        lines = [line for _, line in batch]
        if scope not in self._had_rows:
            counters = first.counters if isinstance(first, format.ScopeLine) else {}
            self._had_rows[scope] = transfer.open_scope(store, scope, counters)
        match first:
            case format.AuditLine():
                transfer.put_audit(store, keys, [line.model_dump() for line in lines])
            case format.RowLine():
                self._put_rows(scope, batch)
            case format.TurnLine():
                turns = [Turn(line.thread, line.place, line.mark, line.id) for line in lines]
                put_turns(store, keys, turns)
            case format.BanLine():
                transfer.put_bans(store, keys, [line.fingerprints for line in lines])
            case format.VersionLine():
                transfer.put_versions(store, keys, [(line.row_id, line.earlier_id) for line in lines])
            case format.ForgottenLine():
                ids = [
                    (line.id, line.audit_id or "", self._recount_as_erased(scope, "row", line.id))
                    for line in lines
                ]
                transfer.put_forgotten(store, keys, ids)
            case format.ProposalLine():
                for line in lines:
                    details = {
                        "kind": line.kind,
                        "reason": line.reason,
                        "at": to_micros(line.created_at) // 1000,
                    } | _present({"via": line.via})
                    transfer.put_proposal(store, keys, line.row_id, line.target_id, line.score, details)
            case format.DeskLine():
                try:
                    restored = put_back(DeskStore(store, scope, first.session), first.desk)
                    self._count(scope, "desk", first.session, "desks" if restored else "already_present")
                except (ConflictError, InvalidInputError) as error:
                    self._fail(position, error)
            case format.DeletedDeskLine():
                if self._recount_as_erased(scope, "desk", first.session):
                    DeskStore(store, scope, first.session).delete()

    def _count(self, scope: str, kind: Kind, name: str, counted_as: str) -> None:
        self.counts[counted_as] += 1
        self._included.add(scope, kind, [(name, counted_as)])

    def _recount_as_erased(self, scope: str, kind: Kind, name: str) -> bool:
        """Count a row or desk as erased during the export, and return whether the caller must erase it.

        That is so only if this export included it and it is in the store.
        """
        if (counted_as := self._included.note(scope, kind, name)) in (None, _SKIPPED):
            return False
        self.counts[str(counted_as)] -= 1
        self._count(scope, kind, name, _SKIPPED)
        return True

    def _put_rows(self, scope: str, batch: list[tuple[int, format.RowLine]]) -> None:
        rows = [(_state(line), line.text, line.attributes()) for _, line in batch]
        outcomes = transfer.put_rows(self._store, scope_keys(scope), rows, self._had_rows[scope])
        for (position, line), outcome in zip(batch, outcomes, strict=True):
            if outcome == "taken":
                self._fail(
                    position, ConflictError(f"The id {line.id} is used by a memory with other content.")
                )
            elif outcome == "equal":
                # The row came from another write, so it is not recorded and the export cannot erase it.
                self.counts["already_present"] += 1
            else:
                self._count(scope, "row", line.id, _COUNTED_AS[outcome])


def _state(line: format.RowLine) -> dict[str, object]:
    """The state to store for a row: its fields as if it were unmerged, and the parent to merge it into."""
    fp, norm = identify(line.text) if line.dedupe else (None, None)
    superseded = line.status == "superseded" and line.superseded_by is not None
    row = {
        "id": line.id,
        "status": "superseded" if superseded else "active",
        "created": str(to_micros(line.created_at)),
        "fp": fp,
        "norm": norm,
        "expires": line.expires_at and to_micros(line.expires_at) // 1000,
        "replaced_by": line.superseded_by if superseded else None,
        "replaced": line.superseded,
        "ended": str(to_micros(line.valid_until)) if superseded and line.valid_until else None,
        "message": True if line.role else None,
    } | line.model_dump(include=format.STATE_FIELDS, exclude_none=True)
    state: dict[str, object] = {"row": _present(row), "audit": line.audit_id, "pending": line.pending}
    if line.role:
        state["message"] = said("", line.session, line.role, line.speaker, line.text, "never")._asdict()
    if place := line.merged_into:
        state["place"] = _present(
            {
                "parent": place.id,
                "fp": place.fingerprint,
                "link": place.link,
                "why": place.reason,
                "run": place.run_id,
            }
        )
    return _present(state)


def _present(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
