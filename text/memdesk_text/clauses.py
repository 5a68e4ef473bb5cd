"""Cuts normalised text at full stops and semicolons, for containment. When in doubt, it does not cut.

The splitter in `sentences` will not do: normalised text has lost its capitals, and a wrong cut here merges
two rows.
"""

import re

from memdesk_text.english.lists import ABBREVIATIONS, CLOSING_ABBREVIATIONS, NAMING
from memdesk_text.scripts import HAN, QUOTED

_MARKS = re.compile(f"[(\\[{{【《〈]|[)\\]}}】》〉]|(?:[.;]|!++) |。|(?<=[{HAN}])[!;]|[!;.](?=[{HAN}])")
_OPENING = "([{【《〈"
_CLOSING = ")]}】》〉"
_STRAY_QUOTE = re.compile('["`“”‘「」『』«»„]').search
_SURE_START = re.compile(r"user\b|the |my |i |用[户戶]").match
_LOOK_BACK = 24


def split_clauses(text: str) -> list[str]:
    """The sentences without their closing marks. Text with layout or an open quote or bracket stays whole."""
    masked = QUOTED.sub(_blank_out, text)
    if "\n" in text or _STRAY_QUOTE(masked):
        return [text]
    sentences = []
    start = depth = 0
    for mark in _MARKS.finditer(masked):
        if mark[0] in _OPENING:
            depth += 1
        elif mark[0] in _CLOSING:
            depth -= 1
        elif depth == 0 and _ends_sentence(masked, mark):
            sentences.append(text[start : mark.start()])
            start = mark.end()
    return [text] if depth else [*sentences, text[start:]]


def _blank_out(quotation: re.Match[str]) -> str:
    return "_" * len(quotation[0])


def _ends_sentence(text: str, mark: re.Match[str]) -> bool:
    at = mark.start()
    head, _, word = text[max(0, at - _LOOK_BACK) : at].lower().rpartition(" ")
    if not word or word[-1] in ".!?…":
        return False
    if mark[0][0] == "!":
        return not word[-1].isdigit()
    if mark[0][0] != ".":
        return True
    if word in ABBREVIATIONS or word[-1] in "/\\*":
        return False
    # An initial, "U.S." or "a.m." ends a sentence only before an unmistakable subject.
    initial = word[-1].isalpha() and word[-2:-1] in ("", ".")
    doubtful = initial or mark[0] == "." or word in CLOSING_ABBREVIATIONS
    return not doubtful or head.rpartition(" ")[2] in NAMING or _SURE_START(text, mark.end()) is not None
