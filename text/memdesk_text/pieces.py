"""Cuts a long text into pieces that are short enough for an embedding model to read whole."""

from collections.abc import Iterator

from memdesk_text.sentences import spans

MAX_PIECES = 64
# Sizes are in UTF-8 bytes, which follow a model's tokens across scripts better than characters do. The
# largest piece is about 100 tokens. Small ones keep a sentence from being drowned by its neighbours.
_SMALLEST, _LARGEST = 120, 400


def pieces(text: str) -> list[str]:
    """The text in runs of whole sentences, where those are short enough. A short text gives no pieces."""
    text = text[: MAX_PIECES * _LARGEST]
    if (total := _size(text)) <= _LARGEST:
        return []
    target = min(max(_SMALLEST, 2 * total // MAX_PIECES), _LARGEST)
    found: list[tuple[int, int]] = []
    for start, end in _parts(text):
        if found and _size(text[found[-1][0] : end]) <= target:
            start = found.pop()[0]
        found.append((start, end))
    return [text[start:end] for start, end in found[:MAX_PIECES]]


def _parts(text: str) -> Iterator[tuple[int, int]]:
    """The sentences, with each long one cut into halves until they fit, at a space if one is near."""
    waiting = list(spans(text))[::-1]
    while waiting:
        start, end = waiting.pop()
        if _size(text[start:end]) <= _LARGEST:
            yield start, end
        else:
            middle = (start + end) // 2
            cut = max(text.find(" ", middle, middle + 20) + 1, middle)
            waiting += (cut, end), (start, cut)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
