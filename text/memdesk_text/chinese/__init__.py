"""Chinese, as a `Language`."""

from memdesk_text.chinese.grammar import read as statement
from memdesk_text.chinese.numerals import numbers
from memdesk_text.chinese.segmenter import has_japanese_forms, is_stop_word
from memdesk_text.chinese.segmenter import simplified as stem
from memdesk_text.chinese.vocabulary import VOCABULARY

__all__ = ["VOCABULARY", "has_japanese_forms", "is_stop_word", "numbers", "statement", "stem"]
