"""Read an English sentence as subject, verb and the rest."""

import re
from itertools import pairwise

from memdesk_text.casing import NAMES
from memdesk_text.english import lists as en
from memdesk_text.statement import Statement

_MAX_SUBJECT_WORDS = 5
_TOKENS = re.compile(r"[^\s,]+").findall
_PARTS = re.compile("[^'-]+").findall
_LATIN = "a-zà-öø-ɏ"
_HAS_OTHER_SCRIPT = re.compile(f"[^\\W\\d_{_LATIN}]").search
# Colons, dashes, quotes, brackets, questions and emoji can all frame a neighbour.
_IS_UNADORNED = re.compile(
    f"(?:[{_LATIN}0-9 ,'/_%$€£°+#@&]|(?<! )-(?!-)|-(?=\\d)|\\.(?=\\w)|(?<=\\d):(?=\\d)|:(?=//))++"
).fullmatch
_REWRITES = en.CONTRACTIONS | en.IDIOMS
_REWRITE = re.compile("(?:" + "|".join(_REWRITES) + r")\b")
_YEAR = re.compile(r"(?:19|20)\d\d").fullmatch


def _third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


_INFLECTED = {_third_person(verb): verb for verb in en.VERBS}
_AUXILIARIES = en.COPULAS | en.MODALS | {"was", "were"}
_FUNCTION_WORDS = en.STOP_WORDS | en.PREPOSITIONS | en.ADVERBS | en.MODALS | en.NEGATORS
_UNSPECIFIC = _FUNCTION_WORDS | en.GENERIC | en.NUMBERS
_NOT_IN_SUBJECT = en.FRAMING_SUBJECTS | en.ARTICLES | en.PERSONS | en.THIRD_PERSONS
_NEVER_PLAIN = en.CUES | en.ANAPHORS | en.FOREIGN
_PRONOUNS = en.ANAPHORS | en.PERSONAL_PRONOUNS
_OWNERS = ("user's", "my")
_RELATIONS = en.RELATIONS | {noun + "s" for noun in en.RELATIONS}
_RELATIVE_NOUNS = _RELATIONS | en.PETS | en.PROPERTIES
_CONCRETE = en.PREPOSITIONS | en.NUMBERS | en.ATTRIBUTES | NAMES | en.ARTICLES | {"named", "called"}
_TOPIC_WORDS = frozenset[str]().union(*en.TOPICS.values(), en.ABSTAINING)
_KNOWN_MATTERS = _TOPIC_WORDS.union(*en.DENIABLE_TOPICS.values())
_PERSONAL = _TOPIC_WORDS | en.ATTRIBUTES | en.DESCRIPTIONS
_SPECIFIC = en.ATTRIBUTES | en.UPKEEP | NAMES


def read(sentence: str) -> Statement | None:
    """None unless `sentence` is recognisably an English statement or instruction."""
    text = _REWRITE.sub(lambda match: _REWRITES[match[0]], sentence.lower().replace("’", "'"))
    words = _TOKENS(text.replace("the user", "user"))
    if len(words) < 2 or _HAS_OTHER_SCRIPT(text) or not en.FOREIGN.isdisjoint(words):
        return None
    start = 0 if _is_instruction(words) else _predicate_start(words)
    if start is None:
        return None
    subject, predicate = words[:start], words[start:]
    verb, complement = _main_verb(predicate)
    personal = start == 1 and (words[0] in en.PERSONS or words[0] in en.THIRD_PERSONS)
    vocabulary = {*words, *(part for word in words if word not in _TOPIC_WORDS for part in _PARTS(word))}
    negative = not en.NEGATORS.isdisjoint(words)
    content = [word for word in complement if word not in _FUNCTION_WORDS]
    plain = (
        _is_complete(verb, complement, content, negative)
        and _NEVER_PLAIN.isdisjoint(vocabulary)
        and words[-1] != "first"
        and _IS_UNADORNED(text) is not None
        and (
            _is_personal_fact(verb, complement)
            if personal
            else _is_impersonal_fact(subject, verb, complement, content, negative)
        )
    )
    topics = {f"#{name}" for name, topic in en.TOPICS.items() if not topic.isdisjoint(words)}
    if personal and verb == "live":
        topics.add("#home")
    terms = {_stem(word) for word in content if word not in _UNSPECIFIC and not word.isdigit()}
    deniable = {f"#{name}" for name, topic in en.DENIABLE_TOPICS.items() if not topic.isdisjoint(words)}
    subject_terms = frozenset(_stem(word) for word in subject if word not in _UNSPECIFIC and word != "user's")
    if not personal and verb in ("be", "was", "were") and en.UPKEEP.isdisjoint(complement):
        # A further remark on the same thing may change the state that it is said to be in.
        terms |= subject_terms
    anchored = personal or words[0] in _OWNERS
    step = not subject and words[0] not in ("always", "never")
    relative = not anchored and not _RELATIVE_NOUNS.isdisjoint(subject[-1:])
    return Statement(
        subject="" if personal else " ".join(word for word in subject if word not in ("the", "all")),
        subject_terms=subject_terms,
        attribute=_attribute(verb, words, content) if personal else _impersonal_attribute(verb, complement),
        terms=frozenset(terms | topics),
        deniable=frozenset(deniable | terms | subject_terms | _activity(verb)),
        negative=negative or not en.ABSTAINING.isdisjoint(words),
        leans_back=step or relative or not _PRONOUNS.isdisjoint(words),
        unanchored=not anchored,
        sets_scene=step or not _RELATIONS.isdisjoint(vocabulary),
        plain=plain,
    )


def _is_instruction(words: list[str]) -> bool:
    if words[0] in ("always", "never"):
        return words[1] in en.IMPERATIVES or words[1] in en.VERBS
    return words[0] in en.IMPERATIVES and len(words) > 2 and _AUXILIARIES.isdisjoint(words)


def _predicate_start(words: list[str]) -> int | None:
    if words[0] in en.PERSONS or words[0] in en.THIRD_PERSONS:
        # "user" is a loan word in many languages, so something else must be English too.
        known = any(word in _FUNCTION_WORDS or word in _INFLECTED or word in en.VERBS for word in words[1:])
        return 1 if known or words[1] in en.LIFE_EVENTS else None
    first = 2 if words[0] in en.DETERMINERS else 1
    span = range(first, min(len(words), _MAX_SUBJECT_WORDS + 1))
    # An auxiliary is surer than a verb that may be a noun: "the test runs are slow".
    for at in span:
        if words[at] in _AUXILIARIES:
            return at
    for at in span:
        if words[at] in _INFLECTED or (words[at] in en.VERBS and words[at - 1].endswith("s")):
            return at - 1 if at > first and words[at - 1] in en.ADVERBS else at
    return None


def _main_verb(predicate: list[str]) -> tuple[str, list[str]]:
    """The verb's base form and the words after it."""
    for at, word in enumerate(predicate):
        if word in en.COPULAS:
            return "be", predicate[at + 1 :]
        if word not in en.ADVERBS and word not in en.MODALS and word != "not":
            return _INFLECTED.get(word, word), predicate[at + 1 :] or (
                [word] if word in en.ACTIVITIES else []
            )
    return "", []


def _is_complete(verb: str, complement: list[str], content: list[str], negative: bool) -> bool:
    """Whether the predicate says something by itself, and hides no second verb that is unknown."""
    if verb == "have" and all(word.isdigit() or word in en.NUMBERS for word in content):
        return False
    # A blanket denial is safe only on a known matter, where its reach can be checked.
    if negative and ("any" in complement or "no" in complement) and _KNOWN_MATTERS.isdisjoint(content):
        return False
    if verb in en.LIKING and complement[:1] == ["to"]:
        return bool(content) and content[0] in en.VERBS
    hidden = (word for before, word in pairwise(complement) if before == "of" and word.endswith("ing"))
    return bool(content) and all(map(_is_activity, hidden))


def _is_personal_fact(verb: str, complement: list[str]) -> bool:
    if verb == "was":
        return complement[0] in en.BIRTH
    if verb == "be":
        # "User is fibbing" has the shape of "User is tall", so the description must be a known one.
        return not _PERSONAL.isdisjoint(complement) or (len(complement) > 1 and _is_activity(complement[0]))
    if verb == "have":
        return not _is_participle(
            next(word for word in complement if word not in _FUNCTION_WORDS), complement
        )
    return verb in en.VERBS or verb in en.LIFE_EVENTS


def _is_impersonal_fact(
    subject: list[str], verb: str, complement: list[str], content: list[str], negative: bool
) -> bool:
    if not subject:
        return len(content) > 1
    owned = subject[0] in _OWNERS
    if not _NOT_IN_SUBJECT.isdisjoint(subject) and not (owned and len(subject) > 2):
        return False
    if (negative and len(content) < 2) or (not owned and any(map(_YEAR, complement))):
        return False
    # "The lease expires in June" may be saying when its neighbour ends.
    if verb != "be" and not en.MONTHS.isdisjoint(complement):
        return False
    if verb == "be":
        if not _SPECIFIC.isdisjoint(complement) or not _PERSONAL.isdisjoint(complement[1:2]):
            return True
        if owned and not en.NAMED_ATTRIBUTES.isdisjoint(subject):
            return True
        known = owned or any(word.removesuffix("s") in en.THINGS for word in subject)
        return known and _is_concrete(complement)
    return verb in en.VERBS and not (verb == "have" and _is_participle(content[0], complement))


def _is_concrete(complement: list[str]) -> bool:
    return not _CONCRETE.isdisjoint(complement) or any(word[0].isdigit() for word in complement)


def _is_activity(word: str) -> bool:
    stem = word.removesuffix("ing")
    return stem != word and (stem in en.VERBS or stem + "e" in en.VERBS)


def _is_participle(word: str, complement: list[str]) -> bool:
    """Whether `word` makes "have" a perfect, which reports a change, rather than possession."""
    if complement[0] in en.ARTICLES:
        return False
    return complement[0] in ("been", "not", "never") or (
        word.endswith(("ed", "en", "wn", "ght", "ade")) and word not in _CONCRETE and word != "children"
    )


def _impersonal_attribute(verb: str, complement: list[str]) -> str:
    if not en.HOSTING.isdisjoint(complement):
        return "run"
    timed = any(word.removesuffix("s") in en.WEEKDAYS or word in en.MONTHS for word in complement)
    return "be" if timed else verb


def _attribute(verb: str, words: list[str], content: list[str]) -> str | None:
    if verb in en.CHOOSING and len(content) == 1:
        return verb
    if verb == "be":
        # A person is many things at once, but two unknown descriptions may be opposites.
        return None if not (_TOPIC_WORDS.isdisjoint(words) and en.DESCRIPTIONS.isdisjoint(words)) else verb
    return None if verb in en.MANY_VALUED else verb


def _activity(verb: str) -> set[str]:
    """The verb as a term, where it names a pastime: "likes swimming", "does not swim"."""
    return {_stem(verb)} if verb in en.ACTIVITIES and verb not in en.MANY_VALUED else set()


def _stem(word: str) -> str:
    for suffix in ("'s", "ing", "ies", "ed", "s", "e", "y"):
        if len(word) > len(suffix) + 2:
            word = word.removesuffix(suffix)
    return word[:-1] if word[-1:] == word[-2:-1] else word
