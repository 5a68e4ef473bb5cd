"""Moving memories between files and the store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from memdesk import MemdeskError, Memory, Settings, StoreUnavailableError
from memdesk.cli.common import Json, at_most_one
from memdesk.cli.output import note, print_json, print_json_lines, progress_bar
from memdesk.importing.options import DateOrder, Format, Options, Place
from memdesk_store.limits import check_scope

if TYPE_CHECKING:
    from memdesk.importing.formats import Reader

commands = typer.Typer()

# No caller waits on one row of an import, so a busy machine need not cost it a merge.
_GATE_BUDGET_MS = 5_000
_MAX_WARNINGS = 20


@commands.command("import")
def import_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(metavar="FILE", help="- is standard input.")],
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
    as_json: Json = False,
) -> None:
    """Store the memories in a text, CSV or JSON file, or restore an export. Running it again adds nothing."""
    # The readers take a while to load, and no other command needs them.
    from memdesk.importing.formats import choose_reader
    from memdesk.importing.source import open_source

    at_most_one(scope=scope, scope_prefix=scope_prefix)
    at_most_one(owner_column=owner_column, ignore_owners=ignore_owners)
    check_scope(scope if scope is not None else scope_prefix + "x")
    settings = Settings()
    if "gate_budget_ms" not in settings.model_fields_set:
        settings = settings.model_copy(update={"gate_budget_ms": _GATE_BUDGET_MS})
    options = Options(
        format, column, owner_column, ignore_owners, scope, scope_prefix, date_order, settings.timezone
    )
    with open_source(file, encoding) as source:
        reader = choose_reader(source, options)
        run = _restore if reader.format == "memdesk" else _import
        sound = run(reader, options, None if dry_run else settings, as_json)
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


def _import(reader: "Reader", options: Options, settings: Settings | None, as_json: bool) -> bool:
    """With no settings it is a dry run. Returns whether every record was sound."""
    from memdesk.cli import transfer_views
    from memdesk.importing.loader import Tally, load
    from memdesk.importing.preview import preview
    from memdesk.importing.reading import Reading

    warnings: list[str] = []

    def warn(warning: str) -> None:
        if warning not in warnings and len(warnings) < _MAX_WARNINGS:
            warnings.append(warning)

    with _progress("Checking", None):
        reading = Reading(reader, options, warn)
    if not reading.count:
        warn("The file holds no memories.")
    for warning in warnings:
        note(f"Warning: {warning}", "yellow")
    result: Tally
    if settings is None:
        with _progress("Comparing", reading.count) as advance:
            result = preview(reading, _complain, advance)
    else:
        with _writing(settings) as memory:
            with _progress("Importing", reading.count) as advance:
                result = load(memory, reading, _complain, advance)
            _index(memory, result.scopes)
    result.warnings = warnings
    (print_json if as_json else transfer_views.show)(result)
    return not result.failed


def _restore(reader: "Reader", options: Options, settings: Settings | None, as_json: bool) -> bool:
    from memdesk.cli import transfer_views
    from memdesk.importing.exports import Export

    saved = Export(reader, options)
    with _progress("Checking", None):
        contents = saved.contents(_complain if settings is None else lambda place, error: None)
    failed = contents.failed
    if settings is None:
        (print_json if as_json else transfer_views.show_contents)(contents)
    else:
        with _writing(settings) as memory:
            with _progress("Restoring", contents.records.total()) as advance:
                restored = saved.restore(memory, _complain, advance)
            _index(memory, contents.scopes if restored.rows else ())
        failed = restored.failed
        if as_json:
            print_json({"format": contents.format, **restored.model_dump()})
        else:
            transfer_views.show_restored(restored)
    if not contents.complete:
        advice = "Import a whole copy to get the rest: nothing is stored twice."
        note(f"Error: The export is incomplete: it was cut short, or has lost lines. {advice}", "red")
    return contents.complete and not failed


def _complain(place: Place, error: MemdeskError) -> None:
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
    # If Redis has gone, the rows are safe and the next search indexes them.
    with _progress("Indexing", None), suppress(StoreUnavailableError):
        for scope in scopes:
            memory.index(scope, embed=False)
