"""A real worker settles the queue, and merges a duplicate that the gate never saw."""

import time

from memdesk import MemdeskError, Memory, Stats
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.output import say, table
from memdesk._frontends.cli.views import proposals_table

TITLE = "A Celery worker reviews what was queued"

# The worker may have its models to load first.
PATIENCE_SECONDS = 300
_DUPLICATE = "Mara drinks coffee in the morning!"


def settled(memory: Memory, scope: str = DEFAULT_SCOPE) -> Stats:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (stats := memory.stats(scope)).pending and time.monotonic() < deadline:
        time.sleep(0.05)
    if stats.pending or stats.dead_letters:
        raise MemdeskError(f"The worker did not settle the queue within {PATIENCE_SECONDS} seconds.")
    return stats


def play(memory: Memory) -> None:
    memory.set_gate(False)
    receipt = memory.ingest(_DUPLICATE)
    memory.set_gate(True)
    say("With the gate off, a duplicate gets in:")
    table(
        ("decision", "reason", "status", "text"),
        [(receipt.decision, receipt.reason, receipt.status, _DUPLICATE)],
    )

    stats = settled(memory)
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
        say("Pairs that cannot both be true stay active, and are left to a person:")
        proposals_table(proposals)
