"""memdesk's own export, which is restored and not gated."""

from collections.abc import Iterator

from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, Warn
from memdesk._api.importing.source import MAX_DOCUMENT_CHARS
from memdesk._api.transfer.format import HEADER

_PIECES = [("row", True), ("audit", False)]


def recognises(file: File) -> bool:
    # A piece of an export that lost its header must not pass for new memories: some are superseded.
    return any(
        HEADER in record or ("scope" in record and (record.get("type"), "status" in record) in _PIECES)
        for record in file.first_records
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    return file.records(warn, MAX_DOCUMENT_CHARS)  # One line holds a whole desk with its archive.
