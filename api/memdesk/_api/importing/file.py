"""A file as the formats see it: its first lines and, if it is JSON, its values and its records."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from memdesk._api.importing.json_values import DECODER, Array, Document, line_values
from memdesk._api.importing.options import Item, Options, Place, Warn
from memdesk._api.importing.source import MAX_LINE_CHARS, Source
from memdesk._api.importing.unwrapping import Pages, Unwrapper, elements

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af")

_HEAD_LINES = 50
_HEAD_CHARS = 20_000
_SAMPLE = 20
# "[x] Buy milk" and "{name} said" are text. A Python dict is not JSON, and is refused as broken JSON.
_OPENS_JSON = re.compile(
    r"""\{\s*["'}]|\[\s*(?:\{|\[\s*\{\s*"|"(?:[^"\\]|\\.)*+"\s*(?:,|\]\s*$)|\]\s*$)"""
).match
# A Letta agent file may be a JSON object that was encoded again as one JSON string.
_QUOTES_JSON = re.compile(r'"\{(?:\\[nr]|\s)*+\\"').match
_LINE_SUFFIXES = (".jsonl", ".ndjson")


class File:
    """One input file.

    `member` is its path in a folder or a zip. `head` has its first lines that are not blank.
    """

    def __init__(self, source: Source, options: Options, member: str = "") -> None:
        self.source, self.options, self.member = source, options, member
        lines = ((number, line) for number, line in source.lines(_HEAD_CHARS) if line.strip())
        self.head = list(islice(lines, _HEAD_LINES))

    @cached_property
    def layout(self) -> Literal["json", "jsonl"] | None:
        """Whether the file is JSON Lines ("jsonl"), JSON to parse whole ("json"), or neither (None)."""
        suffix, wanted = self.source.suffix, self.options.format
        if wanted == "jsonl":
            return wanted
        lines = [line.strip() for _, line in self.head if not line.lstrip().startswith("//")]
        opens = _OPENS_JSON("\n".join(lines)) or (len(lines) == 1 and _QUOTES_JSON(lines[0]))
        wraps = opens and (lines[0].startswith("[") or lines[0].endswith(("[", "{")))
        objects = sum(map(_is_object, lines))
        if len(lines) > 1 and not wraps and (2 * objects >= len(lines) or (objects and _is_object(lines[0]))):
            return "jsonl"
        if suffix in _LINE_SUFFIXES and not wraps and (len(lines) > 1 or not opens):
            return "jsonl"
        return "json" if opens or wanted or suffix in JSON_SUFFIXES else None

    def records(self, warn: Warn, limit: int = MAX_LINE_CHARS) -> Iterator[Item]:
        """The records, taken out of any wrapper objects.

        A record inherits the owners that its wrappers name.
        """
        unwrapper, count = Unwrapper(self.options, warn), 0
        for line, value in self._top(limit):
            count *= self.layout == "json"
            for start, record in unwrapper.records(line, value):
                count += 1
                yield Item(Place(start, 0 if record is value and self.layout == "jsonl" else count), record)
        unwrapper.pages.check(warn)

    def values(self, warn: Warn) -> Iterator[Item]:
        """The top-level values, or the elements of a top-level list.

        Unlike `records`, this does not unwrap an object's own lists, so a conversation keeps its messages.
        """
        pages = Pages()
        for line, value in self._top(MAX_LINE_CHARS):
            if isinstance(value, dict) and isinstance(value.get("conversations"), list | Array):
                pages.see(value)
                value = value["conversations"]
            if isinstance(value, list | Array):
                for count, (start, element) in enumerate(elements(line, value), 1):
                    pages.records += 1
                    yield Item(Place(start, count), element)
            else:
                yield Item(Place(line), value)
        pages.check(warn)

    @cached_property
    def first_records(self) -> list[dict[str, Any]]:
        return [
            value for _, value in islice(self.records(_ignore_warning), _SAMPLE) if isinstance(value, dict)
        ]

    @cached_property
    def first_values(self) -> list[Any]:
        return [value for _, value in islice(self.values(_ignore_warning), _SAMPLE)]

    @property
    def first_objects(self) -> list[dict[str, Any]]:
        return [value for value in self.first_values if isinstance(value, dict)]

    @cached_property
    def _document(self) -> Document:
        return Document(self.source)

    def _top(self, limit: int) -> Iterator[tuple[int, object]]:
        return line_values(self.source, limit) if self.layout == "jsonl" else self._document.values()


def _is_object(line: str) -> bool:
    if not line.startswith("{"):
        return False
    try:
        return len(line) >= _HEAD_CHARS or isinstance(DECODER.decode(line.removesuffix(",")), dict)
    except (ValueError, RecursionError):
        return False


def _ignore_warning(warning: str) -> None:
    """Ignore a warning from sampling the first records. The full read that follows gives it again."""
