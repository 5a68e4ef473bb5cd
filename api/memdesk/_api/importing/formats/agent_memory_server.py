"""A search result of Redis agent-memory-server."""

from collections.abc import Iterator

from memdesk._api.importing.fields import without
from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, Warn

_FIELDS = {"text", "memory_type", "namespace"}
# These fields describe one search or the server's internals, and not the memory.
_INTERNAL_FIELDS = {
    "memory_hash", "dist", "score", "score_type", "discrete_memory_extracted", "persisted_at",
    "extraction_strategy", "extraction_strategy_config",
}  # fmt: skip


def recognises(file: File) -> bool:
    return any(
        record.keys() & {"memory_hash", "discrete_memory_extracted"} or record.keys() >= _FIELDS
        for record in file.first_records
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    for place, value in file.records(warn):
        if isinstance(value, dict):
            value = without(value, _INTERNAL_FIELDS)
            if value.get("event_date"):
                value["dedupe"] = False  # The same words on another date are another event.
        yield Item(place, value)
