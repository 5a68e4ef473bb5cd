"""Telling the user of the other texts that go with a memory."""

from collections.abc import Iterator, Sequence

from memdesk import Memory, Row
from memdesk.cli.output import counted, note
from memdesk_gate.normalise import normalise

_LISTED = 20


def group_of(memory: Memory, row: Row) -> Iterator[Row]:
    """From the survivor down."""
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
        texts: dict[str, Row] = {}
        for row in (old, *group_of(memory, old)):
            texts.setdefault(normalise(row.text), row)
        if old.status == "superseded" and (others := list(texts.values())[1:]):
            _list(f"Superseded with it, {counted(len(others), 'other text')}:", others)
            note("If one still holds, ingest it again.")


def _list(heading: str, rows: Sequence[Row]) -> None:
    note(heading, "yellow")
    for row in rows[:_LISTED]:
        note(f"  {row.id}  {row.text[:200]}")
    if len(rows) > _LISTED:
        note(f"  and {len(rows) - _LISTED:,} more, which `memdesk show` lists")
