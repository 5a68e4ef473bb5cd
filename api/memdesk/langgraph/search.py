"""Searching one namespace. Filters come first, and only then is a duplicate left out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memdesk import Memory, Row
from memdesk.langgraph.filters import Test
from memdesk.langgraph.shelf import Shelf
from memdesk.langgraph.values import Entry
from memdesk_store import keyed
from memdesk_store.records import to_json

_PAGE = 100
_MOST_HITS = 1_000_000
_SAME_WORDS = ("exact", "normalized")


class Match(NamedTuple):
    shelf: Shelf
    entry: Entry
    score: float | None


def newest(shelf: Shelf, test: Test, expected: int) -> Iterator[Match]:
    ids = sorted(shelf.ids(), key=keyed.version_of, reverse=True)
    start, size = 0, min(expected, _PAGE)
    while page := ids[start : start + size]:
        start, size = start + size, _PAGE
        for entry in shelf.read(page):
            if entry.row.status != "superseded" and test(entry.value):
                yield Match(shelf, entry, None)


def best(memory: Memory, shelf: Shelf, query: str, test: Test, expected: int) -> Iterator[Match]:
    """A hit answers for its group, so the group's values share its score."""
    seen: set[str] = set()
    limit = min(2 * expected, _MOST_HITS)
    while True:
        hits = memory.search(query, shelf.scope, limit)
        fresh = [hit for hit in hits if hit.id not in seen]
        seen.update(hit.id for hit in fresh)
        groups = shelf.groups(fresh)
        scores = {row.id: hit.score for hit in fresh for row in groups[hit.id]}
        for entry in shelf.current_among([row for group in groups.values() for row in group]):
            if entry.indexed and test(entry.value):
                yield Match(shelf, entry, scores[entry.row.id])
        if len(hits) < limit or limit == _MOST_HITS:
            return
        limit = min(8 * limit, _MOST_HITS)


def distinct(matches: Iterable[Match], test: Test) -> Iterator[Match]:
    values: set[str] = set()
    repeats: dict[str, set[str]] = {}
    for match in matches:
        shelf, row = match.shelf, match.entry.row
        if row.merged_into and row.survivor_id not in repeats:
            group = shelf.group_of(row)
            passing = [entry for entry in shelf.current_among(group) if test(entry.value)]
            repeats[row.survivor_id] = _repeats(group, passing)
        value = to_json(match.entry.value)
        if value not in values and row.id not in repeats.get(row.survivor_id, ()):
            values.add(value)
            yield match


def _repeats(group: Sequence[Row], entries: Sequence[Entry]) -> set[str]:
    """The entries for which another stands: it has the same words or absorbed these, and is otherwise equal.

    Sharing a survivor is not enough, as two sentences of one paragraph share it. Both come parents first.
    """
    wording: dict[str, str] = {}  # id -> the highest row with the same words
    above: dict[str, set[str]] = {}  # id -> the wordings that answer for it
    for row in group:
        parent = row.merged_into or ""
        wording[row.id] = wording.get(parent, row.id) if row.merge_reason in _SAME_WORDS else row.id
        above[row.id] = above.get(parent, set()) | {wording[row.id]}
    first: dict[tuple[str, str], str] = {}
    for entry in entries:
        first.setdefault((wording[entry.row.id], entry.rest), entry.row.id)
    return {
        entry.row.id
        for entry in entries
        if any(first.get((words, entry.rest), entry.row.id) != entry.row.id for words in above[entry.row.id])
    }
