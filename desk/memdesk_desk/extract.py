"""Summarises evicted items in their own words, with no model, and makes their directory. It does no I/O."""

import heapq
import json
from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from math import log
from typing import NamedTuple

import regex

from memdesk_desk.state import CatalogueEntry
from memdesk_desk.tokens import Counter
from memdesk_text.excerpts import fitting
from memdesk_text.sentences import sentences
from memdesk_text.terms import terms
from memdesk_text.words import is_stop_word, words

Item = tuple[CatalogueEntry, str]

_PIECE_CHARS = 240
_PIECES_PER_ITEM = 300
_TOPIC_CHARS = 4_000
_DIRECTORY_LINE_TOKENS = 40
_ITEMS_PER_LINE = 3

_KEY = regex.compile(r'"\w{1,60}":|\b\w{1,60}=')
_TOPIC_WORD_CHARS = 31


class _Piece(NamedTuple):
    """A sentence or JSON record that the summary may include. `cost` is in tokens."""

    entry: CatalogueEntry
    text: str
    terms: frozenset[str]
    cost: int


def summary(items: Sequence[Item], tokens: int, count: Counter) -> str:
    """The sentences and JSON records that together say most for their size, in order and under their refs."""
    pieces = [
        _Piece(entry, piece, frozenset(terms(_KEY.sub(" ", piece))), count(piece) + 1)
        for entry, text in items
        for piece in _pieces(text)
    ]
    spread = Tally(term for piece in pieces for term in piece.terms)
    # A term counts if it recurs, but not if it is everywhere. Codes and numbers cannot be guessed later.
    weights = {
        term: log(1 + n) * log(1 + len(pieces) / n) * (1 if term.isalpha() else 2)
        for term, n in spread.items()
    }

    def worth(at: int) -> float:
        entry, _, found, cost = pieces[at]
        asked = 2 if entry.label.startswith("user: ") else 1
        late = 1 + at / len(pieces) / 2
        told = sum(weights[term] for term in sorted(found))
        return told * asked * late * (0.5 + entry.importance) / (cost + 12)

    # A piece's worth only falls as others are chosen, so only the top of the heap needs weighing again.
    heap = sorted((-worth(at), at) for at in range(len(pieces)))
    chosen: list[int] = []
    opened: set[str] = set()
    left, measured = tokens, 0
    while heap:
        at = heapq.heappop(heap)[1]
        entry, _, found, cost = pieces[at]
        cost += 0 if entry.ref in opened else count(_lead(entry)) + 1
        if cost > left and measured < len(chosen):  # Counted apart, pieces cost more than together.
            left, measured = tokens - count(_joined(pieces, chosen)), len(chosen)
        if cost > left or not (now := worth(at)):
            continue
        if heap and now < -heap[0][0]:
            heapq.heappush(heap, (-now, at))
            continue
        chosen.append(at)
        opened.add(entry.ref)
        left -= cost
        weights.update(dict.fromkeys(found, 0.0))

    if not chosen:
        text = " ".join(f"{_lead(piece.entry)} {piece.text}" for piece in pieces[:1])
        return text[: fitting(text, 0, tokens, count)]
    return _joined(pieces, chosen)


def _joined(pieces: Sequence[_Piece], chosen: Sequence[int]) -> str:
    lines: dict[str, str] = {}
    for piece in (pieces[at] for at in sorted(chosen)):
        lines[piece.entry.ref] = f"{lines.get(piece.entry.ref) or _lead(piece.entry)} {piece.text}"
    return "\n".join(lines.values())


def directory(items: Sequence[Item], tokens: int, count: Counter) -> str:
    """A line for each run of items: its first and last ref, and the words that set it apart."""
    lines = max(1, min(len(items) // _ITEMS_PER_LINE, tokens // _DIRECTORY_LINE_TOKENS))
    runs = [items[len(items) * n // lines : len(items) * (n + 1) // lines] for n in range(lines)]
    texts = [[f"{_name(entry)} {_KEY.sub(' ', text[:_TOPIC_CHARS])}" for entry, text in run] for run in runs]
    tallies = [Tally(term for text in run for term in set(terms(text))) for run in texts]
    spread = sum(tallies, Tally[str]())
    out = []
    for run, run_texts, tally in zip(runs, texts, tallies, strict=True):
        # Most telling is a term that recurs in this run, is seldom outside it, and is not in every item.
        weights = {
            term: log(1 + n) * n / spread[term] * log((1 + len(items)) / spread[term])
            for term, n in tally.items()
        }
        named = {word: terms(word) for text in run_texts for word in _topics(text)}
        worth = {
            word: sum(weights.get(t, 0) for t in found) / len(found) ** 0.6
            for word, found in named.items()
            if found
        }
        refs = "-".join(dict.fromkeys((run[0][0].ref, run[-1][0].ref)))
        topics: list[str] = []
        told: set[str] = set()
        for word in sorted(worth, key=lambda word: -worth[word])[:20]:
            line = f"{refs} {', '.join([*topics, word])}\n"
            new = 2 * len(set(named[word]) - told) > len(set(named[word]))
            if worth[word] and new and len(topics) < 6 and count(line) <= tokens // lines:
                topics.append(word)
                told.update(named[word])
        out.append(f"{refs} {', '.join(topics)}".rstrip())
    return "\n".join(out)


def _topics(text: str) -> Iterator[str]:
    for word in (word.text for word in words(text)):
        shortest = 3 if word.isascii() else 2
        if word[0].isalpha() and shortest <= len(word) <= _TOPIC_WORD_CHARS and not is_stop_word(word):
            yield word


def _name(entry: CatalogueEntry) -> str:
    """The tool's name if this is a chat's tool result. Other labels are mostly the item's first words."""
    return entry.label if entry.kind == "tool_result" and entry.digest else ""


def _lead(entry: CatalogueEntry) -> str:
    speaker = entry.label.partition(": ")[0][:40] if entry.digest else ""
    return f"[{entry.ref} {speaker}]" if speaker else f"[{entry.ref}]"


def _pieces(text: str) -> list[str]:
    try:
        # Numbers stay as they were written.
        value = json.loads(text, parse_float=str, parse_int=str)
        found = list(_records(value, "")) if isinstance(value, dict | list) else [text]
    except (ValueError, RecursionError):
        found = sentences(text)
    found = [piece for piece in found if piece.strip()]
    spaced = (" ".join(piece.split()) for piece in found[:: len(found) // _PIECES_PER_ITEM + 1])
    cut = (piece if len(piece) <= _PIECE_CHARS else piece[:_PIECE_CHARS] + "…" for piece in spaced)
    return [piece.encode(errors="replace").decode() for piece in cut]  # JSON can escape half a character.


def _records(value: object, name: str) -> Iterator[str]:
    """Each object's plain fields on one line, and each long string as its sentences."""
    if isinstance(value, str):
        yield from sentences(value)
    elif isinstance(value, list):
        for each in value:
            yield from _records(each, name)
    elif isinstance(value, dict):
        fields = {key: text for key, each in value.items() if (text := _plain(each)) is not None}
        if line := ", ".join(f"{key}={text}" for key, text in fields.items() if text):
            yield f"{name}({line})"
        for key, each in value.items():
            if key not in fields:
                yield from _records(each, key)


def _plain(value: object) -> str | None:
    """The value as a short text, or None if it is too nested or too long to stand on its object's line."""
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, dict | list) for part in parts):
        return None
    text = "/".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part is not None)
    return text if len(text) <= _PIECE_CHARS // 2 else None
