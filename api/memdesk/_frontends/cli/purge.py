"""Removing what was forgotten from the servers' files."""

from typing import Annotated

import typer

from memdesk import Memory
from memdesk._api.purge import purge as purge_files
from memdesk._frontends.cli.common import Json
from memdesk._frontends.cli.output import counted, note, print_json, progress_bar, say

commands = typer.Typer()


@commands.command()
def purge(
    timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long to wait.")] = 3600,
    as_json: Json = False,
) -> None:
    """Rewrite the server's files and empty its slow log, so that nothing forgotten is left in them."""
    with Memory() as memory, progress_bar() as bar:
        bar.add_task("Rewriting", total=None)
        purged = purge_files(memory, timeout)
    if as_json:
        print_json(purged)
    for each in purged:
        files = {"the append-only file": each.append_only_file, "the snapshot": each.snapshot}
        if not as_json:
            say(f"Rewrote {' and '.join(name for name, done in files.items() if done)} of {each.server}.")
        if not each.command_logs:
            note(
                f"{each.server} did not allow its slow log or command log to be emptied, so forgotten text "
                "may remain there. That needs SLOWLOG RESET and, on Valkey, COMMANDLOG RESET.",
                "yellow",
            )
        elif not as_json:
            say("Emptied its logs of slow and large commands.")
        if each.replicas:
            replicas = counted(each.replicas, "replica")
            note(f"{each.server} has {replicas}. Run this again with MEMDESK_URL set to each.", "yellow")
    note("Backups, exports and disk snapshots made before the forget still hold the text.")
