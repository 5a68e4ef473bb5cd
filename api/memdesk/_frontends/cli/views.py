"""Prints the API's results as tables."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo

from memdesk import AuditEntry, Hit, Proposal, Receipt, Row, Settings
from memdesk._frontends.cli.output import counted, table


def moment(at: datetime | None) -> str:
    return f"{at.astimezone():%Y-%m-%d %H:%M:%S}" if at else ""


def receipts_table(receipts: Sequence[Receipt], texts: Sequence[str]) -> None:
    def lines() -> Iterator[Sequence[str]]:
        for receipt, text in zip(receipts, texts, strict=True):
            yield receipt.id, receipt.status, receipt.decision, receipt.reason, text
            if receipt.survivor_id not in (None, receipt.id):
                yield "", "", "", "", f"into {receipt.survivor_id}"

    table(("id", "status", "decision", "reason", "text"), lines())


def rows_table(rows: Iterable[Row], empty: str = "") -> None:
    zone = Settings().timezone
    table(
        ("id", "status", "merges", "text"),
        ((row.id, row.status, str(row.merge_count or ""), _marked(row, zone)) for row in rows),
        empty,
    )


def hits_table(hits: Iterable[Hit], scopes: Sequence[str]) -> None:
    several, zone = len(scopes) > 1, Settings().timezone

    def lines() -> Iterator[Sequence[str]]:
        for hit in hits:
            marks = [f"in {hit.scope}"] if several else []
            if hit.outdated_by:
                marks.append(
                    f"{'outdated' if hit.kind == 'fact' else 'partly outdated'} by {hit.outdated_by}"
                )
            yield hit.id, f"{hit.score:.2f}", hit.status, _marked(hit, zone, marks)
            yield from (("", "", "also", text) for text in hit.wordings)

    named = f"scope{'s' * several} {', '.join(map(repr, scopes))}"
    table(("id", "score", "status", "text"), lines(), f"No memory matches in the {named}.")


def _marked(row: Row, zone: tzinfo, more: Sequence[str] = ()) -> str:
    """The row's text, after bracketed notes such as who said it or when it was true.

    An ordinary fact that has been true since it was written gets none.
    """
    marks = []
    if row.kind == "message":
        marks.append(f"message from {row.speaker or row.role}, {_day(row.created_at, zone)}")
    if row.sources:
        marks.append(f"drawn from {counted(len(row.sources), 'message')}")
    if row.valid_from and row.valid_from != row.created_at:
        marks.append(f"true from {_day(row.valid_from, zone)}")
    if row.valid_until:
        marks.append(f"true until {_day(row.valid_until, zone)}")
    return f"[{'; '.join([*marks, *more])}] {row.text}" if marks or more else row.text


def _day(at: datetime, zone: tzinfo) -> str:
    """The date in `zone`. Callers pass MEMDESK_TIMEZONE, which date flags and context blocks also use."""
    return at.astimezone(zone).date().isoformat()


def audit_table(entries: Iterable[AuditEntry], empty: str = "") -> None:
    def what(entry: AuditEntry) -> str:
        parts = [f"{entry.action.removeprefix('memory.')}: {entry.decision} ({entry.reason})"]
        if entry.target_id:
            parts.append(f"target {entry.target_id}")
        if entry.score not in (None, 1):
            parts.append(f"score {entry.score:.2f}")
        if entry.run_id:
            parts.append(f"run {entry.run_id}")
        if entry.degraded:
            parts.append("degraded")
        return ", ".join(parts)

    table(
        ("time", "id", "event"), ((moment(entry.at), entry.row_id, what(entry)) for entry in entries), empty
    )


def proposals_table(proposals: Iterable[Proposal], empty: str = "") -> None:
    def lines() -> Iterator[Sequence[str]]:
        for proposal in proposals:
            yield proposal.id, f"{proposal.score:.2f}", proposal.kind, proposal.text
            yield "", "", "into" if proposal.kind == "merge" else "old", proposal.target_text

    table(("proposal", "score", "action", "text"), lines(), empty)
