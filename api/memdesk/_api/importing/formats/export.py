"""memdesk's own export, which is restored as it was and does not go through the gate."""

from collections.abc import Iterator

from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, Warn
from memdesk._api.importing.source import MAX_DOCUMENT_CHARS
from memdesk._api.transfer.format import HEADER

_PIECES = [("row", True), ("audit", False)]


def recognises(file: File) -> bool:
    # Part of an export is recognised even without its header. Otherwise its rows would be imported as new
    # memories, including the superseded ones.
    return any(
        HEADER in record or ("scope" in record and (record.get("type"), "status" in record) in _PIECES)
        for record in file.first_records
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    return file.records(warn, MAX_DOCUMENT_CHARS)  # One line holds a whole desk with its archive.
