"""CSV and its relatives: finding the separator and the header, then reading the rows under them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from memdesk._api.importing import names
from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, Options, Place, Warn
from memdesk._api.importing.source import MAX_LINE_CHARS, Source, too_long
from memdesk_store.errors import InvalidInputError

SUFFIXES = (".csv", ".tsv")

_SEPARATORS = ",;\t|"
# A table of one column has no separator, so a comma in it is text. NUL serves as its separator, because a
# file that contains NUL is refused.
_NO_SEPARATOR = "\0"
_SEP_LINE = re.compile(r'"?sep=([^"])"?\W*', re.IGNORECASE).fullmatch
_LABEL = re.compile(r"(?!\d)[\w#.-]{1,30}(?: [\w#.()-]{1,20}){0,2}").fullmatch
# The line of dashes under a table's header, in Markdown or in a database's output.
_RULE = re.compile(r"(?=.*-)[-:+| ]+").fullmatch
_HEADER_WITHIN = 30
_SAMPLE = 10


class Header(NamedTuple):
    """A table's header.

    `line` is 0 if the table has no header. `titles` counts the rows above it. `sure` means that the line
    could not be ordinary prose.
    """

    line: int
    separator: str
    keys: tuple[str, ...]
    titles: int = 0
    sure: bool = True


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def recognises(file: File) -> bool:
    """Whether the file is a table.

    A clear table counts even if no column is named as the text. `read` then asks the user to name one.
    """
    options = file.options
    if options.column or options.owner_column or file.source.suffix in SUFFIXES:
        return True
    header = find_header(file.head, options)
    if header and (header.sure or (not header.titles and _is_one_column(header, file.source))):
        return True
    return bool(_unnamed_columns(file.head))


def read(file: File, warn: Warn) -> Iterator[Item]:
    options = file.options
    if header := find_header(file.head, options):
        return _read_table(file.source, header, options, warn)
    columns = _unnamed_columns(file.head)
    cause = f"no column called {options.column}" if options.column else "no column that names the text"
    among = f" among {', '.join(filter(None, columns[:20]))}" if columns else ""
    raise InvalidInputError(
        f"The file has {cause}{among}, so nothing was imported. Name it with --column, or give its "
        "number if there is no header. To store each line whole, use --format text."
    )


def _is_one_column(header: Header, source: Source) -> bool:
    return len(header.keys) == 1 and header.keys[0] in names.LONE_HEADERS and source.suffix != ".txt"


def find_header(head: Sequence[tuple[int, str]], options: Options) -> Header | None:
    """Find the row most likely to be the header. It must name a text column.

    `head` has the file's first lines that are not blank.
    """
    candidates = []
    separators = "\t" + _NO_SEPARATOR if options.format == "tsv" else _separators(head)
    for separator in separators:
        rows = _sample(head, separator)
        for at, row in enumerate(rows[:_HEADER_WITHIN]):
            roles = names.roles(tuple(row.cells), options.column, options.owner_column)
            if "text" not in roles or (len(row.cells) == 1) != (separator == _NO_SEPARATOR):
                continue
            below = rows[at + 1 :][:_SAMPLE]
            fitting = sum(len(other.cells) == len(row.cells) for other in below)
            if len(roles) == 1 and _is_data(rows, at, head):
                continue
            text = roles["text"][0]
            _, rank = names.role_of(text) or ("text", 0)
            if len(roles) > 1:
                sure = 2 * fitting > len(below) or (not at and _labels(row))
            else:
                spaced = f"{separator} " in dict(head)[row.line] and text.lower() not in names.LONE_HEADERS
                sure = row.filled > 1 and 2 * fitting > len(below) and _labels(row) and not spaced
            score = len(roles) > 1, 2 * fitting >= len(below), row.filled, -rank, -row.line
            candidates.append((score, Header(row.line, separator, _keys(row.cells), at, sure)))
    if candidates:
        return max(candidates)[1]
    if options.column and options.column.isdecimal():
        separator = max(separators, key=lambda separator: _steady_width(_sample(head, separator)))
        width = max((len(row.cells) for row in _sample(head, separator)), default=0)
        return Header(0, separator, _keys([""] * width))
    return None


def _unnamed_columns(head: Sequence[tuple[int, str]]) -> list[str]:
    """The header of what is clearly a table, whatever its columns are called."""
    for separator in _separators(head):
        rows = _sample(head, separator)
        start = next((at for at, row in enumerate(rows[:3]) if row.filled > 1), len(rows))
        first = rows[start:][:_SAMPLE]
        if len(first) < 2 + start or f"{separator} " in dict(head)[first[0].line]:
            continue  # There are too few rows to tell, or a space follows the separator as in prose.
        if len({len(row.cells) for row in first}) == 1 and _labels(first[0]):
            return first[0].cells
    return []


def _read_table(source: Source, header: Header, options: Options, warn: Warn) -> Iterator[Item]:
    if header.titles:
        warn(f"The header is on line {header.line}. What is above it was not imported.")
    keys = header.keys
    roles = names.roles(keys, options.column, options.owner_column)
    owners = [key for role in names.OWNERS if role != "session" for key in roles.get(role, ())]
    # A row may omit its last cells, but not an owner's cell, or its fact would go to the wrong scope.
    needed = max((keys.index(key) + 1 for key in owners), default=0)
    text_key = roles.get("text", [""])[0]
    total = None
    for line, cells, doubtful in _rows(source, header):
        value: object = cells
        if isinstance(cells, list):
            if header.separator == "|" and _RULE("|".join(cells)):
                continue
            value = dict(zip(keys, cells + [""] * len(keys), strict=False))
            if any(cells[len(keys) :]) or len(cells) < (len(keys) if doubtful else needed):
                value = InvalidInputError(
                    f"It has {len(cells)} cells, and the header has {len(keys)}. "
                    "A text that holds the separator must be in double quotes."
                )
            elif header.separator == "|" and len(cells) > len(keys) and any(c.endswith("\\") for c in cells):
                value = InvalidInputError("A text that holds | must be in double quotes; \\| is not read.")
            elif cells[0][:1].lower() == keys[0][:1] and _keys(cells) == keys:
                continue  # The header is repeated where two files were joined.
        if total:
            yield total
        item, total = Item(Place(line), value), None
        if isinstance(value, dict) and len(keys) > 1 and _is_total(value, text_key):
            total = item
        else:
            yield item
    if total:
        warn(f"Line {total.place.line} is a row of totals, and was not imported.")


def _is_total(fields: dict[str, str], text_key: str) -> bool:
    label = fields.get(text_key) or next(filter(None, fields.values()))
    return len(label) < 15 and names.normalise(label) in names.TOTALS


def _rows(source: Source, header: Header) -> Iterator[tuple[int, list[str] | InvalidInputError, bool]]:
    """Yield each row that is not empty as its line, its cells or an error, and a flag.

    The flag is true if bad quoting means that the row may be a fragment of another.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_CHARS + 2))
    feed = _Feed(source, header.line)
    doubtful_until = 0
    while True:
        try:
            for cells in csv.reader(feed, delimiter=header.separator, skipinitialspace=True, strict=True):
                taken = feed.take()
                line = taken[0][0]
                if fault := too_long("".join(text for _, text in taken), MAX_LINE_CHARS):
                    yield line, fault, False
                elif any(cells := [cell.strip() for cell in cells]):
                    yield line, cells, line <= doubtful_until
            return
        except csv.Error:
            # An unclosed quote makes the reader consume the following rows too, so they are read again.
            (line, text), *swallowed = feed.take()
            feed.put_back(swallowed)
            if header.separator in ("\t", _NO_SEPARATOR) and not swallowed and text.count('"') % 2 == 0:
                # Such tables are often written with no quoting at all, and a text may start with a quote.
                cells = [cell.strip() for cell in text.split(header.separator)]
                yield line, too_long(text, MAX_LINE_CHARS) or cells, True
                continue
            doubtful_until = max([doubtful_until, *(number for number, _ in swallowed)])
            advice = 'Its quotes do not pair up. Inside a quoted cell, write a quote twice: "".'
            yield line, too_long(text, MAX_LINE_CHARS) or InvalidInputError(advice), False


class _Feed:
    """The lines under the header, for the csv module. It remembers those of the row being read."""

    def __init__(self, source: Source, after: int) -> None:
        self._lines = (
            (number, text)
            for number, text in source.lines(MAX_LINE_CHARS)
            if number > after and not (number == 1 and _SEP_LINE(text))
        )
        self._again: deque[tuple[int, str]] = deque()
        self._taken: list[tuple[int, str]] = []
        self._size = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self._size > MAX_LINE_CHARS:
            raise InvalidInputError(
                f"Line {self._taken[0][0]}: a quote is not closed within the limit of "
                f"{MAX_LINE_CHARS:,} characters, so nothing was imported."
            )
        number, text = self._again.popleft() if self._again else next(self._lines)
        self._taken.append((number, text))
        self._size += len(text) + 1
        return text + "\n"

    def take(self) -> list[tuple[int, str]]:
        taken, self._taken, self._size = self._taken, [], 0
        return taken

    def put_back(self, lines: list[tuple[int, str]]) -> None:
        self._again.extendleft(reversed(lines))


def _separators(head: Sequence[tuple[int, str]]) -> str:
    stated = _SEP_LINE(head[0][1]) if head else None
    return (stated[1] if stated else _SEPARATORS) + _NO_SEPARATOR


def _sample(head: Sequence[tuple[int, str]], separator: str) -> list[_Row]:
    lines = [(number, text) for number, text in head if not _SEP_LINE(text)]
    reader = csv.reader((text + "\n" for _, text in lines), delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    try:
        for cells in reader:
            rows.append(_Row(lines[start][0], [cell.strip() for cell in cells]))
            start = reader.line_num
    except csv.Error:
        pass  # The cell is too long for a header, so the rows before it are enough.
    return [row for row in rows if row.filled]


def _is_data(rows: list[_Row], at: int, head: Sequence[tuple[int, str]]) -> bool:
    """Whether a row with just one known column name is not the header.

    A title, or a data cell such as `note`, may happen to equal a column name.
    """
    row = rows[at]
    if row.filled == 1:
        return at > 3 or bool(_unnamed_columns([pair for pair in head if pair[0] > row.line]))
    if not at:
        return False
    above = rows[at - 1]
    remark = above.cells[0].startswith("#") or above.cells[0].endswith((":", "："))
    return above.line == row.line - 1 and above.filled >= row.filled and not remark


def _labels(row: _Row) -> bool:
    return all(map(_LABEL, filter(None, row.cells)))


def _steady_width(rows: list[_Row]) -> tuple[bool, int]:
    widths = {len(row.cells) for row in islice(rows, _SAMPLE)}
    return len(widths) == 1, min(widths, default=0)


def _keys(cells: Sequence[str]) -> tuple[str, ...]:
    """Make the column names lower case and unique, since they become keys of the metadata."""
    keys: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        key = "_".join(cell.lower().split()) or f"column_{position}"
        while key in keys:
            key += f"_{position}"
        keys[key] = None
    return tuple(keys)
