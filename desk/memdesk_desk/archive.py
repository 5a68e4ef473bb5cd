"""Finding things among a desk's evicted items."""

import os
import threading
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from memdesk_desk.session import Session
from memdesk_desk.state import FIND_TOOL as FIND_TOOL
from memdesk_desk.state import RECALL_TOOL as RECALL_TOOL
from memdesk_desk.state import CatalogueEntry, State
from memdesk_recall.ranking import Bm25
from memdesk_text.query import parse
from memdesk_text.terms import analyse
from memdesk_text.words import words

# An id such as a booking code is usually repeated in the short turns around the tool result that has its
# details. To rank that result first, length is penalised little and results count for more.
_LENGTH_PENALTY = 0.1
_RESULT_WEIGHT = 2.0
_SNIPPET_CHARS = 160


class Match(NamedTuple):
    """An evicted item that a search found, with its whole text."""

    entry: CatalogueEntry
    text: str
    score: float


class _Index:
    """One desk's keyword index. Items never change and refs only grow, so a search adds only new items."""

    def __init__(self) -> None:
        self.ranking = Bm25(b=_LENGTH_PENALTY)
        self.weights: dict[str, float] = {}
        self.items = 0
        self.lock = threading.Lock()


@lru_cache(maxsize=32)
def _index_of(desk: str) -> _Index:
    return _Index()


# A thread of the parent may have had an index locked, and half built.
os.register_at_fork(after_in_child=_index_of.cache_clear)


def on_desk(state: State, ref: str) -> bool:
    return any(slot and slot.view == "whole" for slot in (state.slots.get(ref), state.slots.get(ref + "+")))


def find(session: Session, query: str, limit: int) -> list[Match]:
    state = session.current()
    index = _index_of(state.head.born + state.head.copy)
    with index.lock:
        refs = [f"r{number}" for number in range(index.items + 1, state.head.items + 1)]
        for entry, text in session.texts(list(session.entries(refs).values())):
            # What the desk's own tools answered is only an echo of other items.
            if entry.ref not in index.weights and entry.label not in (FIND_TOOL, RECALL_TOOL):
                index.ranking.add(entry.ref, *analyse(f"{entry.label}\n{text}"))
                index.weights[entry.ref] = _RESULT_WEIGHT if entry.kind == "tool_result" else 1.0
        index.items = max(index.items, state.head.items)
        scores = {
            ref: score * index.weights[ref] for ref, score in index.ranking.scores(parse(query).asked).items()
        }
    # Among equal scores, the latest item is the likeliest to be meant.
    ranked = sorted(
        (ref for ref in scores if not on_desk(state, ref)), key=lambda r: (-scores[r], -int(r[1:]))
    )

    def matches() -> Iterator[Match]:
        seen: set[str] = set()  # A tool that is called again often gives the same answer.
        for start in range(0, len(ranked), limit):
            entries = session.entries(ranked[start : start + limit])
            for entry, text in session.texts(list(entries.values())):
                if text not in seen:
                    seen.add(text)
                    yield Match(entry, text, scores[entry.ref])

    return list(islice(matches(), limit))


def snippet(text: str, query: str) -> str:
    """The stretch of the text around the longest word of the query that it holds."""
    lowered = text.lower()
    asked = sorted((word.text.lower() for word in words(query)), key=len, reverse=True)
    places = map(lowered.find, asked)
    start = max(0, next((place for place in places if place >= 0), 0) - _SNIPPET_CHARS // 4)
    return " ".join(text[start : start + _SNIPPET_CHARS].split())
