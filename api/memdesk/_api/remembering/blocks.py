"""Chooses the block of memories for a user message, and writes it out again for each request.

A block is stored as ids and no text, so forgetting a memory, in whichever scope, leaves nothing to erase
here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pydantic import TypeAdapter

from memdesk._api.base import backend_of
from memdesk._api.memory import Memory
from memdesk_recall import block
from memdesk_recall.changes import Changes
from memdesk_store import rows
from memdesk_store.errors import InvalidInputError
from memdesk_store.keys import digest, scope_keys
from memdesk_store.models import Hit, to_micros
from memdesk_store.rows import Stored
from memdesk_text.excerpts import excerpt
from memdesk_text.terms import terms

Counter = Callable[[str], int]

# This separates a block from the user's words.
GAP = "\n\n"

_TIMES = ("first_seen_at", "last_seen_at", "valid_from", "valid_until")
# A writer's clock may be ahead of ours. As in a search, a replacement due within this time counts as begun.
_CLOCK_DOUBT = timedelta(minutes=5)


class Item(NamedTuple):
    """The stored form of one line of a block. It refers to a row and holds none of its text.

    `scope` is the scope's digest. `created` tells the row from a later one with the same id. `times` has the
    fields in `_TIMES`, in local time, as they were when the block was chosen. For an excerpt, `cut` has its
    spans in the row's text, and between them any character that is not from the text. `wordings` has the ids
    of merged rows that the line also shows.
    """

    scope: str
    id: str
    created: int
    times: list[datetime | None]
    cut: list[tuple[int, int] | str] | None
    wordings: list[str]


class Line(NamedTuple):
    """One written line of a block. `whole` has the texts of the memories that it shows in full."""

    text: str
    whole: list[str]


ITEMS = TypeAdapter(list[Item])


def text_of(lines: Sequence[Line]) -> str:
    return block.block([line.text for line in lines]) if lines else ""


def cost(lines: Sequence[Line], count: Counter) -> int:
    return count(text_of(lines) + GAP) if lines else 0


def choose(
    memory: Memory, query: str, scopes: Sequence[str], budget: int, count: Counter, shown: Set[str]
) -> list[Item]:
    """Choose a block's items: the hits of `Memory.context` in its order, without the outdated ones.

    `shown` has the texts and lines that the prompt already contains, which are left out.
    """
    budget -= count(GAP)
    try:
        context = memory.context(query, scopes, max(budget, 1), count, shown=shown)
    except InvalidInputError as error:
        if str(error).startswith("budget:"):  # There is no room for even one memory.
            return []
        raise
    zone = memory.settings.timezone
    placed: list[tuple[int, Item]] = []
    long: list[Hit] = []
    room = budget - count(block.block([]))
    for hit in context.hits:
        if hit.outdated_by or _rests_on(memory, hit, shown):
            continue
        wordings = block.telling_wordings(hit)
        for size in range(len(wordings), -1, -1):
            line = block.line(hit, hit.text, zone, wordings[:size]) + "\n"
            if (at := context.text.find(line)) >= 0:
                placed.append((at, _item(memory, hit, None, wordings[:size])))
                room -= count(line)
                break
        else:
            long.append(hit)
    for hit in long:
        head = block.line(hit, "", zone)
        text = excerpt(hit.text, set(terms(query)), room // len(long) - count(head + GAP), count)
        if text and block.line(hit, text, zone) not in shown:
            placed.append((context.text.find(head), _item(memory, hit, _spans(text, hit.text), [])))
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]


def write(
    memory: Memory, blocks: Mapping[str, tuple[Sequence[Item], int]], scopes: Sequence[str], count: Counter
) -> dict[str, list[Line]]:
    """Write each block's lines from its items, as many as fit the block's number of tokens.

    A memory that has since been erased, replaced or outdated is left out.
    """
    names = {digest(scope): scope for scope in scopes}
    wanted: dict[str, list[str]] = defaultdict(list)
    for items, _ in blocks.values():
        for item in items:
            wanted[item.scope] += [item.id, *item.wordings]
    current = {scope: _current(memory, names[scope], ids) for scope, ids in wanted.items() if scope in names}
    written = {}
    for key, (items, tokens) in blocks.items():
        lines = [
            _line(memory, names[item.scope], item, current[item.scope])
            for item in items
            if (row := current.get(item.scope, {}).get(item.id)) and row.created == item.created
        ]
        while cost(lines, count) > tokens:
            lines.pop()
        written[key] = lines
    return written


def _rests_on(memory: Memory, hit: Hit, shown: Set[str]) -> bool:
    """Whether the hit is a fact drawn only from messages that the prompt already contains."""
    sources = rows.read(backend_of(memory).store, scope_keys(hit.scope), hit.sources) if hit.sources else []
    return bool(sources) and all(source.text in shown for source in sources)


def _item(memory: Memory, hit: Hit, cut: list[tuple[int, int] | str] | None, wordings: list[str]) -> Item:
    ids: dict[str, str] = {}
    if wordings:
        store, keys = backend_of(memory).store, scope_keys(hit.scope)
        heads = [row.id for top in rows.read_heads(store, keys, [hit.id]) for row in top.group()]
        ids = {row.text: row.id for row in rows.read(store, keys, heads)}
    times = [
        time and time.astimezone(memory.settings.timezone).replace(tzinfo=UTC, microsecond=0)
        for time in (getattr(hit, name) for name in _TIMES)
    ]
    others = [ids[text] for text in wordings if text in ids]
    return Item(digest(hit.scope), hit.id, to_micros(hit.created_at), times, cut, others)


def _spans(part: str, text: str) -> list[tuple[int, int] | str]:
    found: list[tuple[int, int] | str] = []
    while part:
        low, high = 0, len(part)
        while low < high:
            size = (low + high + 1) // 2
            low, high = (size, high) if part[:size] in text else (low, size - 1)
        start = text.find(part[:low])
        found.append((start, start + low) if low else part[0])
        part = part[max(low, 1) :]
    return found


def _current(memory: Memory, scope: str, ids: Iterable[str]) -> dict[str, Stored]:
    """The rows with these ids that are not erased, replaced or outdated. A merged row still counts."""
    now = to_micros(datetime.now(UTC) + _CLOCK_DOUBT)
    backend = backend_of(memory)
    changes = Changes(backend.store, backend.open(scope), None, now)
    found = changes.read(list(ids))
    holding = {
        root.id
        for root in changes.read([row.root_id for row in found])
        if (root.ended is None or root.ended > now) and not changes.later(root)
    }
    return {row.id: row for row in found if row.root_id in holding}


def _line(memory: Memory, scope: str, item: Item, current: Mapping[str, Stored]) -> Line:
    row = current[item.id]
    hit = Hit(
        **rows.fields(backend_of(memory).store, scope, row) | dict(zip(_TIMES, item.times, strict=True)),
        score=0,
    )
    wordings = [current[id].text for id in item.wordings if id in current]
    if item.cut is None:
        return Line(block.line(hit, row.text, UTC, wordings), [row.text, *wordings])
    text = "".join(span if isinstance(span, str) else row.text[slice(*span)] for span in item.cut)
    return Line(block.line(hit, text, UTC), [])
