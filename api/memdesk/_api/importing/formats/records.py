"""JSON and JSON Lines from no known product: strings, or objects with field names that `names` knows."""

from collections.abc import Iterator

from memdesk._api.importing.file import File
from memdesk._api.importing.options import Item, Warn


def recognises(file: File) -> bool:
    return True


def read(file: File, warn: Warn) -> Iterator[Item]:
    return file.records(warn)
