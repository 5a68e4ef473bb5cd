"""Token counters: any function from a string to a count."""

import re
from collections.abc import Callable

Counter = Callable[[str], int]

_PIECES = re.compile(r"[A-Z]?[a-z]{1,6}|[^ ]| {2,8}").findall


def estimate_tokens(text: str) -> int:
    """The default counter. It needs no download, and errs high."""
    return len(_PIECES(text)) + (len(text.encode()) - len(text)) * 2 // 3
