"""The sentence splitter for text as it was written."""

from collections.abc import Iterator

import regex

from memdesk_text.english.lists import ABBREVIATIONS

_END = regex.compile(r"""(?<![.!?])([.!?]++)["'”’)]*+\s++(?!\p{Ll})|[。！？；]++[”’」』）]*+|\n""")
_LAST_WORD = regex.compile(r"(?r)[^\s(]{0,12}")


def sentences(text: str) -> list[str]:
    """Each with its closing mark, and without the white space around it. A line break ends one too."""
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends."""
    start = 0
    for end in [*(mark.end() for mark in _END.finditer(text) if _ends(mark)), len(text)]:
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def _ends(mark: regex.Match[str]) -> bool:
    """A full stop ends nothing after an abbreviation, an initial or the number of a list's item."""
    if mark[1] != "." or "\n" in mark[0]:
        return True
    last = _LAST_WORD.match(mark.string, 0, mark.start())
    word, at = (last[0], last.start()) if last else ("", 0)
    if word.isdecimal():
        return at > 0 and mark.string[at - 1] != "\n" and not mark.string.endswith(": ", 0, at)
    return word.lower() not in ABBREVIATIONS and not (len(word) == 1 and word.isupper())
