"""The word lists of both languages, compiled into tables."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from Stemmer import Stemmer

from memdesk_text.chinese.traditional import TO_SIMPLIFIED
from memdesk_text.english.stems import BASE_FORMS
from memdesk_workers.judge.words import chinese, english

Phrase = tuple[str, ...]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    # The stemmer would make one word of "employer" and "employee".
    if word.endswith(("ee", "ees")):
        return word.removesuffix("s")
    return str(Stemmer("english", 0).stemWord(BASE_FORMS.get(word, word)))


def _groups(text: str) -> Iterator[list[str]]:
    return (words for group in text.split(",") if (words := group.split()))


def _phrase(listed: str) -> Phrase:
    # A trailing underscore marks a word that the reader recognises by its context.
    return (listed,) if listed.endswith("_") else tuple(listed.split("_"))


def _by_word(*lists: str) -> dict[str, frozenset[str]]:
    found = defaultdict(set)
    for group in (group for text in lists for group in _groups(text)):
        for word in group:
            found[word].add(group[0])
    return {word: frozenset(names) for word, names in found.items()}


def _marks() -> dict[Phrase, tuple[str, frozenset[str]]]:
    return {
        _phrase(word): (kind, names)
        for language in (english, chinese)
        for kind, text in language.MARKS.items()
        for word, names in _by_word(text, *(t for k, t in language.MARKS.items() if k != kind)).items()
        if word in text.replace(",", " ").split()
    }


def _senses() -> tuple[dict[Phrase, str], dict[str, set[int]]]:
    senses: dict[Phrase, str] = {}
    families = defaultdict(set)
    lines = (english.CONTRASTS + chinese.CONTRASTS).splitlines()
    for family, line in enumerate([*lines, english.SYNONYMS, chinese.ALIASES, chinese.SYNONYMS]):
        for group in _groups(line):
            phrases = [tuple(map(stem, _phrase(word))) for word in group]
            name = senses.get(phrases[0], "_".join(phrases[0]))
            for phrase in phrases:
                senses.setdefault(phrase, name)
            if family < len(lines):
                families[name].add(family)
    return senses, dict(families)


# A phrase, to its kind and the groups that it is in.
MARKS = _marks()
OPTIONAL = frozenset(map(_phrase, english.OPTIONAL | chinese.OPTIONAL))
BOUNDS = {_phrase(word): names for word, names in _by_word(english.BOUNDS).items()}
# A phrase's stems, to the name of its group; and that name, to the families that it is in.
SENSES, FAMILIES = _senses()
REWRITES = {
    tuple(old.split()): tuple(new.split())
    for rule in f"{english.REWRITES},{chinese.REWRITES}".split(",")
    for old, new in [rule.split(":")]
}
UNITS = {word: min(names) for word, names in _by_word(english.UNITS, chinese.UNITS).items()}
ROLES = _by_word(english.ROLES, chinese.ROLES)
# A word, to its set and its group there.
RIVALS = {
    word: (number, group[0])
    for number, line in enumerate((english.RIVALS + chinese.RIVALS).splitlines())
    for group in _groups(line)
    for word in group
}
FUNCTION = english.FUNCTION | chinese.FUNCTION
COORDINATORS = english.COORDINATORS | chinese.COORDINATORS
BE = english.BE | chinese.BE
ALIASES = list(_groups(chinese.ALIASES))
SIMPLIFIED = TO_SIMPLIFIED | {ord(pair[0]): pair[1] for pair in chinese.TRADITIONAL.split()}


def _keys(*lists: frozenset[str]) -> frozenset[str]:
    return frozenset(SENSES.get((stem(word),), stem(word)) for words in lists for word in words)


SPEAKERS = _keys(english.SPEAKERS, chinese.SPEAKERS)
PERIODS = _keys(english.PERIODS, chinese.PERIODS)
DURATIONS = frozenset(["ms", "s", "min", "h", "day", "week", "month", "year"])
LIGHT = _keys(english.LIGHT, chinese.LIGHT)
DECISIVE = _keys(english.DECISIVE, chinese.DECISIVE)
ATTRIBUTES = _keys(english.ATTRIBUTES, chinese.ATTRIBUTES)
LIKING = _keys(english.LIKING)
MANY = _keys(english.MANY, chinese.MANY)
KIN = frozenset(key for key, held in FAMILIES.items() if held & (FAMILIES["mother"] | FAMILIES["妈妈"]))
OPPOSITES = [_keys(frozenset(group)) for group in _groups(f"{english.OPPOSITES},{chinese.OPPOSITES}")]

CHINESE_WORDS = frozenset(
    word
    for word in (
        *(phrase[0] for table in (MARKS, SENSES, REWRITES) for phrase in table),
        *chinese.PLAIN | chinese.FUNCTION | chinese.SPEAKERS | chinese.QUESTIONS,
        *chinese.LIGHT | chinese.DECISIVE | chinese.ATTRIBUTES | chinese.MANY,
    )
    if not word.isascii()
)
