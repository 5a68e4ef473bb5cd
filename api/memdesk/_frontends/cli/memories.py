"""Storing, reading, changing and reverting memories."""

import json
import sys
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any, Literal

import typer

from memdesk import MemdeskError, Memory, Record, StoreUnavailableError
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.common import (
    ONLY_DEFAULT,
    AsOf,
    Json,
    MemoryId,
    NewMetadata,
    NewTags,
    OfKind,
    OfSession,
    Scope,
    Scopes,
    Since,
    Tagged,
    Until,
    Where,
    at_most_one,
    open_scope,
)
from memdesk._frontends.cli.groups import group_of, tell_reactivated, tell_superseded_with
from memdesk._frontends.cli.output import fields, print_json, report, say, table
from memdesk._frontends.cli.values import parse_json, parse_range, parse_time
from memdesk._frontends.cli.views import audit_table, hits_table, moment, receipts_table, rows_table
from memdesk_store.records import DEFAULT_IMPORTANCE

commands = typer.Typer()


@commands.command()
def ingest(
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Each argument is one memory.")],
    scope: Scope = DEFAULT_SCOPE,
    tags: NewTags = None,
    importance: Annotated[float, typer.Option(help="From 0 to 1.")] = DEFAULT_IMPORTANCE,
    metadata: NewMetadata = None,
    id: Annotated[str | None, typer.Option(help="Your own id, which makes a retry harmless.")] = None,
    no_dedupe: Annotated[
        bool, typer.Option("--no-dedupe", help="Never merge it: it really repeats.")
    ] = False,
    replaces: Annotated[str | None, typer.Option(metavar="ID", help="The memory it supersedes.")] = None,
    ttl: Annotated[float | None, typer.Option(metavar="SECONDS", help="Forget it after this long.")] = None,
    created_at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it was said, if not now.")
    ] = None,
    valid_from: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it began to hold, if not when it was said.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Store memories, and show what the gate decided."""
    if len(texts) > 1 and (id is not None or replaces is not None):
        raise typer.BadParameter("--id and --replaces take one TEXT. Put quotes around a text with spaces.")
    shared = {
        "tags": tags,
        "importance": importance,
        "metadata": parse_json(metadata, "--metadata"),
        "ttl": ttl,
        "created_at": parse_time(created_at, "--created-at"),
        "valid_from": parse_time(valid_from, "--valid-from"),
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


@commands.command()
def update(
    id: MemoryId,
    scope: Scope = DEFAULT_SCOPE,
    text: Annotated[str | None, typer.Option(help="A new text. The old one is kept as history.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Its new tags. Repeat it for more.")] = None,
    importance: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    metadata: NewMetadata = None,
    ttl: Annotated[float | None, typer.Option(metavar="SECONDS", help="Forget it after this long.")] = None,
    no_tags: Annotated[bool, typer.Option("--no-tags", help="Remove its tags.")] = False,
    no_metadata: Annotated[bool, typer.Option("--no-metadata", help="Remove its metadata.")] = False,
    no_ttl: Annotated[bool, typer.Option("--no-ttl", help="Keep it for good.")] = False,
    as_json: Json = False,
) -> None:
    """Change a memory. What is left out is kept."""
    at_most_one(tag=tags, no_tags=no_tags)
    at_most_one(metadata=metadata is not None, no_metadata=no_metadata)
    at_most_one(ttl=ttl is not None, no_ttl=no_ttl)
    given = {"text": text, "tags": tags or None, "importance": importance, "ttl": ttl}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if metadata is not None:
        changes["metadata"] = parse_json(metadata, "--metadata")
    cleared = {"tags": no_tags, "metadata": no_metadata, "ttl": no_ttl}
    changes |= {name: None for name, wanted in cleared.items() if wanted}
    if not changes:
        raise typer.BadParameter("Say what to change: --text, --tag, --importance, --metadata or --ttl.")
    with open_scope(scope) as memory:
        row = memory.update(id, scope, **changes)
    which = row.id if row.id == id else f"Its current version, {row.id},"
    report(as_json, row, f"Updated. {which} is {row.status}: {row.text}")


@commands.command("list")
def list_rows(
    scope: Scope = DEFAULT_SCOPE,
    status: Annotated[
        Literal["active", "merged", "superseded", "all"], typer.Option(help="Which memories.")
    ] = "active",
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N.")] = None,
    tags: Tagged = None,
    where: Where = None,
    kind: OfKind = None,
    session: OfSession = None,
    as_json: Json = False,
) -> None:
    """List memories in order of arrival."""
    with open_scope(scope) as memory:
        wanted = None if status == "all" else status
        found = memory.rows(scope, wanted, tags, parse_json(where, "--where"), kind, session=session)
        rows = islice(found, limit and min(limit, sys.maxsize))
        if as_json:
            print_json(rows)
        else:
            which = "memories" if status == "all" else f"{status} memories"
            which += " match" if tags or where or kind or session else ""
            rows_table(rows, f"No {which} in the scope {scope!r}.")


@commands.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="QUERY...", help="What to look for.")],
    scopes: Scopes = ONLY_DEFAULT,
    limit: Annotated[int, typer.Option(metavar="N", help="At most N memories.")] = 10,
    offset: Annotated[int, typer.Option(metavar="N", help="Skip the best N.")] = 0,
    tags: Tagged = None,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    history: Annotated[bool, typer.Option("--history", help="Superseded memories too.")] = False,
    as_of: AsOf = None,
    kind: OfKind = None,
    session: OfSession = None,
    as_json: Json = False,
) -> None:
    """Find memories, best first."""
    start, end = parse_range(since, until)
    then, metadata = parse_time(as_of, "--as-of"), parse_json(where, "--where")
    with open_scope(*scopes) as memory:
        hits = memory.search(
            " ".join(words),
            scopes,
            limit,
            tags,
            metadata,
            offset=offset,
            since=start,
            until=end,
            history=history,
            as_of=then,
            kind=kind,
            session=session,
        )
    if as_json:
        print_json(hits)
    else:
        hits_table(hits, list(dict.fromkeys(scopes)))


@commands.command()
def show(id: MemoryId, scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """Show a memory in full, with its group and its history."""
    with open_scope(scope) as memory:
        row = memory.get(id, scope)
        group, history = list(group_of(memory, row)), memory.history(id, scope)
        sources = memory.get_many(row.sources, scope)
    if as_json:
        print_json(dict(row) | {"group": group, "history": history})
        return
    fields(
        {
            "id": row.id,
            "text": row.text,
            "kind": row.kind,
            "speaker": f"{row.speaker} ({row.role})" if row.speaker else row.role,
            "session": row.session,
            "sources": ", ".join(row.sources),
            "status": row.status,
            "merged into": row.merged_into and f"{row.merged_into} ({row.merge_reason})",
            "superseded by": row.superseded_by,
            "tags": ", ".join(row.tags),
            "importance": row.importance,
            "metadata": json.dumps(row.metadata, ensure_ascii=False) if row.metadata else None,
            "dedupe": None if row.dedupe or row.kind == "message" else "off",
            "created": moment(row.created_at),
            "last seen": moment(row.last_seen_at),
            "valid from": moment(row.valid_from) if row.valid_from != row.created_at else None,
            "valid until": moment(row.valid_until),
            "expires": moment(row.expires_at),
        }
    )
    if len(group) > 1:
        say()
        say("Group, survivor first", "bold cyan")
        rows_table(group)
    if sources:
        say()
        say("Drawn from", "bold cyan")
        rows_table(sources)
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
