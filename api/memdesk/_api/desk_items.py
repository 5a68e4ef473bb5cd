"""Reads of a desk's items that the front ends and adapters need, and that `Desk` does not offer."""

from collections.abc import Iterator, Sequence

from memdesk._api.desk import Desk, session_of
from memdesk_store.limits import check_id


def text_and_page_ends(desk: Desk, ref: str) -> tuple[str, Sequence[int]]:
    """An item's text, and the offset at which each page ends. It has no pages until it is first recalled."""
    entry, text = session_of(desk).item(check_id(ref, "ref"))
    return text, entry.cuts


def texts_in_order(desk: Desk) -> Iterator[tuple[str, str]]:
    """Each item's ref and text, oldest first.

    The refs are made from the number of items. A scan could find a later item and miss an earlier one, since
    others may be adding items.
    """
    session = session_of(desk)
    refs = [f"r{number + 1}" for number in range(session.current().head.items)]
    for entry, text in session.texts(list(session.entries(refs).values())):
        yield entry.ref, text
