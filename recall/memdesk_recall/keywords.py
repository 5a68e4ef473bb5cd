"""Scores rows by the words of a query."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice

import numpy as np

from memdesk_recall import index, postings
from memdesk_recall.collection import Collection, Part
from memdesk_recall.postings import Postings
from memdesk_recall.ranking import STAND_IN_WEIGHT, rarity
from memdesk_recall.scores import Scores, bm25
from memdesk_text import query as queries
from memdesk_text.models import Asked
from memdesk_text.terms import PREFIX_CHARS, prefix_term

MAX_QUERY_TERMS = 1_000
# A prefix is completed from the terms of at most this many rows.
_PREFIX_ROWS = 100


class _Reader:
    """Reads the scopes' indexes, and adds the rows that they lack because the server takes no writes."""

    def __init__(self, collection: Collection) -> None:
        self._store, self._parts = collection.store, collection.parts
        self.rows = self.length = 0

    def read(self, terms: Set[str]) -> dict[str, Postings]:
        self.rows = self.length = 0
        found: dict[str, Postings] = {}
        for part in self._parts:
            for term, holders in self._read_part(part, terms).items():
                if part.base:
                    holders = holders.copy()
                    holders["seq"] += part.base
                found[term] = np.concatenate([found[term], holders]) if term in found else holders
        return found

    def _read_part(self, part: Part, terms: Set[str]) -> dict[str, Postings]:
        store, scope, known = self._store, part.keys, part.known
        found = postings.read(store, scope, postings.heads(store, scope, terms))
        self.rows, self.length = self.rows + known.rows, self.length + known.length
        extra: dict[str, list[tuple[int, int, int]]] = {}
        for entry in index.unindexed(store, scope, known):
            self.rows, self.length = self.rows + bool(entry.length), self.length + entry.length
            for term in entry.counts.keys() & terms:
                extra.setdefault(term, []).append(
                    (entry.seq, min(entry.counts[term], 255), min(entry.length, 65535))
                )
        for term, more in extra.items():
            found[term] = np.unique(np.array([*found.get(term, ()), *more], postings.POSTING))
        return found

    def starting_like(self, word: str) -> set[str]:
        """Terms with the same first letters as the word, from the newest rows that have one."""
        store, found = self._store, set[str]()
        for scope in (part.keys for part in self._parts):
            heads = postings.heads(store, scope, [prefix_term(word)])
            for holders in postings.read(store, scope, heads, 1_000).values():
                newest = holders["seq"][-_PREFIX_ROWS:].tolist()
                found |= postings.terms_of(store, scope, newest, word[:PREFIX_CHARS])
        return found


def by_keywords(collection: Collection, query: queries.Query) -> tuple[Scores, float]:
    """The rows' scores, and roughly what a row with all of the query's words would score."""
    reader, asked = _Reader(collection), {each.term: each for each in query.asked[:MAX_QUERY_TERMS]}
    found = reader.read(asked.keys())
    if guesses := {
        each.term: each for each in _guesses(reader, query, found.keys()) if each.term not in asked
    }:
        asked |= guesses
        found |= reader.read(guesses.keys())

    def weight(each: Asked) -> float:
        """A term that stands for another counts for less than that one, however rare it is."""
        holders = len(found[each.term])
        if each.stands_for is None:
            return rarity(holders, reader.rows)
        return STAND_IN_WEIGHT * rarity(max(holders, len(found.get(each.stands_for, ()))), reader.rows)

    mean_length = max(reader.length, 1) / max(reader.rows, 1)
    scores = bm25([(weight(asked[term]), holders) for term, holders in found.items()], mean_length)
    strong = [holders["seq"] for term, holders in found.items() if not asked[term].weak]
    own = (each.term for each in asked.values() if not each.weak and not each.stands_for)
    whole = sum(rarity(max(len(found.get(term, ())), 1), reader.rows) for term in own)
    return scores if len(strong) == len(found) else scores.only(_in_any(scores, strong)), whole


def _guesses(reader: _Reader, query: queries.Query, found: Set[str]) -> Iterator[Asked]:
    answered = {each.stands_for or each.term for each in query.asked if each.term in found}
    unknown = (
        term for term, word in query.spelled.items() if term not in answered and len(word) >= PREFIX_CHARS
    )
    for term in islice(unknown, queries.MAX_UNKNOWN_WORDS):
        word = query.spelled[term]
        others = queries.near_misses(word)
        if not query.is_phrase:
            others.update(other for other in reader.starting_like(word) if queries.completes(word, other))
        yield from (Asked(other, term) for other in others)


def _in_any(scores: Scores, groups: Sequence[Postings]) -> Postings:
    return np.isin(scores.seqs, np.concatenate(groups)) if groups else np.zeros(len(scores.seqs), bool)
