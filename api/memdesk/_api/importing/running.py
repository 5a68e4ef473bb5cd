"""One whole import, for `Memory.import_file`. The command takes the same steps, and shows each."""

import os
from typing import IO

from memdesk._api.importing.destination import Destination
from memdesk._api.importing.exports import INCOMPLETE, Export
from memdesk._api.importing.folders import Folder, open_input
from memdesk._api.importing.formats import Reader
from memdesk._api.importing.loader import index, load
from memdesk._api.importing.options import Options, Place
from memdesk._api.importing.preview import preview
from memdesk._api.importing.reading import Reading, fail
from memdesk._api.importing.summary import Imported
from memdesk_store.errors import InvalidInputError, MemdeskError

_MAX_WARNINGS = 20


def run(
    memory: Destination,
    file: str | os.PathLike[str] | IO[bytes],
    options: Options,
    encoding: str,
    dry_run: bool,
) -> Imported:
    with open_input(file, options, encoding) as files:
        if isinstance(files, Reader) and files.format == "memdesk":
            return _restore(memory, Export(files, options), dry_run)
        reading, warnings = check(files, options)
        if dry_run:
            result = preview(reading, _unreported, _unreported)
        else:
            result = load(memory, reading, _unreported, _unreported)
            index(memory, result.scopes)
    result.warnings = warnings
    return result


def check(files: Reader | Folder, options: Options) -> tuple[Reading, list[str]]:
    """Check the whole input without storing any of it, and return the `Reading` with its warnings."""
    warnings: list[str] = []

    def warn(warning: str) -> None:
        warning = warning.encode(errors="backslashreplace").decode()
        if warning not in warnings and len(warnings) < _MAX_WARNINGS:
            warnings.append(warning)

    reading = Reading(files, options, warn)
    if not reading.count:
        warn("The file holds no memories.")
    return reading, warnings


def _restore(memory: Destination, saved: Export, dry_run: bool) -> Imported:
    result = Imported(format="memdesk", dry_run=dry_run)

    def note(place: Place, error: MemdeskError) -> None:
        fail(result, place, error, _unreported)

    contents = saved.contents(note if dry_run else _unreported)
    result.scopes = contents.scopes
    if dry_run:
        result.read, result.active = contents.rows + contents.desks, contents.statuses["active"]
    else:
        restored = saved.restore(memory, note, _unreported)
        index(memory, contents.scopes if restored.rows else ())
        result.stored = restored.rows + restored.desks
        result.already_present, result.skipped_forgotten = (
            restored.already_present,
            restored.skipped_forgotten,
        )
        result.read = result.stored + result.already_present + result.skipped_forgotten
    if not contents.complete:
        note(Place(1), InvalidInputError(INCOMPLETE))
    result.read += result.failed
    return result


def _unreported(*progress_or_failure: object) -> None:
    """Ignore progress and failures, as the caller of `import_file` gets only the final result."""
