"""Lower the case of ordinary words, and of nothing else."""

import re

from memdesk_text import casing
from memdesk_text.scripts import UNSPACED

# Splitting by this puts the tokens at the odd indexes. Paths, flags and identifiers stay whole, so they are
# never taken for words.
_TOKENS = re.compile(f"([^\\s{UNSPACED}]+)")
_SENTENCE_ENDS = re.compile(f"(?<=[.!?;] )|(?<=。)|(?<=[{UNSPACED}][!?;])")
_WORD = re.compile(r"[(,;:]?([^\W\d_]++(?:['’-][^\W\d_]++)*+)\)?[.,;:!?]?").fullmatch
_CODE = re.compile(r"[={}]|::|\(\)|&&").search
_CHINESE_SECRET = re.compile("|".join(sorted(casing.CHINESE_SECRETS))).search
_CHINESE_NOUN = "|".join(sorted(casing.CHINESE_IDENTIFIER_NOUNS))
_NAMES_WHAT_FOLLOWS = re.compile(f"(?:{_CHINESE_NOUN}).{{0,4}}$").search
_CHINESE_HEAD = "|".join(sorted(casing.CHINESE_IDENTIFIER_HEADS))
_NAMES_WHAT_PRECEDES = re.compile(f".{{0,2}}(?:{_CHINESE_NOUN})|{_CHINESE_HEAD}").match
_PUNCTUATION = "().,;:!?"
_LITERAL_CUES = casing.SECRETS | casing.GERMAN
_BEFORE_IDENTIFIER = casing.IDENTIFIER_NOUNS | casing.COMMANDS
_ALWAYS_ORDINARY = casing.GRAMMAR | casing.SECRETS
_SURELY_ENGLISH = casing.GRAMMAR - casing.ACRONYMS
_PLAIN_OPENERS = frozenset(word.capitalize() for word in casing.GRAMMAR)
_MAX_LINKS = 3


def fold_case(text: str) -> str:
    """`text`, whose spaces are already single, with its ordinary words in lower case."""
    first, _, rest = text.partition(" ")
    if first in _PLAIN_OPENERS and rest.islower() and rest.isascii():
        return f"{first.lower()} {rest}"
    if text == text.lower():
        return text
    code = _CODE(text) is not None
    return "".join([_fold_sentence(sentence, code) for sentence in _SENTENCE_ENDS.split(text)])


def _fold_sentence(sentence: str, code: bool) -> str:
    parts = _TOKENS.split(sentence)
    tokens = parts[1::2]
    words = [token.lower().strip(_PUNCTUATION) for token in tokens]
    literal = (
        code
        or not _LITERAL_CUES.isdisjoint(words)
        or (not sentence.isascii() and _CHINESE_SECRET(sentence) is not None)
    )
    shouted = not literal and len(words) > 1 and _is_shouted(tokens, words)
    for at, token in enumerate(tokens):
        if token.islower() or not (match := _WORD(token)):
            continue
        if _is_named_in_chinese(parts[2 * at], words[at], parts[2 * at + 2]):
            continue
        if _is_ordinary(match[1], at, tokens, words, literal, shouted):
            lowered = token.lower()
            # "İ" lowers to two characters, and to a different letter from the Turkish one.
            if len(lowered) == len(token):
                parts[2 * at + 1] = lowered
    return "".join(parts)


def _is_named_in_chinese(before: str, word: str, after: str) -> bool:
    if word in casing.NAMES and not before.endswith(casing.CHINESE_LINKS):
        return False
    return bool(_NAMES_WHAT_FOLLOWS(before) or _NAMES_WHAT_PRECEDES(after))


def _is_shouted(tokens: list[str], words: list[str]) -> bool:
    # Only an English function word tells a sentence in capitals from a row of acronyms.
    return "".join(tokens).isupper() and not _SURELY_ENGLISH.isdisjoint(words)


def _is_ordinary(
    word: str, at: int, tokens: list[str], words: list[str], literal: bool, shouted: bool
) -> bool:
    lower = words[at]
    before = words[at - 1] if at else ""
    after_number = before[-1:].isdigit()
    if len(word) == 1:
        return _is_one_letter_word(at, tokens, words, after_number)
    if after_number and word in ("AM", "PM"):
        return True
    capitalised = word[1:].islower() or word.istitle()
    if capitalised and lower in casing.GRAMMAR and (at == 0 or lower != "user"):
        return not literal or at == 0 or at < len(words) - 1
    if literal:
        return capitalised and lower in _ALWAYS_ORDINARY and at < len(words) - 1
    if lower in casing.UNITS or (after_number and len(word) <= 2 and lower not in casing.GRAMMAR):
        return False
    if shouted and lower in casing.GRAMMAR:
        return lower not in casing.ACRONYMS
    if lower not in casing.EMPHASIS and _is_identifier(at, words):
        return False
    if lower in casing.CAPITONYMS:
        return before in casing.UNAMBIGUOUS_AFTER.get(lower, ())
    if at and lower in casing.INNER_CAPITONYMS:
        return False
    if capitalised or lower in casing.NAMES:
        return True
    if shouted:
        return lower not in casing.ACRONYMS
    return word.isupper() and (lower in casing.EMPHASIS or (at == 0 and lower == "user"))


def _is_one_letter_word(at: int, tokens: list[str], words: list[str], after_number: bool) -> bool:
    """Tell the pronoun and the article from grades, keys, units and variables."""
    if at == 0 and tokens[0] in casing.ONE_LETTER_OPENERS and len(tokens) > 1:
        return True
    if after_number or at + 1 == len(tokens) or not tokens[at].isalpha() or not words[at + 1][:1].isalpha():
        return False
    if at and words[at - 1] in _BEFORE_IDENTIFIER:
        return False
    if words[at] == "a":
        placed = at == 0 or words[at - 1] in casing.BEFORE_ARTICLE
        return placed and (words[at + 1] == "user" or words[at + 1] not in casing.GRAMMAR)
    return words[at] == "i"


def _is_identifier(at: int, words: list[str]) -> bool:
    if at == 0 or words[at] in casing.LINKS:
        return False
    if words[at - 1] in casing.COMMANDS or (words[at - 1].startswith("-") and len(words[at - 1]) > 1):
        return True
    if words[at] in casing.IDENTIFIER_NOUNS:
        return words[at - 1] in _BEFORE_IDENTIFIER or words[at - 1] in casing.LINKS
    if at + 1 < len(words) and words[at + 1] in casing.IDENTIFIER_NOUNS and words[at] not in casing.NAMES:
        return True
    for word in reversed(words[max(0, at - 1 - _MAX_LINKS) : at]):
        if word not in casing.LINKS:
            return word in casing.IDENTIFIER_NOUNS
    return False
