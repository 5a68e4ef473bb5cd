"""Undoing one of the gate's merges."""

from memdesk import MemdeskError, Memory
from memdesk._frontends.cli.output import say
from memdesk._frontends.cli.views import rows_table

TITLE = "Nothing is lost: every merge can be undone"


def play(memory: Memory) -> None:
    contained = [row for row in memory.rows(status="merged") if row.merge_reason == "contained"]
    if not contained:
        raise MemdeskError("The gate made no merge to revert.")
    row = contained[-1]
    rows_table([memory.get(row.survivor_id), row])
    say()
    say(f"After `memdesk revert {row.id}`:")
    restored = memory.revert(row.id)
    rows_table([memory.get(row.survivor_id), restored])
