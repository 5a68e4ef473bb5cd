"""Storing what a reader found, a batch at a time, and counting what became of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from memdesk import ErasedError, MemdeskError, Memory, Record, StoreUnavailableError


class Entry(NamedTuple):
    """A record, or why its line holds none."""

    line: int
    content: Record | MemdeskError


class Summary(BaseModel):
    """Each entry read is in one of the five counts after `read`. The counters cover the stored ones."""

    read: int = 0
    stored: int = 0
    spooled: int = 0
    already_present: int = 0
    skipped_forgotten: int = 0
    failed: int = 0
    decisions: Counter[str] = Field(default_factory=Counter)
    reasons: Counter[str] = Field(default_factory=Counter)


def load(
    memory: Memory,
    batches: Iterable[Sequence[Entry]],
    scope: str,
    on_failure: Callable[[int, MemdeskError], object],
    on_progress: Callable[[Summary], object],
) -> Summary:
    """Failures are handed over as they happen and not kept, since every line of a file may be one."""
    summary = Summary()
    for batch in batches:
        records = {line: content for line, content in batch if isinstance(content, Record)}
        present = _present(memory, records, scope)
        fresh = {line: record for line, record in records.items() if line not in present}
        outcomes = dict(zip(fresh, memory.try_ingest_many(fresh.values(), scope), strict=True))
        for line, content in batch:
            outcome = outcomes.get(line, content)
            if isinstance(outcome, Record):
                summary.already_present += 1
            elif isinstance(outcome, ErasedError):
                summary.skipped_forgotten += 1
            elif isinstance(outcome, MemdeskError):
                summary.failed += 1
                on_failure(line, outcome)
            elif outcome.status == "spooled":
                summary.spooled += 1
            else:
                summary.stored += 1
                summary.decisions[outcome.decision] += 1
                summary.reasons[outcome.reason] += 1
        summary.read += len(batch)
        on_progress(summary)
    return summary


def _present(memory: Memory, records: dict[int, Record], scope: str) -> set[int]:
    """The lines stored before. A repeated write gets its first receipt again, so receipts cannot tell."""
    try:
        rows = memory.get_many([record.id for record in records.values() if record.id], scope)
    except StoreUnavailableError:
        return set()  # They will be spooled, and their ids make the replay harmless.
    stored = {(row.id, row.text) for row in rows}
    return {line for line, record in records.items() if (record.id, record.text) in stored}
