"""Storing a file's records, a batch at a time, and counting what became of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from memdesk._api.importing.destination import Destination
from memdesk._api.importing.options import OnFailure, Place
from memdesk._api.importing.reading import Message, Reading, fail
from memdesk._api.importing.summary import Imported
from memdesk_store.errors import ConflictError, ErasedError, MemdeskError, StoreUnavailableError
from memdesk_store.models import Receipt
from memdesk_store.records import Record

BATCH_ROWS = 500
_BATCH_CHARS = 2_000_000

_Batch = dict[str, list[tuple[Place, Record | Message]]]


def load(
    memory: Destination, reading: Reading, on_failure: OnFailure, on_progress: Callable[[int], object]
) -> Imported:
    summary = Imported(format=reading.format)
    for batch in _batches(reading.counted(summary, on_failure)):
        for scope, rows in batch.items():
            present = _present(memory, scope, [_stored_id(each) for _, each in rows])
            fresh = [(place, each) for place, each in rows if _stored_id(each) not in present]
            summary.already_present += len(rows) - len(fresh)
            records = [(place, each) for place, each in fresh if isinstance(each, Record)]
            outcomes = memory.try_ingest_many([record for _, record in records], scope)
            for (place, _), outcome in zip(records, outcomes, strict=True):
                if isinstance(outcome, ErasedError):
                    summary.skipped_forgotten += 1
                elif isinstance(outcome, MemdeskError):
                    fail(summary, place, outcome, on_failure)
                elif outcome.status == "spooled":
                    summary.spooled += 1
                else:
                    summary.duplicates += _merged_by(memory, scope, outcome)
                    _count(summary, scope, outcome.decision, outcome.reason)
            for _, each in fresh:
                if isinstance(each, Message):
                    _add(memory, scope, each, summary)
        on_progress(summary.read)
    return summary


def index(memory: Destination, scopes: Iterable[str]) -> None:
    # If Redis has gone, the rows are safe and the next search indexes them.
    with suppress(StoreUnavailableError):
        for scope in scopes:
            memory.index(scope, embed=False)


def _add(memory: Destination, scope: str, message: Message, summary: Imported) -> None:
    """Store one message.

    Each message gets its own `add` call and id, so `add` need not guess which messages were sent before.
    """
    record, turn, _ = message
    said = {"role": turn.role, "name": turn.speaker, "content": record.text}
    try:
        added = memory.add(
            [said], scope, turn.session, record.created_at, record.id, record.tags, record.metadata
        )
    except ConflictError:  # Another import has just stored it, under another title or session.
        summary.already_present += 1
        return
    if added.spooled:
        summary.spooled += 1
    elif added.new:
        _count(summary, scope, "create", "message")
    elif _present(memory, scope, added.message_ids):
        summary.already_present += 1
    else:
        summary.skipped_forgotten += 1


def _count(summary: Imported, scope: str, decision: str, reason: str) -> None:
    summary.stored += 1
    summary.scopes[scope] += 1
    summary.decisions[decision] += 1
    summary.reasons[reason] += 1


def _batches(rows: Iterable[tuple[Place, Record | Message]]) -> Iterator[_Batch]:
    """Split the rows into batches, each grouped by scope because a commit takes the rows of one scope.

    The rows of a scope stay in order.
    """
    batch: _Batch = defaultdict(list)
    count = size = 0
    for place, each in rows:
        record = each.record if isinstance(each, Message) else each
        batch[str(record.scope)].append((place, each))
        count, size = count + 1, size + len(record.text) + len(record.attributes())
        if count == BATCH_ROWS or size > _BATCH_CHARS:
            yield batch
            batch, count, size = defaultdict(list), 0, 0
    yield batch


def _stored_id(each: Record | Message) -> str:
    return f"{each.record.id}:0" if isinstance(each, Message) else str(each.id)


def _present(memory: Destination, scope: str, ids: list[str]) -> set[str]:
    """Those of `ids` that are already stored.

    Receipts cannot show this, because a repeated write gets its first receipt again.
    """
    try:
        return {row.id for row in memory.get_many(ids, scope)}
    except StoreUnavailableError:
        return set()  # The writes will be spooled, and their ids make the replay harmless.


def _merged_by(memory: Destination, scope: str, receipt: Receipt) -> int:
    """How many rows a write left merged. A longer text may absorb several, with an audit entry for each."""
    if receipt.decision == "modify":
        with suppress(StoreUnavailableError):
            entries = memory.history(receipt.id, scope)
            return sum(entry.row_id == receipt.id and entry.decision == "modify" for entry in entries)
    return int(receipt.decision != "create")
