"""A file's records. It is read twice: once for all that would refuse it, and then to store it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from memdesk import InvalidInputError, MemdeskError, Record
from memdesk.importing import fields, names, products
from memdesk.importing.dates import OrderSurvey, read_time
from memdesk.importing.formats import Reader
from memdesk.importing.ids import Ids
from memdesk.importing.options import Options, Place, Warn
from memdesk.importing.owners import OwnerSurvey, other_speaker, owner_of, scope_of
from memdesk_store.limits import MAX_TTL_SECONDS


class Entry(NamedTuple):
    """A record with its scope and id, or why its place holds none. None stands for one that has expired."""

    place: Place
    content: Record | MemdeskError | None


class Reading:
    """Making one checks the whole file, and raises if any of it could be misread."""

    def __init__(self, reader: Reader, options: Options, warn: Warn) -> None:
        self.format, self.count = reader.format, 0
        self._reader = reader
        self._options = options = replace(options, format=reader.format)
        owners, dates = OwnerSurvey(options, warn), OrderSurvey()
        seen: set[names.Role] = set()
        first: tuple[str, ...] | None = None
        for place, value in self._values(warn):
            self.count += 1
            if isinstance(value, str):
                seen.add("text")
                owners.see(place, {})
            elif isinstance(value, dict):
                first = first or tuple(value)
                roles = names.roles(tuple(value), options.column, options.owner_column)
                seen.update(roles)
                if "text" in roles and value[roles["text"][0]]:
                    owners.see(place, value)
                    if written := fields.time_of(value, roles):
                        dates.see(place, written[1])
        if first is not None and "text" not in seen:
            raise _missing(options.column or "that names the text", first, "--column")
        if first and not options.column:
            _check_choice(first, options, warn)
        if options.owner_column and self.count and "user" not in seen:
            raise _missing(options.owner_column, first or (), "--owner-column")
        self._options = replace(options, date_order=options.date_order or dates.order())

    def entries(self) -> Iterator[Entry]:
        with closing(Ids()) as ids:
            for place, value in self._values(lambda warning: None):
                try:
                    yield Entry(place, value if isinstance(value, MemdeskError) else self._record(value, ids))
                except InvalidInputError as error:
                    yield Entry(place, error.with_traceback(None))

    def _values(self, warn: Warn) -> Iterator[tuple[Place, object]]:
        for place, value in self._reader.items(warn):
            yield (
                place,
                fields.with_metadata_parsed(value, self._options) if isinstance(value, dict) else value,
            )

    def _record(self, value: object, ids: Ids) -> Record | None:
        options = self._options
        later: dict[str, Any] = {}
        if isinstance(value, str):
            record = Record(text=value, scope=scope_of((), options))
        elif isinstance(value, dict):
            scope = scope_of(owner_of(value, options), options)
            record = Record(**fields.arguments(value, options), scope=scope)
            if other_speaker(value, options):
                later["dedupe"] = False
            if self.format == "mem0" and value.get(products.EXPIRY):
                left = _seconds_left(value[products.EXPIRY])
                if left <= 0:
                    return None
                later |= {"ttl": left} if left <= MAX_TTL_SECONDS else {}
        else:
            raise InvalidInputError("It is neither a text nor an object with one.")
        return record.model_copy(update=later | {"id": ids.next_for(record)})


def _check_choice(keys: tuple[str, ...], options: Options, warn: Warn) -> None:
    others = [key for key in keys if key != options.owner_column and not names.role_of(key)]
    for key in names.roles(keys).get("text", ())[:1]:
        if others and names.squash(key) in names.REMARKS:
            warn(f'The text is taken from "{key}". If "{others[0]}" or another holds it, use --column.')


def _seconds_left(last_day: object) -> float:
    """mem0 shows a memory until the end of its last day, in UTC."""
    try:
        return (read_time(last_day, None, UTC) - datetime.now(UTC) + timedelta(days=1)).total_seconds()
    except ValueError as error:
        raise InvalidInputError(f"{products.EXPIRY}: {error}") from None


def _missing(name: str, keys: tuple[str, ...], flag: str) -> InvalidInputError:
    among = f" The first has {', '.join(key[:40] for key in keys[:20])}." if keys else ""
    return InvalidInputError(
        f"No record has a field {name}, so nothing was imported.{among} Name the right one with {flag}."
    )
