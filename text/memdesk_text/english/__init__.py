"""English, as a `Language`."""

from memdesk_text.english.grammar import read as statement
from memdesk_text.english.numerals import numbers
from memdesk_text.english.stems import is_stop_word, stem
from memdesk_text.english.vocabulary import VOCABULARY

__all__ = ["VOCABULARY", "is_stop_word", "numbers", "statement", "stem"]
