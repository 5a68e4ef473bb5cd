"""Checking an installation."""

from typing import TYPE_CHECKING, Annotated

import typer

from memdesk import Settings
from memdesk._frontends.cli.common import Json
from memdesk._frontends.cli.output import counted, print_json, progress_bar, say, table

if TYPE_CHECKING:
    from memdesk._api.doctor import Finding

commands = typer.Typer()


@commands.command()
def doctor(
    deep: Annotated[bool, typer.Option("--deep", help="Also read every row and check the indexes.")] = False,
    as_json: Json = False,
) -> None:
    """Check the store, workers, beat, spool and models, and say how to mend what is wrong."""
    from memdesk._api.doctor import examine  # Imported here so that other commands start faster.

    with progress_bar() as bar:
        task = bar.add_task("Checking", total=None)
        findings = examine(
            Settings(), deep, lambda done, total: bar.update(task, completed=done, total=total)
        )
    errors, warnings = (sum(each.level == level for each in findings) for level in ("error", "warning"))
    if as_json:
        print_json({"ok": not errors, "errors": errors, "warnings": warnings, "findings": findings})
    else:
        table(("level", "check", "finding"), (row for each in findings for row in _rows(each)))
        say()
        say(f"{counted(errors, 'error')}, {counted(warnings, 'warning')}.", "red" if errors else "")
    if errors:
        raise typer.Exit(1)


def _rows(finding: "Finding") -> list[tuple[str, str, str]]:
    first, *more = finding.message.splitlines()
    more += [f"To mend: {finding.remedy}"] if finding.remedy else []
    return [(finding.level, finding.check, first), *(("", "", line) for line in more)]
