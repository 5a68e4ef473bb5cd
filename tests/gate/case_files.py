"""Read the text files under cases/."""

import re
from pathlib import Path

CASES = Path(__file__).parent / "cases"
_ESCAPE = re.compile(r"\\(?:[nrt]|u[0-9a-f]{4})")


def lines(name):
    text = (CASES / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def groups(name):
    return [[_unescape(text) for text in line.split(" | ")] for line in lines(name)]


def _unescape(text):
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)
