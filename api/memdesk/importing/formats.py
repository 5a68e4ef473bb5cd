"""Telling a file's format from its first lines, and choosing its reader."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from memdesk import InvalidInputError
from memdesk.importing import documents, names, products, table
from memdesk.importing.options import Format, Item, Options, Place, Warn
from memdesk.importing.source import MAX_DOCUMENT_CHARS, Source
from memdesk.transfer.format import HEADER
from memdesk_store.limits import MAX_TEXT_BYTES

_HEAD_LINES = 50
_HEAD_CHARS = 20_000
# "[x] Buy milk" and "{name} said" are text. A Python dict is not JSON, and is refused as broken JSON.
_OPENS_JSON = re.compile(r"""\{\s*["'}]|\[\s*(?:\{|"(?:[^"\\]|\\.)*+"\s*(?:,|\]\s*$)|\]\s*$)""").match
_LINE_SUFFIXES = (".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_PROSE_SUFFIXES = (".txt", ".md")

Head = list[tuple[int, str]]


class Reader(NamedTuple):
    """`items` reads the file from its start each time that it is called."""

    format: Format
    items: Callable[[Warn], Iterator[Item]]


def choose_reader(source: Source, options: Options) -> Reader:
    """The content decides. The file's name only settles what the content leaves open."""
    wanted = options.format
    head = list(islice(((at, line) for at, line in source.lines(_HEAD_CHARS) if line.strip()), _HEAD_LINES))
    if wanted == "text" or not head:
        return Reader("text", lambda warn: _read_text(source))
    if wanted not in ("csv", "tsv") and (layout := _json_layout(head, source.suffix, wanted)):
        return _json_reader(source, options, layout)

    header = table.find_header(head, options)
    told = wanted or options.column or options.owner_column or source.suffix in _TABLE_SUFFIXES
    if header and (told or header.sure or (not header.titles and _is_one_column(header, source))):
        return Reader(wanted or "csv", partial(table.read_table, source, header, options))
    columns = table.unnamed_columns(head)
    if told or columns:
        cause = f"no column called {options.column}" if options.column else "no column that names the text"
        among = f" among {', '.join(filter(None, columns[:20]))}" if columns else ""
        raise InvalidInputError(
            f"The file has {cause}{among}, so nothing was imported. Name it with --column, or give its "
            "number if there is no header. To store each line whole, use --format text."
        )
    return Reader("text", lambda warn: _read_text(source))


def _is_one_column(header: table.Header, source: Source) -> bool:
    return (
        len(header.keys) == 1
        and header.keys[0] in names.LONE_HEADERS
        and source.suffix not in _PROSE_SUFFIXES
    )


def _read_text(source: Source) -> Iterator[Item]:
    for number, line in source.lines(MAX_TEXT_BYTES):
        if line.strip():
            yield Item(Place(number), source.fault(line, MAX_TEXT_BYTES) or line)


def _json_layout(head: Head, suffix: str, wanted: Format | None) -> Format | None:
    """Whether each line stands alone (jsonl), or the file must be read as a whole (json), or neither."""
    if wanted == "jsonl":
        return wanted
    lines = [line.strip() for _, line in head if not line.lstrip().startswith("//")]
    opens = _OPENS_JSON("\n".join(lines))
    wraps = opens and (lines[0].startswith("[") or lines[0].endswith(("[", "{")))
    objects = sum(map(_is_object, lines))
    if len(lines) > 1 and not wraps and (2 * objects >= len(lines) or (objects and _is_object(lines[0]))):
        return "jsonl"
    if suffix in _LINE_SUFFIXES and not wraps and (len(lines) > 1 or not opens):
        return "jsonl"
    return "json" if opens or wanted or suffix in (".json", *_LINE_SUFFIXES) else None


def _is_object(line: str) -> bool:
    if not line.startswith("{"):
        return False
    try:
        return len(line) >= _HEAD_CHARS or isinstance(documents.DECODER.decode(line.removesuffix(",")), dict)
    except (ValueError, RecursionError):
        return False


def _json_reader(source: Source, options: Options, layout: Format) -> Reader:
    read = partial(documents.read_lines if layout == "jsonl" else documents.read_document, source, options)
    format = options.format
    if format in (None, "json", "jsonl"):
        records = (value for _, value in islice(read(lambda warning: None), 20) if isinstance(value, dict))
        found = next(filter(None, map(_recognise, records)), layout)
        # An export is JSON Lines too, but gating it would make its superseded rows active.
        format = found if found == "memdesk" else format or found
    if format == "memdesk" and layout == "jsonl":
        # One line holds a whole desk with its archive.
        return Reader(format, partial(documents.read_lines, source, options, limit=MAX_DOCUMENT_CHARS))
    if translate := products.TRANSLATORS.get(format):
        return Reader(format, lambda warn: translate(read(warn), warn))
    return Reader(format, read)


def _recognise(record: dict[str, object]) -> Format | None:
    # A piece of an export that lost its header must not pass for new memories: some are superseded.
    piece = "scope" in record and (record.get("type"), "status" in record) in [
        ("row", True),
        ("audit", False),
    ]
    return "memdesk" if HEADER in record or piece else products.recognise(record)
