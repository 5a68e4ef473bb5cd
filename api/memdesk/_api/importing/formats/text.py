"""Plain text: a memory on each line that is not blank."""

from collections.abc import Iterator

from memdesk._api.importing import outline
from memdesk._api.importing.file import File
from memdesk._api.importing.formats import markdown
from memdesk._api.importing.options import Item, Place, Warn
from memdesk._api.importing.source import too_long
from memdesk_store.limits import MAX_TEXT_BYTES


def recognises(file: File) -> bool:
    return True


def read(file: File, warn: Warn) -> Iterator[Item]:
    if not file.options.format and markdown.has_markup(file):
        warn(
            "This looks like Markdown, but is read line by line. To keep its headings, use --format markdown."
        )
    # In a folder, only a file's name says whom it is about, so the name goes in front of each line.
    subject = markdown.subject_of(file) if file.member else ()
    for number, line in file.source.lines(MAX_TEXT_BYTES):
        if line.strip():
            yield Item(Place(number), too_long(line, MAX_TEXT_BYTES) or outline.under(subject, line))
