"""Storing, reading and reverting memories."""

import json
import sys
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Literal

import typer

from memdesk import InvalidInputError, MemdeskError, Memory, Record, StoreUnavailableError
from memdesk.cli.common import Json, MemoryId, Scope, open_scope
from memdesk.cli.groups import group_of, tell_reactivated, tell_superseded_with
from memdesk.cli.output import fields, print_json, report, say, table
from memdesk.cli.views import audit_table, moment, receipts_table, rows_table
from memdesk.memory import DEFAULT_SCOPE
from memdesk_store.records import DEFAULT_IMPORTANCE

commands = typer.Typer()


@commands.command()
def ingest(
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Each argument is one memory.")],
    scope: Scope = DEFAULT_SCOPE,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat it for more.")] = None,
    importance: Annotated[float, typer.Option(help="From 0 to 1.")] = DEFAULT_IMPORTANCE,
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="A JSON object.")] = None,
    id: Annotated[str | None, typer.Option(help="Your own id, which makes a retry harmless.")] = None,
    no_dedupe: Annotated[
        bool, typer.Option("--no-dedupe", help="Never merge it: it really repeats.")
    ] = False,
    replaces: Annotated[str | None, typer.Option(metavar="ID", help="The memory it supersedes.")] = None,
    ttl: Annotated[float | None, typer.Option(metavar="SECONDS", help="Forget it after this long.")] = None,
    as_json: Json = False,
) -> None:
    """Store memories, and show what the gate decided."""
    if len(texts) > 1 and (id is not None or replaces is not None):
        raise typer.BadParameter("--id and --replaces take one TEXT. Put quotes around a text with spaces.")
    shared = {
        "tags": tags,
        "importance": importance,
        "metadata": _parse_object(metadata, "--metadata"),
        "ttl": ttl,
    }
    records = [Record(text=text, id=id, dedupe=not no_dedupe, replaces=replaces, **shared) for text in texts]
    receipts = []
    with Memory() as memory:
        for outcome in memory.try_ingest_many(records, scope):
            if isinstance(outcome, MemdeskError):
                raise outcome
            receipts.append(outcome)
        if as_json:
            print_json(receipts)
        else:
            receipts_table(receipts, texts)
        if replaces is not None and receipts[0].status != "spooled":
            with suppress(StoreUnavailableError):  # The write is stored, and must not look failed.
                tell_superseded_with(memory, replaces, scope)
                tell_reactivated(memory, receipts[0].reactivated, scope)


@commands.command("list")
def list_rows(
    scope: Scope = DEFAULT_SCOPE,
    status: Annotated[
        Literal["active", "merged", "superseded", "all"], typer.Option(help="Which memories.")
    ] = "active",
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N.")] = None,
    as_json: Json = False,
) -> None:
    """List memories in order of arrival."""
    with open_scope(scope) as memory:
        rows = islice(
            memory.rows(scope, None if status == "all" else status), limit and min(limit, sys.maxsize)
        )
        if as_json:
            print_json(rows)
        else:
            which = "memories" if status == "all" else f"{status} memories"
            rows_table(rows, f"No {which} in the scope {scope!r}.")


@commands.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="QUERY...", help="What to look for.")],
    scope: Scope = DEFAULT_SCOPE,
    limit: Annotated[int, typer.Option(metavar="N", help="At most N memories.")] = 10,
    offset: Annotated[int, typer.Option(metavar="N", help="Skip the best N.")] = 0,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="A tag that it must have.")] = None,
    where: Annotated[str | None, typer.Option(metavar="JSON", help="Metadata that it must have.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Such as 2030-05-21T09:00.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Written before this.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Superseded memories too.")] = False,
    as_json: Json = False,
) -> None:
    """Find memories, best first."""
    start, end, metadata = (
        _parse_time(since, "--since"),
        _parse_time(until, "--until"),
        _parse_object(where, "--where"),
    )
    with open_scope(scope) as memory:
        hits = memory.search(
            " ".join(words),
            scope,
            limit,
            tags,
            metadata,
            offset=offset,
            since=start,
            until=end,
            history=history,
        )
    if as_json:
        print_json(hits)
    else:
        lines: list[tuple[str, ...]] = []
        for hit in hits:
            lines.append((hit.id, f"{hit.score:.2f}", hit.status, hit.text))
            lines += (("", "", "also", text) for text in hit.wordings)
        table(("id", "score", "status", "text"), lines, f"No memory matches in the scope {scope!r}.")


@commands.command()
def show(id: MemoryId, scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """Show a memory in full, with its group and its history."""
    with open_scope(scope) as memory:
        row = memory.get(id, scope)
        group, history = list(group_of(memory, row)), memory.history(id, scope)
    if as_json:
        print_json(dict(row) | {"group": group, "history": history})
        return
    fields(
        {
            "id": row.id,
            "text": row.text,
            "status": row.status,
            "merged into": row.merged_into and f"{row.merged_into} ({row.merge_reason})",
            "superseded by": row.superseded_by,
            "tags": ", ".join(row.tags),
            "importance": row.importance,
            "metadata": json.dumps(row.metadata, ensure_ascii=False) if row.metadata else None,
            "dedupe": None if row.dedupe else "off",
            "created": moment(row.created_at),
            "last seen": moment(row.last_seen_at),
            "expires": moment(row.expires_at),
        }
    )
    if len(group) > 1:
        say()
        say("Group, survivor first", "bold cyan")
        rows_table(group)
    say()
    say("History", "bold cyan")
    audit_table(history)


@commands.command()
def revert(id: MemoryId, scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """Undo a memory's merge or replacement."""
    with open_scope(scope) as memory:
        row = memory.revert(id, scope)
    report(as_json, row, f"Reverted. {row.id} is {row.status}: {row.text}")


@commands.command()
def scopes(as_json: Json = False) -> None:
    """List the scopes that have been written to."""
    with Memory() as memory:
        names = memory.scopes()
        if as_json:
            print_json(names)
            return
        counts = ((memory.stats(name).rows, name) for name in names)
        lines = ((f"{rows.active:,}", f"{rows.total:,}", name) for rows, name in counts)
        table(("active", "total", "scope"), lines, "No scopes yet.")


def _parse_time(text: str | None, option: str) -> datetime | None:
    """Local time, unless it names a zone."""
    try:
        return None if text is None else datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InvalidInputError(f"{option} must be a date or time, such as 2030-05-21T09:00.") from None


def _parse_object(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f'{option} must be JSON, such as {{"source": "chat"}}. {error}') from None
