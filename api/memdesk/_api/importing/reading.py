"""Turns the input into records. It is read twice: first to find any reason to refuse it, then to store it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from memdesk._api.importing import fields, inactive, names
from memdesk._api.importing.dates import OrderSurvey, read_time
from memdesk._api.importing.folders import Folder
from memdesk._api.importing.formats import Reader, mem0
from memdesk._api.importing.ids import Ids
from memdesk._api.importing.options import Format, LeftOut, OnFailure, Options, Place, Turn, Warn
from memdesk._api.importing.owners import OwnerSurvey, other_speaker, owner_of, scope_of
from memdesk._api.importing.summary import Imported
from memdesk._api.importing.vectors import without_vectors
from memdesk_store import limits
from memdesk_store.errors import InvalidInputError, MemdeskError
from memdesk_store.records import Record

_MAX_ERRORS = 100
# The readers of these formats choose their own field names, so --column does not apply to them. It can only
# be meant for another file in the folder.
_FIXED = ("markdown", "chatgpt", "claude", "claude-code", "codex", "letta", "messages")


class Message(NamedTuple):
    """A message to store.

    `record` has its text, time, scope, id and metadata. `first` is true for a session's first message.
    """

    record: Record
    turn: Turn
    first: bool


class ReadRecord(NamedTuple):
    """A record or a message with its scope and id, or the reason why this place has nothing to store."""

    place: Place
    content: Record | Message | MemdeskError | LeftOut | Literal["expired", "inactive"]


class Reading:
    """The records of an input. The constructor checks all of it, and raises if any could be misread."""

    def __init__(self, files: Reader | Folder, options: Options, warn: Warn) -> None:
        self.count = 0
        self._files, self._options = files, options
        self._owners, self._dates = OwnerSurvey(warn), OrderSurvey()
        self._seen: set[names.Role] = set()
        self._first: tuple[str, ...] = ()
        self._marks: Counter[str] = Counter()
        formats: Counter[Format] = Counter()
        for reader in files.readers(warn):
            try:
                formats[reader.format] += self._survey(reader, warn)
            except InvalidInputError as error:
                named = reader.member and not str(error).startswith(reader.member)
                raise InvalidInputError(f"{reader.member}: {error}" if named else str(error)) from None
        self.format = formats.most_common(1)[0][0]
        if options.owner_column and self.count and "user" not in self._seen:
            raise _missing(options.owner_column, self._first, "--owner-column")
        if self._marks:
            warn(
                "Records that their source marks as deleted, archived or no longer valid are skipped: "
                f"{self._marks.total():,}, by {', '.join(self._marks)}. --include-inactive stores them."
            )
        self._options = replace(options, date_order=options.date_order or self._dates.order())

    def entries(self) -> Iterator[ReadRecord]:
        with closing(Ids()) as ids:
            for reader in self._files.readers(lambda warning: None):
                options = self._options_for(reader)
                for place, value in _values(reader, options, lambda warning: None):
                    try:
                        yield _entry(place, value, options, ids)
                    except InvalidInputError as error:
                        yield ReadRecord(place, error.with_traceback(None))

    def counted(self, result: Imported, on_failure: OnFailure) -> Iterator[tuple[Place, Record | Message]]:
        """Count every entry, and pass on what is to be stored."""
        for place, content in self.entries():
            if isinstance(content, LeftOut):
                result.left_out[content.what] += content.number
                continue
            result.read += 1
            if isinstance(content, MemdeskError):
                fail(result, place, content, on_failure)
            elif isinstance(content, str):
                result.skipped_expired += content == "expired"
                result.skipped_inactive += content == "inactive"
            else:
                if isinstance(content, Message):
                    result.messages += 1
                    result.conversations += content.first
                yield place, content

    def _survey(self, reader: Reader, warn: Warn) -> int:
        """Check one file's fields, owners and dates, and return how many of its items are records."""
        options, count, has_text = self._options_for(reader), 0, False
        first: tuple[str, ...] | None = None
        for place, value in _values(reader, options, warn):
            self.count += not isinstance(value, LeftOut)
            given = (
                {"text": value}
                if isinstance(value, str)
                else value.fields
                if isinstance(value, Turn)
                else value
            )
            if not isinstance(given, dict):
                continue
            count += 1
            roles = names.roles(tuple(given), options.column, options.owner_column)
            self._seen.update(roles)
            has_text = has_text or "text" in roles or isinstance(value, str)
            first = first if isinstance(value, str) else first or tuple(given)
            if mark := _mark(given, options):
                self._marks[f'"{mark[:50]}"'] += 1
            elif isinstance(value, str) or ("text" in roles and given[roles["text"][0]]):
                self._owners.see(place, given, options)
                if written := fields.time_of(given, roles):
                    self._dates.see(place, written[1])
        if first is not None and not has_text:
            raise _missing(options.column or "that names the text", first, "--column")
        if first and not options.column:
            _check_choice(first, options, warn)
        self._first = self._first or first or ()
        return count

    def _options_for(self, reader: Reader) -> Options:
        column = None if reader.format in _FIXED else self._options.column
        return replace(self._options, format=reader.format, column=column)


def fail(result: Imported, place: Place, error: MemdeskError, on_failure: OnFailure) -> None:
    """Count a failure and pass it to `on_failure`.

    The result keeps only the first `_MAX_ERRORS` messages, since every line of a large file may fail.
    """
    result.failed += 1
    if len(result.errors) < _MAX_ERRORS:
        result.errors.append(f"{place}: {error}".encode(errors="backslashreplace").decode())
    on_failure(place, error)


def _values(reader: Reader, options: Options, warn: Warn) -> Iterator[tuple[Place, object]]:
    for place, value in reader.items(
        lambda warning: warn(f"{reader.member}: {warning}" if reader.member else warning)
    ):
        if reader.member:
            place = place._replace(file=reader.member)
        if isinstance(given := value.fields if isinstance(value, Turn) else value, dict):
            given, vectors = without_vectors(fields.with_metadata_parsed(given, options))
            value = value._replace(fields=given) if isinstance(value, Turn) else given
            if vectors:
                yield place, LeftOut("embeddings", vectors)
        if not isinstance(value, LeftOut) or value.number:
            yield place, value


def _mark(given: dict[str, Any], options: Options) -> str | None:
    return None if options.include_inactive else inactive.mark_of(given, options)


def _entry(place: Place, value: object, options: Options, ids: Ids) -> ReadRecord:
    later: dict[str, Any] = {}
    if isinstance(value, MemdeskError | LeftOut):
        return ReadRecord(place, value)
    if isinstance(value, str):
        record = Record(text=value, scope=scope_of((), options))
    elif isinstance(given := value.fields if isinstance(value, Turn) else value, dict):
        if _mark(given, options):
            return ReadRecord(place, "inactive")
        record = Record(**fields.arguments(given, options), scope=scope_of(owner_of(given, options), options))
        if isinstance(value, Turn):
            return ReadRecord(place, _message(value, record, ids))
        if other_speaker(given, options):
            later["dedupe"] = False
        if options.format == "mem0" and given.get(mem0.EXPIRY):
            left = _seconds_left(given[mem0.EXPIRY])
            if left <= 0:
                return ReadRecord(place, "expired")
            later |= {"ttl": left} if left <= limits.MAX_TTL_SECONDS else {}
    else:
        raise InvalidInputError("It is neither a text nor an object with one.")
    return ReadRecord(place, record.model_copy(update=later | {"id": ids.next_for(record)}))


def _message(turn: Turn, record: Record, ids: Ids) -> Message | LeftOut:
    """What `add` would refuse is refused here, so that a dry run reports it too."""
    limits.check_session(turn.session)
    if turn.speaker:
        limits.check_string("name", turn.speaker, limits.MAX_SPEAKER_CHARS)
    if record.created_at:
        limits.check_time("created_at", record.created_at)
    if not (id := ids.next_for_message(turn, record)):
        return LeftOut("copies of messages")
    return Message(record.model_copy(update={"id": id}), turn, ids.is_new_session(turn.session, record))


def _check_choice(keys: tuple[str, ...], options: Options, warn: Warn) -> None:
    others = [key for key in keys if key != options.owner_column and not names.role_of(key)]
    for key in names.roles(keys).get("text", ())[:1]:
        if others and names.normalise(key) in names.REMARKS:
            warn(f'The text is taken from "{key}". If "{others[0]}" or another holds it, use --column.')


def _seconds_left(last_day: object) -> float:
    """The seconds until a mem0 memory expires, which is at the end of its last day in UTC."""
    try:
        return (read_time(last_day, None, UTC) - datetime.now(UTC) + timedelta(days=1)).total_seconds()
    except ValueError as error:
        raise InvalidInputError(f"{mem0.EXPIRY}: {error}") from None


def _missing(name: str, keys: tuple[str, ...], flag: str) -> InvalidInputError:
    among = f" The first has {', '.join(key[:40] for key in keys[:20])}." if keys else ""
    return InvalidInputError(
        f"No record has a field {name}, so nothing was imported.{among} Name the right one with {flag}."
    )
