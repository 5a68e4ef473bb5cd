"""Reads an export's records without a store: which are sound, and whether any are missing."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from pydantic import ValidationError

from memdesk._api.transfer import format
from memdesk_store.errors import FormatError, InvalidInputError, MemdeskError, explain
from memdesk_text import normalise

OnError = Callable[[int, MemdeskError], object]


class Checker:
    """Validates records and counts the failures. Positions count from the header, which is 0."""

    def __init__(self, on_error: OnError | None) -> None:
        self._on_error = on_error
        self.scopes: set[str] = set()
        self.failed = 0
        self.complete = False

    def lines(self, records: Iterable[object]) -> Iterator[tuple[int, format.ScopedLine]]:
        """Yield the valid records with their positions.

        `records` may have an error in place of a record that could not be read, and that counts as a failure.
        """
        stream = iter(records)
        _check_header(next(stream, None))
        start, ended, whole = 0, False, True
        for position, record in enumerate(stream, 1):
            # Exports may be joined into one file, and then each of them must be whole.
            if isinstance(record, Mapping) and format.HEADER in record:
                _check_header(record)
                start, ended, whole = position, False, whole and ended
                continue
            ended = False
            try:
                line = _parse(record)
            except MemdeskError as error:
                self.fail(position, error)
                continue
            if isinstance(line, format.EndLine):
                ended = line.records == position - start - 1
            else:
                self.scopes.add(line.scope)
                yield position, line
        self.complete = whole and ended

    def fail(self, position: int, error: MemdeskError) -> None:
        self.failed += 1
        if self._on_error:
            self._on_error(position, error)


def _check_header(header: object) -> None:
    if not isinstance(header, Mapping) or format.HEADER not in header:
        raise InvalidInputError(
            f'This is not a memdesk export: its first record must hold "{format.HEADER}".'
        )
    versions = header[format.HEADER], header.get("normaliser")
    if not all(isinstance(version, int | float) for version in versions):
        raise InvalidInputError(f'The header is damaged: "{format.HEADER}" and "normaliser" must be numbers.')
    if versions != (format.VERSION, normalise.VERSION):
        raise FormatError("This export is in a format that this memdesk does not read. Upgrade memdesk.")


def _parse(record: object) -> format.Line:
    if isinstance(record, MemdeskError):
        raise record
    try:
        line = format.LINE.validate_python(record)
    except ValidationError as error:
        raise InvalidInputError(explain(error, skip=1)) from None
    if isinstance(line, format.RowLine):
        line.record()
    return line
