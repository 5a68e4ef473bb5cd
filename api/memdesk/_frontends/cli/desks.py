"""Looking at desks, deleting them, and keeping their big desks in files."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memdesk import BudgetError, ConflictError, MemdeskError, Memory, NotFoundError, estimate_tokens
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli import desk_files, desk_views
from memdesk._frontends.cli.common import Json, Scope, open_scope
from memdesk._frontends.cli.output import counted, note, print_json, report, say, table

commands = typer.Typer()
desks = typer.Typer(no_args_is_help=True, help="Look at, delete, export and import desks.")
commands.add_typer(desks, name="desk")

Session = Annotated[str, typer.Argument(metavar="SESSION", help="The desk's session.")]
OneSession = Annotated[str | None, typer.Option("--session", help="Only this session's desk.")]


@desks.command("list")
def list_desks(scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """List the scope's desks."""
    with open_scope(scope) as memory:
        found = {name: memory.desk(name, scope=scope, create=False).stats() for name in memory.desks(scope)}
    if as_json:
        print_json([{"session": name, **dict(stats)} for name, stats in found.items()])
        return
    table(
        ("BUDGET", "FULL", "TURN", "EVICTIONS", "SESSION"),
        (
            (f"{s.budget:,}", desk_views.fullness(s), f"{s.turn:,}", f"{s.evicted_count:,}", name)
            for name, s in found.items()
        ),
        f"No desks in the scope {scope!r}.",
    )


@desks.command()
def show(
    session: Session,
    scope: Scope = DEFAULT_SCOPE,
    everything: Annotated[bool, typer.Option("--all", help="List the archive's items too.")] = False,
    as_json: Json = False,
) -> None:
    """Draw how full a desk is, and with what."""
    with open_scope(scope) as memory:
        desk = memory.desk(session, scope=scope, create=False)
        stats, items = desk.stats(), [item for item in desk.items() if everything or not item.evicted]
    if as_json:
        print_json({"session": session, **dict(stats), "items": items})
        return
    desk_views.draw(stats)
    say()
    desk_views.items_table(items)


@desks.command()
def recall(
    session: Session,
    ref: Annotated[str, typer.Argument(metavar="REF", help="An item's ref, such as r12.")],
    scope: Scope = DEFAULT_SCOPE,
    as_json: Json = False,
) -> None:
    """Print an item whole, evicted or not. The desk stays as it is."""
    with open_scope(scope) as memory:
        text = memory.desk(session, scope=scope, create=False).read(ref)
    if as_json:
        print_json({"ref": ref, "text": text})
        return
    for line in text.split("\n"):
        say(line)


@desks.command()
def delete(
    session: Session,
    scope: Scope = DEFAULT_SCOPE,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Erase a desk and its archive. It cannot be undone."""
    with open_scope(scope) as memory:
        desk = memory.desk(session, scope=scope, create=False)
        if not yes and sys.stdin.isatty():
            typer.confirm(f"Erase the desk {session!r} and its archive?", abort=True, err=True)
        desk.delete()
    report(as_json, {"deleted": session}, f"Deleted the desk {session!r}.")


@desks.command("export")
def export_desks(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Where to write.")],
    scope: Scope = DEFAULT_SCOPE,
    session: OneSession = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite edits that were not imported.")] = False,
    as_json: Json = False,
) -> None:
    """Write each big desk to a folder of text files."""
    wanted = []
    with open_scope(scope) as memory:
        existing = memory.desks(scope)
        for name in existing if session is None else [session]:
            desk = memory.desk(name, scope=scope, create=False)
            stats = desk.stats()
            wanted.append(desk_files.Saved(name, stats.budget, stats.reserve, desk.big_desk()))
    if not force and (
        edited := [path for saved in wanted for path in desk_files.edited(folder, saved, scope)]
    ):
        raise ConflictError(
            "Nothing was exported, as these files may hold edits that were not imported:\n"
            + "".join(f"  {path}\n" for path in edited)
            + "Keep them with `memdesk desk import`, or overwrite them with --force."
        )
    written = {saved.session: str(desk_files.write(folder, saved)) for saved in wanted}
    for path, name in desk_files.sessions(folder) if session is None else ():
        if name not in existing:
            note(
                f"Warning: {path} is of the desk {name!r}, which is not in the scope {scope!r}. "
                "An import would create it. If it was deleted, delete the folder.",
                "yellow",
            )
    report(as_json, {"exported": written}, f"Exported {counted(len(written), 'desk')} to {folder}.")


@desks.command("import")
def import_desks(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", exists=True, file_okay=False, help="What `export` wrote.")
    ],
    scope: Scope = DEFAULT_SCOPE,
    session: OneSession = None,
    as_json: Json = False,
) -> None:
    """Set big desks from their files. Any text that this replaces goes to the desk's archive."""
    wanted = {
        path: saved for path, saved in desk_files.read(folder).items() if session in (None, saved.session)
    }
    if not wanted:
        raise NotFoundError(f"{folder} holds no desk for the session {session!r}.")
    result: dict[str, list[str]] = {"imported": [], "unchanged": []}
    with Memory() as memory:
        existing = set(memory.desks(scope))
        for path, saved in wanted.items():
            try:
                changed = _restore(memory, scope, saved, saved.session in existing)
            except BudgetError as error:
                raise BudgetError(f"The import stopped at the desk {saved.session!r}. {error}") from None
            desk_files.mark_imported(path, saved, scope)
            result["imported" if changed else "unchanged"].append(saved.session)
    imported, unchanged = map(len, result.values())
    report(as_json, result, f"Imported {counted(imported, 'desk')}; {unchanged:,} unchanged.")


def _restore(memory: Memory, scope: str, saved: desk_files.Saved, exists: bool) -> bool:
    if exists:
        if memory.desk(saved.session, scope=scope, create=False).big_desk() == saved.big:
            return False
        # Passing the counter records which one measured the sizes. If the desk's owner uses a different
        # counter, the sizes are then measured again.
        memory.desk(saved.session, scope=scope, counter=estimate_tokens).restore_big_desk(saved.big)
        return True
    desk = memory.desk(saved.session, saved.budget, scope, reserve=saved.reserve)
    try:
        desk.restore_big_desk(saved.big)
    except MemdeskError:
        desk.delete()
        raise
    return True
