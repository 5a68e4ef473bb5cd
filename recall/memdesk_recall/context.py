"""Fills a budget with the rows that matter most to a query."""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import islice
from typing import NamedTuple

from memdesk_recall import block
from memdesk_recall.request import Request
from memdesk_recall.search import Found, Results
from memdesk_recall.vectors import Vectors
from memdesk_store.errors import InvalidInputError
from memdesk_store.models import Context, Hit
from memdesk_store.store import Store
from memdesk_text.excerpts import excerpt
from memdesk_text.terms import terms

Counter = Callable[[str], int]

MAX_ITEMS = 1_000
# The first read takes enough rows to fill the budget at this many tokens each. More follow if they are short.
_USUAL_ITEM, _FEWEST_RANKED = 25, 40
_SHORT_ITEM = 16
# While other rows wait, one item may take this share of the budget, or four shortest cuts if that is more.
_LONGEST_SHARE, _SHORTEST_CUT = 1 / 3, 30
# A message's score is multiplied by this if a better-ranked fact was drawn from it, as it then adds less.
_CITED = 0.7
# After this many items in a row that do not fit, the block is taken to be full.
_MISSES = 8
_SMALLEST = block.block(["- [2000-01-01] A short fact."])


class _Item(NamedTuple):
    """A hit that is in the block, with the line that shows it."""

    hit: Hit
    line: str
    seq: int


def context(
    store: Store, vectors: Vectors | None, request: Request, budget: int, count: Counter, shown: Set[str]
) -> Context:
    """The block of the best rows that fits the budget. Rows whose text is already `shown` are left out."""
    if budget < count(_SMALLEST):
        raise _too_small(budget, count(_SMALLEST))
    expected = min(max(budget // _USUAL_ITEM, _FEWEST_RANKED), MAX_ITEMS)
    results = Results(store, vectors, request)
    ranked = (each for each in results.best_first(expected, expected, 0) if each.row.text not in shown)
    found = _cited_later(_enough(ranked, expected, budget, count))
    items = _fill(results, found, request, budget - count(block.block([])), count)
    # The tokens of the lines need not add up to those of the block, so the whole block is counted.
    while (
        items
        and (tokens := count(text := block.block([item.line for item in _in_reading_order(items)]))) > budget
    ):
        if len(items) > 1:
            items.pop()
        else:
            items = _fill(results, found[:1], request, count(items[0].line) - (tokens - budget), count)
    if items:
        return Context(text=text, tokens=tokens, hits=[item.hit for item in items])
    if found:
        raise _too_small(budget, count(block.block([])) + 2 * _SHORTEST_CUT)
    return Context(text="", tokens=0, hits=[])


def _enough(ranked: Iterator[Found], expected: int, budget: int, count: Counter) -> list[Found]:
    found = list(islice(ranked, expected))
    # The first 200 characters of each row are enough to tell whether the rows fill the budget.
    while (
        len(found) < MAX_ITEMS
        and count("\n- [2000-01-01] ".join(each.row.text[:200] for each in found)) < budget
    ):
        if not (more := list(islice(ranked, min(expected, MAX_ITEMS - len(found))))):
            break
        found += more
    return found


def _cited_later(found: list[Found]) -> list[Found]:
    cited: set[tuple[str, str]] = set()
    places = []
    for each in found:
        places.append(each.score * (_CITED if (each.part.scope, each.row.id) in cited else 1))
        cited.update((each.part.scope, id) for row in each.row.group() for id in row.state.get("sources", ()))
    ranked = sorted(zip(places, found, strict=True), key=lambda pair: -pair[0])
    return [each._replace(score=place) for place, each in ranked]


def _fill(
    results: Results, found: Sequence[Found], request: Request, room: int, count: Counter
) -> list[_Item]:
    items: list[_Item] = []
    longest, misses = int(room * _LONGEST_SHARE), 0
    for position, (each, hit) in enumerate(zip(found, results.each_hit(found), strict=True)):
        allowed = room
        if (
            len(hit.text) > longest
        ):  # No token is shorter than a character, so a shorter text is never cut here.
            waiting = sum(count(other.row.text[:400]) + _SHORT_ITEM for other in found[position + 1 :][:40])
            allowed = min(room, max(longest, room - waiting, 4 * _SHORTEST_CUT))
        line = _fitted(
            hit, request, allowed - 1, count, may_cut=not items or count(hit.text[: 20 * longest]) > longest
        )
        if line:
            items.append(_Item(hit, line, each.row.seq))
            room, misses = room - count(line + "\n"), 0
        elif (misses := misses + 1) == _MISSES or room < _SHORT_ITEM:
            break
    return items


def _fitted(hit: Hit, request: Request, tokens: int, count: Counter, may_cut: bool) -> str | None:
    """The hit's line with as many wordings as fit, or an excerpt if `may_cut`. None if nothing fits."""
    wordings = block.telling_wordings(hit)
    for size in range(len(wordings), -1, -1):
        if count(line := block.line(hit, hit.text, request.zone, wordings[:size])) <= tokens:
            return line
    room = tokens - count(block.line(hit, "", request.zone))
    wanted = set(terms(request.query))
    while may_cut and (text := excerpt(hit.text, wanted, room, count)):
        if (size := count(line := block.line(hit, text, request.zone))) <= tokens:
            return line
        room -= size - tokens  # Quoting adds a little.
    return None


def _in_reading_order(items: Sequence[_Item]) -> list[_Item]:
    """Facts, best first. Then messages: the latest day first, and within a day as they were said."""
    facts = [item for item in items if item.hit.kind == "fact"]
    messages = sorted(
        (item for item in items if item.hit.kind == "message"),
        key=lambda item: (item.hit.created_at, item.hit.scope, item.seq),
    )
    return facts + sorted(messages, key=lambda item: item.line[: len("- [2000-01-01")], reverse=True)


def _too_small(budget: int, needed: int) -> InvalidInputError:
    return InvalidInputError(
        f"budget: {budget:,} tokens are too few for one memory with the lines that mark it as data. "
        f"Give at least {max(needed, budget + 1):,}."
    )
