"""Lines two texts up: what both have is covered with tiles, runs of tokens that stand together in both."""

from collections import Counter
from typing import NamedTuple

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.reading import Reading, Token


class Tile(NamedTuple):
    """The positions of its tokens in each text."""

    a: list[int]
    b: list[int]


def tile(a: Reading, b: Reading) -> list[Tile]:
    """The longest runs are laid first. The answer is in the order of the first text."""
    left, right = _placed(a), _placed(b)
    here, there = list(left), list(right)
    runs: dict[tuple[int, int], int] = {}
    for i in reversed(range(len(here))):
        for j in range(len(there)):
            if left[here[i]] == right[there[j]]:
                runs[i, j] = runs.get((i + 1, j + 1), 0) + 1
    tiles = []
    while runs:
        i, j = min(runs, key=lambda at: (-runs[at], abs(at[0] - at[1]), at))
        size = runs[i, j]
        tiles.append(Tile(here[i : i + size], there[j : j + size]))
        runs = {
            (k, m): min(run, i - k if k < i else run, j - m if m < j else run)
            for (k, m), run in runs.items()
            if not (i <= k < i + size or j <= m < j + size)
        }
    return sorted(tile for tile in tiles if not _is_chance(a, b, tile))


def _placed(text: Reading) -> dict[int, str]:
    """An adverb, or a text's only date or hedge, can stand anywhere. Of two, each has its place."""
    kinds = Counter(kind for kind, _ in {(mark.key, mark.values) for mark in text.marks if not mark.weak})
    numbers = {token.key for token in text.content if token.part == "number"}
    placed = {}
    for at, token in enumerate(text.tokens):
        if token.part == "mark":
            if kinds[token.key] > 1 and not token.weak:
                placed[at] = min(token.values)
        elif token.part == "number":
            if not token.weak or (len(numbers) > 1 and token.text.isascii()):
                placed[at] = token.key
        elif token.content and not _is_adverbial(token, text.tokens[at - 1]):
            placed[at] = token.key
    return placed


def _is_adverbial(token: Token, before: Token) -> bool:
    recurring = bool(before.values & {"all", "所有"}) and token.key in lexicon.PERIODS
    return recurring or (
        token.part == "word" and token.text.endswith("ly") and len(token.key) < len(token.text)
    )


def _is_chance(a: Reading, b: Reading, tile: Tile) -> bool:
    """One character that recurs is part of different words as often as not."""
    token = a.tokens[tile.a[0]]
    recurs = sum(other.key == token.key for other in (*a.content, *b.content)) > 2
    return len(tile.a) == 1 == len(token.key) and not token.key.isascii() and recurs
