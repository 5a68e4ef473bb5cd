"""Moving memories between files and a scope."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from memdesk import MemdeskError, Memory, StoreUnavailableError
from memdesk.cli.common import Json, Scope
from memdesk.cli.output import counted, fields, note, print_json, progress_bar, say
from memdesk.importing import Summary, load, read_text
from memdesk.memory import DEFAULT_SCOPE

commands = typer.Typer()


@commands.command("import")
def import_file(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(metavar="FILE", help="A text file, or - for standard input.")
    ],
    scope: Scope = DEFAULT_SCOPE,
    encoding: Annotated[str, typer.Option(help="Such as utf-16, gb18030 or cp1252.")] = "utf-8",
    as_json: Json = False,
) -> None:
    """Store each line of a file as a memory. Running it again adds nothing."""
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    with Memory() as memory, progress_bar() as bar:
        task = bar.add_task("Importing", total=size or None)

        def advance(so_far: Summary) -> None:
            bar.update(task, completed=size and file.tell(), description=counted(so_far.read, "line"))

        def complain(line: int, error: MemdeskError) -> None:
            note(f"Line {line}: {error}", "red")

        try:
            summary = load(memory, read_text(file, encoding), scope, complain, advance)
        except KeyboardInterrupt:
            bar.stop()
            note("Interrupted. Import the file again to go on: no line is stored twice.")
            raise
        if summary.stored:
            bar.update(task, description="Indexing")
            with suppress(StoreUnavailableError):  # The lines are safe, and the next search does it.
                memory.index(scope, embed=False)
    if as_json:
        print_json(summary)
    else:
        _show(summary)
    if summary.failed:
        raise typer.Exit(1)


def _show(summary: Summary) -> None:
    say(f"Read {counted(summary.read, 'line')} and stored {summary.stored:,}.")
    counts = {
        **dict(summary.decisions.most_common()),
        "already present": summary.already_present,
        "skipped as forgotten": summary.skipped_forgotten,
        "spooled": summary.spooled,
        "failed": summary.failed,
    }
    if summary.read:
        fields({f"  {name}": f"{number:>9,}" for name, number in counts.items() if number})
    if summary.reasons:
        say("Reasons: " + ", ".join(f"{name} {number:,}" for name, number in summary.reasons.most_common()))
    if summary.spooled:
        say("Redis was away, so lines were spooled to local disk. `memdesk drain` sends them on.")
