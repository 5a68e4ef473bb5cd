"""Whether two texts speak of different times. Entailment models do not notice."""

from itertools import pairwise

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.reading import Reading, Token
from memdesk_workers.judge.words import chinese, english

_AGREE = [{"past", "perfect"}, {"present", "perfect"}, {"present", "ongoing"}, {"future", "ongoing"}]
_NOUN_FOLLOWS = english.ARTICLES | {"'s", "my", "his", "her", "their", "of", "in", "with", "for", "and"}


def differs(a: Reading, b: Reading) -> bool:
    if a.language == "chinese":
        done, ongoing = (
            [not words.isdisjoint(text.words) for text in (a, b)] for words in (chinese.DONE, chinese.ONGOING)
        )
        return done[0] != done[1] and ongoing == done[::-1]
    (first, verb), (second, other_verb) = _tense(a), _tense(b)
    if first and second:
        # "has lived" and "lives" differ, where "has been paid" and "is paid" do not.
        if {first, second} == {"present", "perfect"} and verb and verb == other_verb:
            return True
        # "has lived there for years" goes on, and "lived there for years" is over.
        if {first, second} == {"past", "perfect"} and all(_lasts(text) for text in (a, b)):
            return True
        return first != second and {first, second} not in _AGREE
    # A verb in the present may look like any other word.
    known, verb, unknown = (first, verb, b) if first else (second, other_verb, a)
    bare = any(token.key == verb and not _is_past(token.text.lower()) for token in unknown.content)
    return known in ("past", "future") and bare


def _lasts(text: Reading) -> bool:
    return any(
        before.key == "for" and (token.part == "number" or token.key in lexicon.PERIODS)
        for before, token in pairwise(text.tokens)
    )


def is_past(text: Reading) -> bool:
    return _tense(text)[0] in ("past", "perfect") or not chinese.DONE.isdisjoint(text.words)


def is_ongoing(text: Reading) -> bool:
    return _tense(text)[0] == "ongoing"


def _tense(text: Reading) -> tuple[str | None, str | None]:
    """The tense of the first finite verb, if one can be told, and the verb."""
    tokens, words = text.tokens, text.words
    for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
        before = tokens[at - 1] if at else None
        rest = [later for later in tokens[at + 1 : at + 4] if not _is_adverb(later)]
        following, verb = (rest[0].text.lower(), rest[0].key) if rest else ("", None)
        if word in english.LASTING or following in english.LASTING or token.key == "tense":
            return None, None
        if word in ("will", "shall") and token.part == "function":
            return "future", next((later.key for later in rest if later.content), None)
        if word in ("is", "are", "am"):
            return ("ongoing", verb) if following.endswith("ing") else ("present", None)
        if word in ("has", "have") and is_participle(following):
            return "perfect", None if following == "been" else verb
        if word in ("has", "have", "do", "does", "can", "must"):
            return "present", None
        if word in ("was", "were", "had", "did"):
            return "past", verb
        if token.part == "word" and before and before.text.lower() not in _NOUN_FOLLOWS | {"to"}:
            if _is_past(word) and following != "by":
                return "past", token.key
            third_person = word.endswith("s") and not word.endswith(("ss", "us", "is"))
            subject = before.key in ("user", "he", "she") or (before.part == "name" and not before.weak)
            if before.text in ("I", "We") or (third_person and (subject or _opens_object(rest))):
                return "present", token.key
    return None, None


def is_participle(word: str) -> bool:
    return word in english.PARTICIPLES or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3)


def _is_past(word: str) -> bool:
    return word in english.PAST or (word not in english.PARTICIPLES and is_participle(word))


def _is_adverb(token: Token) -> bool:
    word = token.text.lower()
    return token.part == "mark" or word.endswith("ly") or word in ("also", "already", "now", "still")


def _opens_object(rest: list[Token]) -> bool:
    return bool(rest) and (rest[0].text in ("a", "an", "the") or rest[0].part in ("name", "number"))
