"""Chinese, as a `Language`."""

from memdesk_text.chinese.grammar import read as statement
from memdesk_text.chinese.numerals import numbers
from memdesk_text.chinese.segmenter import has_japanese_forms, is_stop_word
from memdesk_text.chinese.segmenter import simplified as stem

__all__ = ["has_japanese_forms", "is_stop_word", "numbers", "statement", "stem"]
