"""Storing a file's records, a batch at a time, and counting what became of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from pydantic import BaseModel, Field

from memdesk import ErasedError, MemdeskError, Memory, Receipt, Record, StoreUnavailableError
from memdesk.importing.options import Format, OnFailure
from memdesk.importing.reading import Entry, Reading

BATCH_ROWS = 500
_BATCH_CHARS = 2_000_000


class Tally(BaseModel):
    """What an import and a dry run both count. The counters cover the rows that go through the gate."""

    format: Format
    read: int = 0
    skipped_expired: int = 0
    failed: int = 0
    duplicates: int = 0
    scopes: Counter[str] = Field(default_factory=Counter)
    decisions: Counter[str] = Field(default_factory=Counter)
    reasons: Counter[str] = Field(default_factory=Counter)
    warnings: list[str] = Field(default_factory=list)

    def records(self, entries: Iterable[Entry], on_failure: OnFailure) -> Iterator[tuple[Entry, Record]]:
        """Count every entry, and pass on those that hold a record."""
        for entry in entries:
            self.read += 1
            if isinstance(entry.content, Record):
                yield entry, entry.content
            elif entry.content is None:
                self.skipped_expired += 1
            else:
                self.failed += 1
                on_failure(entry.place, entry.content)


class Summary(Tally):
    stored: int = 0
    spooled: int = 0
    already_present: int = 0
    skipped_forgotten: int = 0


def load(
    memory: Memory, reading: Reading, on_failure: OnFailure, on_progress: Callable[[int], object]
) -> Summary:
    """Failures are handed over as they happen and not kept, since every line of a file may be one."""
    summary = Summary(format=reading.format)
    for batch in _batches(summary.records(reading.entries(), on_failure)):
        for scope, rows in batch.items():
            present = _present(memory, scope, [record for _, record in rows])
            fresh = [(entry, record) for entry, record in rows if record.id not in present]
            summary.already_present += len(rows) - len(fresh)
            outcomes = memory.try_ingest_many([record for _, record in fresh], scope)
            for (entry, _), outcome in zip(fresh, outcomes, strict=True):
                if isinstance(outcome, ErasedError):
                    summary.skipped_forgotten += 1
                elif isinstance(outcome, MemdeskError):
                    summary.failed += 1
                    on_failure(entry.place, outcome)
                elif outcome.status == "spooled":
                    summary.spooled += 1
                else:
                    summary.stored += 1
                    summary.duplicates += _merged_by(memory, scope, outcome)
                    summary.scopes[scope] += 1
                    summary.decisions[outcome.decision] += 1
                    summary.reasons[outcome.reason] += 1
        on_progress(summary.read)
    return summary


def _batches(rows: Iterable[tuple[Entry, Record]]) -> Iterator[dict[str, list[tuple[Entry, Record]]]]:
    """A commit takes one scope's rows, so a batch is sorted by scope. Each scope keeps its order."""
    batch: dict[str, list[tuple[Entry, Record]]] = defaultdict(list)
    count = size = 0
    for entry, record in rows:
        batch[str(record.scope)].append((entry, record))
        count, size = count + 1, size + len(record.text) + len(record.attributes())
        if count == BATCH_ROWS or size > _BATCH_CHARS:
            yield batch
            batch, count, size = defaultdict(list), 0, 0
    yield batch


def _present(memory: Memory, scope: str, records: list[Record]) -> set[str]:
    """The ids stored before. A repeated write gets its first receipt again, so receipts cannot tell."""
    try:
        return {row.id for row in memory.get_many([str(record.id) for record in records], scope)}
    except StoreUnavailableError:
        return set()  # They will be spooled, and their ids make the replay harmless.


def _merged_by(memory: Memory, scope: str, receipt: Receipt) -> int:
    """How many rows a write left merged. A longer text may absorb several, with an audit entry for each."""
    if receipt.decision == "modify":
        with suppress(StoreUnavailableError):
            entries = memory.history(receipt.id, scope)
            return sum(entry.row_id == receipt.id and entry.decision == "modify" for entry in entries)
    return int(receipt.decision != "create")
