"""JSON and JSON Lines: the records in them, wherever they are wrapped, each with its line."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from memdesk import InvalidInputError
from memdesk.importing import names
from memdesk.importing.options import Item, Options, Place, Warn
from memdesk.importing.source import MAX_LINE_CHARS, Source

# pandas writes NaN for an empty cell. Without `strict`, a damaged string costs only its own record.
DECODER = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
_GAP = re.compile(r"(?:[\s\ufeff]+|//.*|```\w*)*+").match
_MAX_DEPTH = 3


class _Array(NamedTuple):
    """An array that is left in the text, so that its elements are held one at a time."""

    start: int
    holds_objects: bool


def read_lines(source: Source, options: Options, warn: Warn, limit: int = MAX_LINE_CHARS) -> Iterator[Item]:
    for number, line in source.lines(limit):
        text = line.strip()
        if not text or text.startswith("//"):
            continue
        value: object = source.fault(line, limit)
        try:
            value = value or DECODER.decode(text.removesuffix(","))
        except (ValueError, RecursionError) as error:
            value = InvalidInputError(f"It is not valid JSON: {_explain(error)}.")
        for count, (_, record) in enumerate(_Unwrapper(options, warn).records(-1, value), 1):
            yield Item(Place(number, 0 if record is value else count), record)


def read_document(source: Source, options: Options, warn: Warn) -> Iterator[Item]:
    """One JSON value, or several in a row. Nothing after a syntax error can be trusted, so it raises."""
    document = _Document(source, options, warn)
    text, line, counted_to = document.text, 1, 0
    for count, (at, record) in enumerate(document.all_records(), 1):
        line += text.count("\n", counted_to, at) - text.count("\n", at, counted_to)
        counted_to = at
        yield Item(Place(line, count), record)


class _Unwrapper:
    """Finds records in arrays, and in objects such as {"user_id": "kim", "memories": [...]}."""

    def __init__(self, options: Options, warn: Warn) -> None:
        self._columns, self._warn = (options.column, options.owner_column), warn

    def records(self, at: int, value: object, depth: int = 0) -> Iterator[tuple[int, object]]:
        if isinstance(value, list | _Array) and depth == 0:
            for start, element in self._elements(at, value):
                yield from self.records(start, element, 1)
        elif isinstance(value, dict) and depth < _MAX_DEPTH and (lists := self._lists(value, depth)):
            roles = names.roles(tuple(value), *self._columns)
            owners = {
                key: value[key]
                for role in (*names.OWNERS, "speaker", "person")
                for key in roles.get(role, ())
            }
            for name in lists:
                member = value[name]
                for start, element in (
                    [(at, member)] if isinstance(member, dict) else self._elements(at, member)
                ):
                    for place, record in self.records(start, element, depth + 1):
                        yield place, _owned(record, owners)
        else:
            yield at, self._whole(at, value)

    def _elements(self, at: int, array: Any) -> Iterable[tuple[int, object]]:
        return ((at, element) for element in array)

    def _whole(self, at: int, value: object) -> object:
        return value

    def _lists(self, value: dict[str, Any], depth: int) -> list[str]:
        """The members that hold an object's records. There are none if it is a record itself."""
        texts = names.roles(tuple(value), *self._columns).get("text", ())
        if "type" in value and ("scope" in value or "observations" in value):
            return []
        if any(isinstance(value[key], str | None) for key in texts):
            return []
        arrays = [key for key, member in value.items() if isinstance(member, list | _Array)]
        of_objects = [key for key in arrays if _holds_objects(value[key])]
        known = [
            key
            for name in names.LISTS
            for key in value
            if key.lower() == name
            and (key in arrays or isinstance(value[key], dict))
            and (name not in ("entities", "relations") or key in of_objects or not _has_text(value))
        ]
        if not known:
            # Several unknown lists may be one for each owner, and a list beside a text may be its detail.
            alone = len(of_objects) == 1 and depth == 0
            return (
                of_objects
                if alone and (isinstance(value[of_objects[0]], _Array) or not _has_text(value))
                else []
            )
        for key in of_objects:
            if key not in known:
                self._warn(f'The list "{key[:50]}" was not imported, only "{known[0]}".')
        return known


class _Document(_Unwrapper):
    """The json module parses every value. This only steps between them, to know where each starts."""

    def __init__(self, source: Source, options: Options, warn: Warn) -> None:
        super().__init__(options, warn)
        self._source = source
        self.text = source.whole()

    def all_records(self) -> Iterator[tuple[int, object]]:
        at = self._skip(0)
        try:
            while at < len(self.text):
                value, end = self._outline(at)
                yield from self.records(at, value)
                at = self._skip(end)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", None) or self.text.count("\n", 0, at) + 1
            raise InvalidInputError(
                f"Line {line}: the file is not valid JSON: {_explain(error)}. Nothing was imported. "
                "If it is something else, say so with --format."
            ) from None

    def _outline(self, at: int) -> tuple[object, int]:
        """A value and its end, with a top object's arrays left unread."""
        if not self.text.startswith("{", at):
            return self._lazily(at)
        members: dict[str, object] = {}
        at = self._skip(at + 1)
        while not self.text.startswith("}", at):
            key, end = DECODER.raw_decode(self.text, at)
            end = self._skip(end)
            if not isinstance(key, str) or not self.text.startswith(":", end):
                raise json.JSONDecodeError("Expecting a name and ':'", self.text, at)
            members[key], end = self._lazily(self._skip(end + 1))
            at = self._next(end, "}")
        return members, at + 1

    def _lazily(self, at: int) -> tuple[object, int]:
        if not self.text.startswith("[", at):
            return self._value(at)
        first = end = self._skip(at + 1)
        while not self.text.startswith("]", end):
            end = self._next(DECODER.raw_decode(self.text, end)[1], "]")
        return _Array(first, self.text.startswith("{", first)), end + 1

    def _elements(self, at: int, array: Any) -> Iterator[tuple[int, object]]:
        if not isinstance(array, _Array):
            yield from super()._elements(at, array)
            return
        at = array.start
        while not self.text.startswith("]", at):
            value, end = self._value(at)
            yield at, value
            at = self._next(end, "]")

    def _whole(self, at: int, value: object) -> object:
        if isinstance(value, dict) and any(isinstance(v, _Array | Exception) for v in value.values()):
            return self._value(at)[0]
        return value

    def _value(self, at: int) -> tuple[object, int]:
        value, end = DECODER.raw_decode(self.text, at)
        return self._source.fault(self.text[at:end], len(self.text)) or value, end

    def _next(self, at: int, closer: str) -> int:
        """Step over the comma after an element. One after the last is harmless."""
        at = self._skip(at)
        if self.text.startswith(",", at):
            return self._skip(at + 1)
        if not self.text.startswith(closer, at):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", self.text, at)
        return at

    def _skip(self, at: int) -> int:
        gap = _GAP(self.text, at)
        return gap.end() if gap else at


def _holds_objects(array: list[object] | _Array) -> bool:
    return array.holds_objects if isinstance(array, _Array) else bool(array) and isinstance(array[0], dict)


def _has_text(value: Mapping[str, object]) -> bool:
    """Whether it may be a record whose text is under an unknown name, and whose `entities` are a detail."""
    return any(isinstance(member, str) for member in value.values())


def _owned(record: object, owners: dict[str, object]) -> object:
    if owners and isinstance(record, str):
        return {"text": record} | owners
    if owners and isinstance(record, dict):
        return record | {key: owner for key, owner in owners.items() if record.get(key) is None}
    return record


def _explain(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "it is nested too deeply, or holds a number that is too long"
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "it is cut short, or a quote or bracket is not closed"
    return f"{error.msg[0].lower()}{error.msg[1:]} at column {error.colno}"
