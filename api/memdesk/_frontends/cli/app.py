"""Gathers the commands, and turns whatever goes wrong into a message and an exit status."""

import logging
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Annotated

import typer

import memdesk
from memdesk import InvalidInputError, MemdeskError
from memdesk._frontends.cli import (
    conversations,
    demo,
    desks,
    doctor,
    forgetting,
    gate,
    logins,
    mcp,
    memories,
    processes,
    purge,
    serving,
    stats,
    tidying,
    transfer,
)
from memdesk._frontends.cli.output import note, say

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show variables, and those hold memories.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (
    conversations,
    memories,
    forgetting,
    desks,
    transfer,
    tidying,
    stats,
    gate,
    doctor,
    purge,
    processes,
    serving,
    logins,
    mcp,
    demo,
):
    app.add_typer(group.commands)


def _version(wanted: bool) -> None:
    if wanted:
        say(f"memdesk {memdesk.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """The memory of an LLM agent. It uses the Redis at MEMDESK_URL, or else its own in MEMDESK_HOME."""


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"{record.levelname.capitalize()}: {record.getMessage()}", "yellow")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the `memdesk` command with these arguments or those of the process. It raises `SystemExit`."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, warnings = logging.getLogger("memdesk"), _Warnings(logging.WARNING)
    logger.addHandler(warnings)
    try:
        try:
            _check_decoded(arguments)
            app(arguments, prog_name="memdesk")
        finally:
            logger.removeHandler(warnings)
            print(end="", flush=True)
    except (MemdeskError, OSError) as error:
        if isinstance(error, OSError):
            # Python flushes stdout again at exit, and would report the same full disk or broken pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            for line in f"Error: {error}".split("\n"):
                note(line, "red")
        sys.exit(2 if isinstance(error, InvalidInputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _check_decoded(arguments: Sequence[str]) -> None:
    for position, argument in enumerate(arguments, 1):
        # Bytes that are not UTF-8 are allowed in the name of an existing file.
        if any("\udc80" <= character <= "\udcff" for character in argument) and not os.path.lexists(argument):
            raise InvalidInputError(f"Argument {position} is not valid UTF-8. Check the terminal's encoding.")
