"""Cutting text to a size: pointers, previews and pages. A cut never splits a character."""

from memdesk_desk.tokens import Counter
from memdesk_text.excerpts import fitting

POINTER_BYTES = 49
MAX_LABEL_CHARS = 200

_JOINER = "\u200d"
_BRACKETS = str.maketrans("[]<>", "()()")


def well_formed(text: str) -> str:
    """Replace each lone surrogate with U+FFFD, and join each pair of surrogates into its character."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def default_label(text: str) -> str:
    return " ".join(text[:400].split())[:60]


def pointer(ref: str, label: str) -> str:
    """The line that stands for an archived item, such as `[r12 search_flights]`. It is under 50 bytes."""
    plain = " ".join("".join(c if c.isprintable() or c == _JOINER else " " for c in label).split())
    plain = plain.translate(_BRACKETS)
    cut = plain.encode()[: POINTER_BYTES - len(f"[{ref} ]")].decode(errors="ignore").rstrip(f" {_JOINER}")
    return f"[{ref} {cut}]" if cut else f"[{ref}]"


def preview(text: str, ref: str, tokens: int, count: Counter) -> str:
    tail = f"\n[{ref} goes on]"
    end = fitting(text, 0, tokens - count(tail), count)
    return text if end == len(text) else text[:end].rstrip(_JOINER) + tail


def start_and_end(text: str, ref: str, tokens: int, count: Counter) -> str:
    """A preview that keeps both ends, since the user's question may stand before or after a long paste."""
    if fitting(text, 0, tokens, count) == len(text):
        return text
    gap = f"\n[{ref} is cut here. Recall it to read all of it, in pages.]\n"
    half = max(0, tokens - count(gap)) // 2
    start = fitting(text, 0, half, count)
    end = fitting(text[start:][::-1], 0, half, lambda backward: count(backward[::-1]))
    return text[:start].rstrip(_JOINER) + gap + text[len(text) - end :].lstrip(_JOINER)


def page_ends(text: str, tokens: int, count: Counter) -> tuple[int, ...]:
    ends = [0]
    while len(ends) == 1 or ends[-1] < len(text):
        start = ends[-1]
        end = fitting(text, start, tokens, count)
        if end < len(text):
            # A line or a word ends a page if one is near. Every page holds at least one character.
            near = end - (end - start) // 8
            end = (text.rfind("\n", near, end) + 1) or (text.rfind(" ", near, end) + 1) or max(end, start + 1)
        ends.append(end)
    return tuple(ends[1:])
