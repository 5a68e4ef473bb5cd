"""Settles near ties among the best rows by importance, speaker and what was said last. It does no I/O."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from memdesk_store.rows import Stored
from memdesk_text.names import is_named_in
from memdesk_text.words import is_stop_word, key, words

# The most important row gains this share over the least.
_IMPORTANCE = 0.3
# What is asked about a person was mostly said by that person, so other speakers' messages fall behind.
_SPEAKER = 1.4
# Of two rows that share most of their words and whose scores are this close, the one that was said last
# comes first. It may be a change that nothing has noticed yet.
_NEAR, _SHARED = 0.85, 0.5
# The best match is passed by no more rows than this, so that it is never buried under newer ones.
_MOST_PASSED = 2
# A longer text says too much for its words to show that it is another version of one fact.
_LONGEST_CHARS = 150


class Ranked(NamedTuple):
    """A row's final score, and its index `at` among the rows that were given."""

    score: float
    at: int


def settle(query: str, found: Sequence[tuple[Stored, float]], as_of: int | None) -> list[Ranked]:
    """Reorder the rows, best first. Scores are only raised, so these stay ahead of rows not given."""
    rows = [row for row, _ in found]
    weights = _speaker_weights(query, rows)
    scores = [
        score * (1 + _IMPORTANCE * row.importance) * weights[at] for at, (row, score) in enumerate(found)
    ]
    times = [row.said_by(as_of) for row in rows]
    order = sorted(range(len(rows)), key=lambda at: (scores[at], times[at]), reverse=True)
    falling, passed, alike = [scores[at] for at in order], [0] * len(rows), _likeness(rows)

    def may_pass(later: int, earlier: int) -> bool:
        close = scores[later] >= _NEAR * scores[earlier] and passed[earlier] < _MOST_PASSED
        newer = times[later] > times[earlier] and rows[later].importance >= rows[earlier].importance
        return close and newer and alike(later, earlier)

    # Further down, the order decides nothing that a reader would notice.
    for place in range(1, min(len(order), 10)):
        while place and may_pass(order[place], order[place - 1]):
            passed[order[place - 1]] += 1
            order[place - 1], order[place] = order[place], order[place - 1]
            place -= 1
    # Rows swap places but scores do not, so the scores are still in descending order.
    return list(map(Ranked, falling, order))


def _speaker_weights(query: str, rows: Sequence[Stored]) -> list[float]:
    speakers = [row.attributes.get("speaker") for row in rows]
    named = {name for name in set(speakers) if name and is_named_in(name, query)}
    return [_SPEAKER if named and (name is None or name in named) else 1 for name in speakers]


def _likeness(rows: Sequence[Stored]) -> Callable[[int, int], bool]:
    @cache
    def content(at: int) -> set[str]:
        return {key(word.text) for word in words(rows[at].text) if not is_stop_word(word.text)}

    def alike(a: int, b: int) -> bool:
        if (
            rows[a].is_message != rows[b].is_message
            or max(len(rows[a].text), len(rows[b].text)) > _LONGEST_CHARS
        ):
            return False
        return len(content(a) & content(b)) >= max(_SHARED * min(len(content(a)), len(content(b))), 2)

    return alike
