"""Keeps a reply within its size limit. It does no I/O."""

from bisect import bisect_right
from collections.abc import Callable, Sequence, Set
from itertools import accumulate
from typing import Any, TypeVar

from pydantic_core import to_json

from memdesk import estimate_tokens
from memdesk._frontends.mcp.results import Cuttable
from memdesk_desk.cutting import page_ends
from memdesk_text.excerpts import CUT, excerpt, fitting
from memdesk_text.terms import terms

Item = TypeVar("Item", bound=Cuttable)

# A result is sent both as text and as structured content. The two together stay under the 25,000 tokens
# that Claude Code takes.
REPLY_TOKENS, _CHARS_A_TOKEN = 10_000, 3
ERROR_TOKENS = 1_000
# The tokens that a reply's content may take. The rest is for its counts, cursor and punctuation.
CONTENT_TOKENS = REPLY_TOKENS - 300
# An item, and the content within it, are not cut below these sizes. Items go to the next page instead.
_LEAST_ITEM, _LEAST_CONTENT = 500, 200
_CUT_NAMES = 40
_SCANNED_CHARS = 20_000


def size(value: object) -> int:
    """The tokens in the value's JSON, counting at least one for every three characters.

    For a value larger than a reply, the result is only a lower bound.
    """
    text = to_json(value).decode()
    least = -(-len(text) // _CHARS_A_TOKEN)
    return least if least > REPLY_TOKENS else max(least, estimate_tokens(text))


def leading(items: Sequence[Any], room: int) -> list[Any]:
    """As many of the first items as fit."""
    # Every item takes at least one token, so at most `room` are measured. The 1 is for its comma.
    totals = list(accumulate(size(item) + 1 for item in items[:room]))
    return list(items[: bisect_right(totals, room)])


def fitted(item: Item) -> Item:
    """Cut an item to fit a reply that holds only that item."""
    return _preview(item, CONTENT_TOKENS, frozenset())


def previews(items: Sequence[Item], query: str = "") -> list[Item]:
    """The items, whole if they all fit. Otherwise the longest are cut, and then the last are left out."""
    room = CONTENT_TOKENS
    share = max(_share([size(item) + 1 for item in items], room) - 1, _LEAST_ITEM)
    wanted, shown = set(terms(query)), list[Item]()
    for item in items:
        preview = _preview(item, share, wanted)
        if (room := room - size(preview) - 1) < 0 and shown:
            break
        shown.append(preview)
    return shown


def shortened(text: str, tokens: int, wanted: Set[str] = frozenset()) -> str:
    """The text if it fits, or else a part of it that is marked as cut.

    The part is taken from around the `wanted` terms if possible, and otherwise from the start.
    """
    if size(text) <= tokens:
        return text
    if wanted and size(found := _excerpt(text, wanted, tokens - 5)) <= tokens and found:
        return found
    return f"{text[: fitting(text, 0, tokens - size(f' {CUT}'), size)]} {CUT}"


def part_end(text: str, start: int) -> int:
    """Where the part that begins at `start` ends, if it is to fill one reply."""
    return fitting(text, start, CONTENT_TOKENS, size)


def part_ends(text: str) -> Sequence[int]:
    """Where each part ends, if the text is given in as many replies as it needs."""
    return page_ends(text, CONTENT_TOKENS, size)


def most_that_fit(count: int, reply: Callable[[int], object]) -> int:
    """How many of `count` items a reply can have."""
    if size(reply(count)) <= CONTENT_TOKENS:
        return count
    return max(bisect_right(range(count), CONTENT_TOKENS, key=lambda some: size(reply(some))) - 1, 1)


def _excerpt(text: str, wanted: Set[str], tokens: int) -> str:
    """An excerpt of the text around the wanted terms.

    Scoring every sentence of a very long text takes seconds, so such a text is first narrowed to the area
    around its rarest wanted term.
    """
    if len(text) > _SCANNED_CHARS:
        lowered, reach = text.lower(), 2 * _CHARS_A_TOKEN * tokens
        rarest = min((term for term in sorted(wanted) if term in lowered), key=lowered.count, default="")
        at = lowered.find(rarest)
        text, wanted = text[max(at - reach, 0) : at + reach], {rarest}
    return excerpt(text, wanted, tokens, size)


def _share(sizes: Sequence[int], room: int) -> int:
    """The size to cut items to, so that smaller ones stay whole and the others share what is left."""
    for position, each in enumerate(sorted(sizes)):
        if each > (share := room // (len(sizes) - position)):
            return share
        room -= each
    return REPLY_TOKENS


def _preview(item: Item, tokens: int, wanted: Set[str]) -> Item:
    if size(item) <= tokens:
        return item
    long = {name: value for name in item.CUTTABLE if (value := getattr(item, name))}
    bare = size(item.model_copy(update={name: type(value)() for name, value in long.items()})) + _CUT_NAMES
    share = _share([size(value) for value in long.values()], max(tokens - bare, _LEAST_CONTENT))
    cut = {name: _part(value, share, wanted) for name, value in long.items() if size(value) > share}
    return item.model_copy(update=cut | {"cut": list(cut)})


def _part(value: str | list[str] | dict[str, Any], tokens: int, wanted: Set[str]) -> object:
    """Cut one field to `tokens`.

    An id, a tag or an entry of metadata is kept whole or left out, since a cut one could be mistaken for a
    different one.
    """
    if isinstance(value, str):
        return shortened(value, tokens, wanted)
    if isinstance(value, list):
        return leading(value, tokens)
    return dict(leading(sorted(value.items(), key=size), tokens))
