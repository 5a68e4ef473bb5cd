"""Adding conversations, drawing facts from them, and getting a block for a prompt."""

from typing import Annotated

import typer

from memdesk import Memory
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.common import (
    ONLY_DEFAULT,
    AsOf,
    Json,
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
    open_scope,
)
from memdesk._frontends.cli.output import counted, note, print_json, print_text, progress_bar, report
from memdesk._frontends.cli.values import parse_json, parse_range, parse_time

commands = typer.Typer()


@commands.command()
def add(
    file: Annotated[typer.FileBinaryRead, typer.Argument(metavar="FILE", help="- is standard input.")],
    scope: Scope = DEFAULT_SCOPE,
    session: Annotated[
        str | None, typer.Option(help="The conversation's name. Sent again, it adds only its new turns.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was said, if not now.")] = None,
    id: Annotated[str | None, typer.Option(help="Your own id, which makes a retry harmless.")] = None,
    tags: NewTags = None,
    metadata: NewMetadata = None,
    encoding: Annotated[str, typer.Option(help="Such as gb18030 (for GBK) or cp1252.")] = "utf-8",
    as_json: Json = False,
) -> None:
    """Keep a conversation: a JSON list of messages, an object with "messages", or JSON Lines."""
    from memdesk._frontends.cli.message_files import (
        read_messages,  # It is imported here so that other commands start faster.
    )

    said_at, attached = parse_time(at, "--at"), parse_json(metadata, "--metadata")
    messages = read_messages(file, encoding, lambda warning: note(warning, "yellow"))
    with Memory() as memory:
        added = memory.add(messages, scope, session, said_at, id, tags or (), attached)
    parts = [f"{'Spooled' if added.spooled else 'Added'} {counted(added.new, 'message')}."]
    if known := len(added.message_ids) - added.new:
        parts.append(f"{counted(known, 'was', 'were')} there already.")
    if left_out := len(messages) - len(added.message_ids):
        parts.append(f"Left out {left_out:,} with no text from the user or the assistant.")
    if added.spooled:
        parts.append("Redis is away, and will get them when it is back.")
    report(as_json, added, " ".join(parts))


@commands.command()
def context(
    words: Annotated[list[str], typer.Argument(metavar="QUERY...", help="What the model is to be asked.")],
    scopes: Scopes = ONLY_DEFAULT,
    budget: Annotated[int, typer.Option(metavar="TOKENS", help="The most that the block may take.")] = 2_000,
    as_of: AsOf = None,
    tags: Tagged = None,
    where: Where = None,
    kind: OfKind = None,
    session: OfSession = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """Print what is remembered that bears on a query, as a block for a prompt."""
    then, conditions = parse_time(as_of, "--as-of"), parse_json(where, "--where")
    start, end = parse_range(since, until)
    with open_scope(*scopes) as memory:
        found = memory.context(
            " ".join(words),
            scopes,
            budget,
            None,
            then,
            tags,
            conditions,
            kind=kind,
            session=session,
            since=start,
            until=end,
        )
    if as_json:
        print_json(found)
    elif found:
        print_text(found.text)
    else:
        note("Nothing that is remembered bears on this.")


@commands.command()
def extract(scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """Draw facts from the waiting messages here and now, with MEMDESK_EXTRACTOR."""
    with open_scope(scope) as memory, progress_bar() as bar:
        bar.add_task("Extracting", total=None)
        result = memory.extract(scope)
    report(
        as_json,
        result,
        f"Drew {counted(result.facts, 'fact')} from {counted(result.messages, 'message')} "
        f"in the scope {scope!r}. {result.waiting:,} waiting.",
    )
    if result.note:
        if not result.failed:  # Each failure has been logged as a warning.
            note(result.note, "yellow")
        raise typer.Exit(1)
