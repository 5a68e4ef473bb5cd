"""Quick terms by which the gate finds similar texts. `words` loads a dictionary, too slow for `ingest`."""

import re
from operator import add

from memdesk_text.english.lists import STOP_WORDS
from memdesk_text.scripts import UNSPACED

_ASCII_WORDS = re.compile("[a-z0-9]+").findall
_WORDS = re.compile(f"[^\\W{UNSPACED}]+").findall
_UNSPACED_RUNS = re.compile(f"(?:(?=\\w)[{UNSPACED}])++").findall


def rough_terms(text: str) -> frozenset[str]:
    """Content words, and pairs of characters for scripts without spaces."""
    text = text.lower()
    if text.isascii():
        return frozenset(_ASCII_WORDS(text)) - STOP_WORDS
    terms = set(_WORDS(text))
    for run in _UNSPACED_RUNS(text):
        terms.update(map(add, run, run[1:]) if len(run) > 1 else run)
    return frozenset(terms - STOP_WORDS)
