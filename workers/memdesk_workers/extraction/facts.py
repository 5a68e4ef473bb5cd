"""Checks an extractor's reply, and makes writes of it. Nothing in a reply is trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, tzinfo
from typing import Any

from memdesk_gate.intake import prepare
from memdesk_store import limits
from memdesk_store.errors import InvalidInputError
from memdesk_store.models import Row
from memdesk_store.records import DEFAULT_IMPORTANCE, Origin, Record
from memdesk_store.writes import Write
from memdesk_text.normalise import identify
from memdesk_text.terms import terms
from memdesk_workers.extraction.interface import Batch, ExtractorError

# A batch's facts are stored in one script, so they are bounded.
MAX_FACTS, MAX_FACT_CHARS = 200, 4_000


def writes_of(facts: object, batch: Batch, zone: tzinfo) -> list[Write]:
    """Make a write for each distinct fact of a reply.

    Raises ExtractorError if any part is malformed, so that the batch is tried again and loses no fact.
    """
    if not isinstance(facts, list | tuple):
        raise ExtractorError(f"It must answer with a list of facts, not {type(facts).__name__}.")
    if len(facts) > MAX_FACTS:
        raise ExtractorError(f"It answered with more than {MAX_FACTS} facts.")
    found: dict[tuple[str, tuple[str, ...]], Write] = {}
    for position, fact in enumerate(facts):
        try:
            write = _write(fact, batch, zone)
        except InvalidInputError as error:
            raise ExtractorError(f"Its fact {position} is malformed. {error}") from None
        key = identify(write.text)[0], tuple(write.sources)
        if key not in found or (write.replaces and not found[key].replaces):
            found[key] = write
    # A change within the batch must arrive in the order in which it was said.
    places = {message.id: at for at, message in enumerate(batch.messages)}
    return sorted(found.values(), key=lambda write: places[write.sources[-1]])


def _write(fact: object, batch: Batch, zone: tzinfo) -> Write:
    if isinstance(fact, str):
        fact = {"text": fact}
    if not isinstance(fact, Mapping):
        raise InvalidInputError(f"It must be a dict, not {type(fact).__name__}.")
    text = limits.check_string("text", fact.get("text"), MAX_FACT_CHARS).strip()
    sources = _sources(fact.get("sources"), text, batch.messages)
    replaced = next((row for row in batch.known if row.id == fact.get("replaces")), None)
    importance = fact.get("importance")
    record = Record(
        text=text,
        tags=list(dict.fromkeys(tag for source in sources for tag in source.tags))[: limits.MAX_TAGS],
        metadata=_metadata(sources),
        importance=DEFAULT_IMPORTANCE if importance is None else importance,
        # A fact that only repeats the known one does not replace it.
        replaces=replaced.id if replaced and identify(replaced.text)[0] != identify(text)[0] else None,
        created_at=max(source.created_at for source in sources),
        valid_from=_time(fact.get("valid_from"), zone),
    )
    write = prepare(record, sources[0].scope, Origin(sources[0].session))
    return replace(write, sources=[source.id for source in sources])


def _sources(given: object, text: str, messages: Sequence[Row]) -> list[Row]:
    """The messages that a fact cites. If it names none, they are those that share most words with it."""
    given = [given] if isinstance(given, str) else given or []
    if not isinstance(given, list | tuple | set):
        raise InvalidInputError("sources: must be a list of ids")
    if named := [message for message in messages if message.id in given]:
        return named
    wanted = set(terms(text))
    shared = [(len(wanted.intersection(terms(each.text))), each.role == "user") for each in messages]
    return [message for message, own in zip(messages, shared, strict=True) if own == max(shared)]


def _metadata(sources: Sequence[Row]) -> dict[str, Any]:
    """The metadata of the last message that has any. That of several together might exceed the limit."""
    return next((source.metadata for source in reversed(sources) if source.metadata), {})


def _time(given: object, zone: tzinfo) -> datetime | None:
    if isinstance(given, date) and not isinstance(given, datetime):
        given = datetime.combine(given, time(), zone)
    return None if given is None else limits.check_time("valid_from", given)
