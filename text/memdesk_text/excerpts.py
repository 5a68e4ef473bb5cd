"""Cutting a text to a number of tokens, by a counter that the caller gives."""

from collections.abc import Callable, Iterator, Set

from memdesk_text.sentences import spans
from memdesk_text.terms import terms

Counter = Callable[[str], int]

CUT = "[…]"
_STRETCH_CHARS = 60


def fitting(text: str, start: int, tokens: int, count: Counter) -> int:
    """Where a stretch that begins at `start` ends if it is to take no more than `tokens`."""
    low, step = start, max(tokens, 1)
    while count(text[start : low + step]) <= tokens:
        low += step
        if low >= len(text):
            return len(text)
        step *= 2
    high = min(low + step, len(text))
    # Within a few percent is close enough, and saves counting.
    while high - low > 1 + (low - start) // 32:
        middle = (low + high) // 2
        low, high = (middle, high) if count(text[start:middle]) <= tokens else (low, middle)
    return low


def excerpt(text: str, wanted: Set[str], tokens: int, count: Counter) -> str:
    """A stretch from the sentence that has most of the `wanted` terms, with a mark where text is left out.

    It is empty if there is no room for any of the text.
    """
    start, _ = max(
        _stretches(text), key=lambda span: len(wanted & set(terms(text[slice(*span)]))), default=(0, 0)
    )
    room = tokens - count(f"{CUT}  {CUT}")
    end = fitting(text, start, room, count) if room > 0 else start
    if end == len(text):
        start = len(text) - fitting(text[::-1], 0, room, lambda backward: count(backward[::-1]))
    elif (space := text.rfind(" ", start + (end - start) * 3 // 4, end)) > 0:
        end = space
    shown = text[start:end].strip()
    return shown and " ".join([*[CUT] * bool(text[:start].strip()), shown, *[CUT] * (end < len(text))])


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the sentences. A very long one, as in a transcript, is cut into pieces that overlap."""
    for start, end in spans(text):
        if end - start <= 3 * _STRETCH_CHARS:
            yield start, end
        else:
            yield from ((at, min(at + _STRETCH_CHARS, end)) for at in range(start, end, _STRETCH_CHARS // 2))
