"""How the API's results look to a person."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from memdesk import AuditEntry, Proposal, Receipt, Row
from memdesk.cli.output import table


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
    table(
        ("id", "status", "merges", "text"),
        ((row.id, row.status, str(row.merge_count or ""), row.text) for row in rows),
        empty,
    )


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
