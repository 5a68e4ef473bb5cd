"""Moving memories between files and the store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from memdesk import MemdeskError, Memory, Settings
from memdesk._api.importing.options import DateOrder, Format, Options, Place
from memdesk._frontends.cli.common import Json, at_most_one
from memdesk._frontends.cli.output import note, print_json, print_json_lines, progress_bar

if TYPE_CHECKING:
    from memdesk._api.importing.folders import Folder
    from memdesk._api.importing.formats import Reader

commands = typer.Typer()

# No caller waits on a single row of an import, so the gate gets longer than usual. Otherwise it could time
# out on a busy machine and miss a merge.
_GATE_BUDGET_MS = 5_000
_OF_A_STORE = {"stored", "spooled", "already_present", "skipped_forgotten"}
_OF_A_DRY_RUN = {"dry_run", "active", "groups"}


@commands.command("import")
def import_file(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A file, a folder or a zip. - is standard input.")
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the duplicates and store nothing. It needs no Redis.")
    ] = False,
    scope: Annotated[
        str | None,
        typer.Option(
            "--scope", "-s", help="Where one owner's file goes. Without it, each owner has a scope."
        ),
    ] = None,
    scope_prefix: Annotated[str, typer.Option(help="Put this in front of each owner's scope.")] = "",
    format: Annotated[Format | None, typer.Option(help="Without it, the content tells.")] = None,
    encoding: Annotated[str, typer.Option(help="Such as gb18030 (for GBK) or cp1252.")] = "utf-8",
    column: Annotated[
        str | None, typer.Option(help="The column or field with the text; its number if there is no header.")
    ] = None,
    owner_column: Annotated[
        str | None, typer.Option(help="The column or field that says whose memory it is.")
    ] = None,
    ignore_owners: Annotated[
        bool,
        typer.Option("--ignore-owners", help="Put all owners in one scope, where their facts may merge."),
    ] = False,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 03/04/2025.")] = None,
    include_inactive: Annotated[
        bool,
        typer.Option("--include-inactive", help="Also store what the file marks as deleted or archived."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Store notes, tables or conversations, or restore an export. Running it again adds nothing."""
    # The readers take a while to load, and no other command needs them.
    from memdesk._api.importing.folders import open_input
    from memdesk._api.importing.formats import Reader

    at_most_one(scope=scope, scope_prefix=scope_prefix)
    at_most_one(owner_column=owner_column, ignore_owners=ignore_owners)
    settings = Settings()
    if "gate_budget_ms" not in settings.model_fields_set:
        settings = settings.model_copy(update={"gate_budget_ms": _GATE_BUDGET_MS})
    options = Options(
        format,
        column,
        owner_column,
        ignore_owners,
        scope,
        scope_prefix,
        date_order,
        settings.timezone,
        include_inactive,
    )
    with ExitStack() as stack:
        with _progress("Opening", None):
            given = typer.get_binary_stream("stdin") if file == "-" else file
            files = stack.enter_context(open_input(given, options, encoding))
        if isinstance(files, Reader) and files.format == "memdesk":
            sound = _restore(files, options, None if dry_run else settings, as_json)
        else:
            sound = _import(files, options, None if dry_run else settings, as_json)
    if not sound:
        raise typer.Exit(1)


@commands.command("export")
def export(
    scope: Annotated[str | None, typer.Option("--scope", "-s", help="Without it, every scope.")] = None,
    _: Annotated[
        bool, typer.Option("--json", help="Changes nothing: an export is always JSON Lines.")
    ] = False,
) -> None:
    """Write rows, links, bans, the audit log and desks to standard output, for `import` to restore."""
    with Memory() as memory:
        print_json_lines(memory.export(scope))


def _import(files: "Reader | Folder", options: Options, settings: Settings | None, as_json: bool) -> bool:
    """Import the files, and return whether no record failed. With no settings it is a dry run."""
    from memdesk._api.importing.loader import load
    from memdesk._api.importing.preview import preview
    from memdesk._api.importing.running import check
    from memdesk._frontends.cli import transfer_views

    with _progress("Checking", None):
        reading, warnings = check(files, options)
    for warning in warnings:
        note(f"Warning: {warning}", "yellow")
    if settings is None:
        with _progress("Comparing", reading.count) as advance:
            result = preview(reading, _print_failure, advance)
    else:
        with _writing(settings) as memory:
            with _progress("Importing", reading.count) as advance:
                result = load(memory, reading, _print_failure, advance)
            _index(memory, result.scopes)
    result.warnings = warnings
    if as_json:
        print_json(result.model_dump(exclude=_OF_A_STORE if result.dry_run else _OF_A_DRY_RUN))
    else:
        transfer_views.show(result)
    return not result.failed


def _restore(reader: "Reader", options: Options, settings: Settings | None, as_json: bool) -> bool:
    from memdesk._api.importing.exports import INCOMPLETE, Export
    from memdesk._frontends.cli import transfer_views

    saved = Export(reader, options)
    with _progress("Checking", None):
        contents = saved.contents(_print_failure if settings is None else lambda place, error: None)
    failed = contents.failed
    if settings is None:
        (print_json if as_json else transfer_views.show_contents)(contents)
    else:
        with _writing(settings) as memory:
            with _progress("Restoring", contents.records.total()) as advance:
                restored = saved.restore(memory, _print_failure, advance)
            _index(memory, contents.scopes if restored.rows else ())
        failed = restored.failed
        if as_json:
            print_json({"format": contents.format, **restored.model_dump()})
        else:
            transfer_views.show_restored(restored)
    if not contents.complete:
        note(f"Error: {INCOMPLETE}", "red")
    return contents.complete and not failed


def _print_failure(place: Place, error: MemdeskError) -> None:
    note(f"{place}: {error}", "red")


@contextmanager
def _writing(settings: Settings) -> Iterator[Memory]:
    with Memory(settings=settings) as memory:
        try:
            yield memory
        except KeyboardInterrupt:
            note("Interrupted. Import the file again to go on: nothing is stored twice.")
            raise


@contextmanager
def _progress(doing: str, total: int | None) -> Iterator[Callable[[int], None]]:
    with progress_bar() as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done: bar.update(task, completed=done)


def _index(memory: Memory, scopes: Iterable[str]) -> None:
    from memdesk._api.importing.loader import index

    with _progress("Indexing", None):
        index(memory, scopes)
