"""Searches one namespace. Filters are applied first, and duplicates are left out of what passes them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memdesk import Row
from memdesk._adapters.langgraph.filters import Test
from memdesk._adapters.langgraph.namespace import NamespaceItems
from memdesk._adapters.langgraph.values import ItemVersion

_PAGE = 100
_SAME_WORDS = ("exact", "normalized")


class Match(NamedTuple):
    """An item that a search found. `stands_for` has the duplicates that are left out in its favour."""

    items: NamespaceItems
    entry: ItemVersion
    score: float | None
    stands_for: Sequence[ItemVersion] = ()


def newest(items: NamespaceItems, test: Test, expected: int) -> Iterator[Match]:
    ids = items.rows.newest_ids()
    start, size = 0, min(expected, _PAGE)
    while page := ids[start : start + size]:
        start, size = start + size, _PAGE
        for entry in items.read(page):
            if entry.row.status != "superseded" and test(entry.value):
                yield Match(items, entry, None)


def best(items: NamespaceItems, query: str, test: Test, expected: int) -> Iterator[Match]:
    """The items that match the query, best first. Items merged into a hit get that hit's score."""
    for hits in items.rows.search(query, min(expected, _PAGE)):
        groups = items.groups(hits)
        scores = {row.id: hit.score for hit in hits for row in groups[hit.id]}
        for entry in items.current_among([row for group in groups.values() for row in group]):
            if entry.indexed and test(entry.value):
                yield Match(items, entry, scores[entry.row.id])


def with_unmatched(matches: Iterable[Match], others: Iterable[Match]) -> Iterator[Match]:
    """The matches, and then the other values that a query can search, each with a score of 0."""
    keys: set[str] = set()
    for match in matches:
        keys.add(match.entry.key)
        yield match
    yield from (
        each._replace(score=0.0) for each in others if each.entry.indexed and each.entry.key not in keys
    )


def distinct(matches: Iterable[Match], test: Test) -> Iterator[Match]:
    """Leave out the matches that are duplicates of another item.

    Only a merge makes a duplicate. Values that are equal but were never merged, such as flags, all stay.
    """
    read: set[str] = set()
    repeats: set[str] = set()
    stands_for: dict[str, list[ItemVersion]] = {}
    for match in matches:
        items, row = match.items, match.entry.row
        if match.entry.withheld:
            continue
        if (row.merged_into or row.merged_from) and row.survivor_id not in read:
            read.add(row.survivor_id)
            group = items.group_of(row)
            passing = [each for each in items.current_among(group) if not each.withheld and test(each.value)]
            for repeat, shown in _repeats(group, passing):
                repeats.add(repeat.row.id)
                stands_for.setdefault(shown, []).append(repeat)
        if row.id not in repeats:
            yield match._replace(stands_for=stands_for.get(row.id, ()))


def _repeats(group: Sequence[Row], entries: Sequence[ItemVersion]) -> Iterator[tuple[ItemVersion, str]]:
    """Yield each duplicate among `entries`, with the id of the entry to show in its place.

    That entry has the same text or one that absorbed the duplicate's, and the rest of its value is equal.
    Sharing a survivor is not enough, because two different sentences of one paragraph share one. Both
    arguments must list parents before children.
    """
    wording: dict[str, str] = {}  # id -> the highest row with the same words
    above: dict[str, list[str]] = {}  # id -> the wordings that answer for it, highest first
    for row in group:
        parent = row.merged_into or ""
        wording[row.id] = wording.get(parent, row.id) if row.merge_reason in _SAME_WORDS else row.id
        above[row.id] = [*above.get(parent, []), wording[row.id]]
    first: dict[tuple[str, str], str] = {}
    for entry in entries:
        first.setdefault((wording[entry.row.id], entry.rest), entry.row.id)
    for entry in entries:
        rest = entry.rest
        shown = next(first[words, rest] for words in above[entry.row.id] if (words, rest) in first)
        if shown != entry.row.id:
            yield entry, shown
