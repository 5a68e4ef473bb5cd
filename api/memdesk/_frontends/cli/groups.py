"""Tells the user which other texts a forget or a replacement affects."""

from collections.abc import Callable, Iterator, Sequence

from memdesk import Forgotten, Memory, Row
from memdesk._frontends.cli.output import counted, note
from memdesk._frontends.distinct import distinct_rows

Writer = Callable[[str, str], None]

_LISTED = 20


def group_of(memory: Memory, row: Row) -> Iterator[Row]:
    """Yield the rows of this row's merge group level by level, beginning with the survivor."""
    ids = [row.survivor_id]
    while ids:
        level = memory.get_many(ids, row.scope)
        yield from level
        ids = [id for member in level for id in member.merged_from]


def tell_erased_with(memory: Memory, id: str, scope: str) -> None:
    if others := memory.forgotten_with(id, scope):
        _list(f"This also erases {counted(len(others), 'other text')}:", others)
        note(
            "To keep one, undo its merge first with `memdesk revert ID`. "
            "`discard`, in Python or over HTTP, erases one write alone."
        )


def tell_superseded_with(memory: Memory, id: str, scope: str) -> None:
    for old in memory.get_many([id], scope):
        if old.status == "superseded":
            texts = distinct_rows(memory, [old.id, *(row.id for row in group_of(memory, old))], scope)
            if others := texts[1:]:
                _list(f"Superseded with it, {counted(len(others), 'other text')}:", others)
                note("If one still holds, ingest it again.")


def tell_reactivated(memory: Memory, ids: Sequence[str], scope: str) -> None:
    """List those of these rows that are now active, as having become active again."""
    if back := [row for row in memory.get_many(ids, scope) if row.status == "active"]:
        _list(f"Active again, {counted(len(back), 'shorter memory', 'shorter memories')} that it held:", back)


def tell_matched(memory: Memory, foreseen: Forgotten, scope: str, write: Writer = note) -> None:
    """List what a forget would erase and keep. Equal texts are listed once."""
    for heading, ids in (
        ("To be erased", foreseen.erased),
        ("Kept, though they tell the fact", foreseen.kept),
    ):
        if rows := distinct_rows(memory, ids, scope):
            texts = f" with {counted(len(rows), 'distinct text')}" if len(rows) < len(ids) else ""
            _list(f"{heading}, {counted(len(ids), 'memory', 'memories')}{texts}:", rows, write)


def tell_outcome(memory: Memory, foreseen: Forgotten, scope: str, write: Writer = note) -> None:
    """Like `tell_matched`, for a forget by id. It adds that --everywhere would erase the kept rows too."""
    tell_matched(memory, foreseen, scope, write)
    if foreseen.kept:
        write(
            "To erase those too, add --everywhere now: afterwards each must be forgotten by its own id.", ""
        )


def _list(heading: str, rows: Sequence[Row], write: Writer = note) -> None:
    write(heading, "yellow")
    for row in rows[:_LISTED]:
        write(f"  {row.id}  {row.text[:200]}", "")
    if len(rows) > _LISTED:
        write(f"  and {len(rows) - _LISTED:,} more texts", "")
