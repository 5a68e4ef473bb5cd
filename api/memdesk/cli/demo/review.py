"""A real worker settles the queue, and merges a duplicate that the gate never saw."""

import time

from memdesk import MemdeskError, Memory
from memdesk.cli.output import say, table
from memdesk.cli.views import proposals_table

TITLE = "A Celery worker reviews what was queued"

PATIENCE_SECONDS = 60
_DUPLICATE = "Mara drinks coffee in the morning!"


def play(memory: Memory) -> None:
    memory.set_gate(False)
    receipt = memory.ingest(_DUPLICATE)
    memory.set_gate(True)
    say("With the gate off, a duplicate gets in:")
    table(
        ("decision", "reason", "status", "text"),
        [(receipt.decision, receipt.reason, receipt.status, _DUPLICATE)],
    )

    deadline = time.monotonic() + PATIENCE_SECONDS
    while (stats := memory.stats()).pending and time.monotonic() < deadline:
        time.sleep(0.05)
    if stats.pending or stats.dead_letters:
        raise MemdeskError(f"The worker did not settle the queue within {PATIENCE_SECONDS} seconds.")

    say()
    say(f"The worker reviewed {stats.reviewed} memories, and the queue is empty:")
    rows = {row.id: row for row in memory.rows(status=None)}
    lines = [
        (entry.decision, entry.reason, rows[entry.row_id].status, rows[entry.row_id].text)
        for entry in memory.audit()
        if entry.action == "memory.review.ingest"
    ]
    table(("decision", "reason", "status", "text"), lines)
    if proposals := memory.proposals():
        say()
        say("Close pairs that no rule can settle stay apart, and are left to a person:")
        proposals_table(proposals)
