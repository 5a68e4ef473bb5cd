"""A desk's pages grow with its budget, so one that is too long for a reply is given as several."""

from itertools import pairwise

from memdesk import Desk, InvalidInputError, Recalled
from memdesk._api.desk_items import text_and_page_ends
from memdesk._frontends.mcp.fitting import part_ends


def recall(desk: Desk, ref: str, page: int) -> Recalled:
    """Each of the desk's pages goes back on it when its first part is read."""
    # Recalling the first page is what fixes where the desk's pages end.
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
