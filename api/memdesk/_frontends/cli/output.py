"""All output goes through here, so that control characters in a memory cannot affect the terminal."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import TextIOWrapper
from itertools import islice

from pydantic_core import to_jsonable_python
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

# Control characters above C0, line separators, and the marks that change the direction of text.
_BEYOND_C0 = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_UNSAFE = re.compile(f"[\x00-\x1f{_BEYOND_C0}]")
_UNSAFE_IN_JSON = re.compile(f"[{_BEYOND_C0}]")

_PAGE_ROWS = 200
_PREVIEW_CHARS = 400
_NARROWEST_TEXT = 24


def escape_controls(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "", style: str = "") -> None:
    """Print one line of the result."""
    if style and sys.stdout.isatty():
        Console().print(Text(escape_controls(text), style), soft_wrap=True)
    else:
        print(escape_controls(text))


def print_text(text: str) -> None:
    """Print a result of several lines: exactly and in UTF-8 if it is piped, or else with controls escaped."""
    if sys.stdout.isatty():
        print(*map(escape_controls, text.split("\n")), sep="\n")
    else:
        _use_utf8()
        print(text)


def note(text: str, style: str = "") -> None:
    """Print one line to standard error, as it is not part of the result."""
    Console(stderr=True).print(Text(escape_controls(text), style), soft_wrap=True)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def print_json_lines(values: Iterable[object]) -> None:
    _use_utf8()
    for value in values:
        print(_json(value))


def print_json(value: object) -> None:
    """Print a value as JSON. A list or an iterator is streamed as an array with one item on each line."""
    _use_utf8()
    if not isinstance(value, list | Iterator):
        print(_json(value))
        return
    lead = "["
    for item in value:
        print(lead, _json(item), sep="\n", end="")
        lead = ","
    print("[]" if lead == "[" else "\n]")


def report(as_json: bool, result: object, sentence: str) -> None:
    if as_json:
        print_json(result)
    else:
        say(sentence)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], empty: str = "") -> None:
    """Print rows as they come. Only the last column is ever wrapped or shortened, so ids stay whole."""
    rows = iter(rows)
    widths = [cell_len(heading) for heading in headings[:-1]]
    first = True
    while page := [[escape_controls(cell) for cell in row] for row in islice(rows, _PAGE_ROWS)]:
        widths = [max(width, *(cell_len(row[at]) for row in page)) for at, width in enumerate(widths)]
        if first:
            _print_row(headings, widths, "bold")
            first = False
        for *cells, text in page:
            if len(text) > _PREVIEW_CHARS and cells and sys.stdout.isatty():
                text = text[:_PREVIEW_CHARS] + "…"
            _print_row([*cells, text], widths)
    if first and empty:
        say(empty)


def fields(values: Mapping[str, object]) -> None:
    """Print names and their whole values, leaving out those that have none."""
    shown = {name: str(value) for name, value in values.items() if value not in (None, "")}
    widths = [max(map(len, shown))]
    for name, value in shown.items():
        _print_row((name, escape_controls(value)), widths)


def progress_bar() -> Progress:
    """A progress bar on standard error. It is shown only if that is a terminal."""
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, quiet=not sys.stderr.isatty()),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


def _print_row(cells: Sequence[str], widths: Sequence[int], style: str = "") -> None:
    *short, text = cells
    lead = "".join(
        cell + " " * (width + 2 - cell_len(cell)) for cell, width in zip(short, widths, strict=True)
    )
    columns, indent = shutil.get_terminal_size().columns, cell_len(lead)
    # Piped output is not wrapped, so that grep works. Nor is an id, path or address, so that it can be
    # copied.
    if not sys.stdout.isatty() or indent + cell_len(text) <= columns or (text.isascii() and " " not in text):
        say(lead + text if text else lead.rstrip(), style)
        return
    if columns - indent < _NARROWEST_TEXT and short:
        say(lead.rstrip(), style)
        lead, indent = "  ", 2
    for line in Text(text).wrap(Console(), max(columns - indent, 2)):
        say(lead + line.plain.rstrip(), style)
        lead = " " * indent


def _use_utf8() -> None:
    """Switch standard output to UTF-8, which JSON needs whatever the locale is."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=to_jsonable_python)
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
