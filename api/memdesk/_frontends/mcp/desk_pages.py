"""Splits a desk's pages, which grow with its budget, into parts that each fit in one reply."""

from itertools import pairwise

from memdesk import Desk, InvalidInputError, Recalled
from memdesk._api.desk_items import text_and_page_ends
from memdesk._frontends.mcp.fitting import part_ends


def recall(desk: Desk, ref: str, page: int) -> Recalled:
    """Return part number `page` of an item.

    Reading the first part of one of the desk's pages puts that whole page back on the desk.
    """
    # The desk decides where its pages end when the first page is recalled, so that must happen first.
    if page == 1 or not text_and_page_ends(desk, ref)[1]:
        desk.recall(ref)
    text, page_ends = text_and_page_ends(desk, ref)
    ends, opens = [0], {}
    for number, (start, end) in enumerate(pairwise((0, *page_ends)), 1):
        opens[len(ends)] = number
        ends += (start + each for each in part_ends(text[start:end]))
    if page > (pages := len(ends) - 1):
        raise InvalidInputError(f"page: {ref} has {pages} page{'s' * (pages > 1)}")
    if page > 1 and page in opens:
        desk.recall(ref, opens[page])
    return Recalled(ref=ref, text=text[ends[page - 1] : ends[page]], page=page, pages=pages)
