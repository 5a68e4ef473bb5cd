"""Read a Chinese sentence as subject, verb and the rest, without segmenting it into words."""

import re
from collections.abc import Iterable
from operator import add

from memdesk_text.chinese import lists as zh
from memdesk_text.chinese.traditional import TO_SIMPLIFIED
from memdesk_text.english import lists as en
from memdesk_text.scripts import HAN
from memdesk_text.statement import Statement


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(sorted(words, key=lambda word: (-len(word), word))))


_MAX_CHARS_BEFORE_VERB = 24
_PERSON = _any_of(zh.PERSONS | zh.THIRD_PERSONS).match
_VERB = _any_of(zh.VERBS)
_HARMLESS = _any_of(zh.HARMLESS)
_NEVER_PLAIN = _any_of(zh.CUES | zh.ANAPHORS).search
_PRONOUN = _any_of(zh.ANAPHORS | zh.THIRD_PERSONS | {"自己"}).search
_DEPENDENT = _any_of(zh.DEPENDENT_OPENERS).match
_RELATION = _any_of(zh.RELATIONS).search
_RELATIVE_NOUN = _any_of(zh.RELATIONS | zh.PETS | zh.PROPERTIES).search
_NEGATIVE = _any_of(zh.NEGATORS | zh.ABSTAINING).search
_UNSPECIFIC = _any_of(zh.GENERIC | zh.VERBS | zh.PERSONS)
_TOPICS = {f"#{name}": _any_of(words).search for name, words in zh.TOPICS.items()}
_SPECIFIC = _any_of(zh.DESCRIPTIONS.union(*zh.TOPICS.values(), ["[a-z0-9]"])).search
_DENIABLE_TOPICS = {f"#{name}": _any_of(words).search for name, words in zh.DENIABLE_TOPICS.items()}
_HAN_RUNS = re.compile(f"[{HAN}]+").findall
_LATIN_WORDS = re.compile("[a-z]+").findall
_HAS_OTHER_SCRIPT = re.compile(f"[^\\W\\d_a-zà-ɏ{HAN}]").search
# Colons, dashes, quotes, brackets, questions and emoji can all frame a neighbour.
_IS_UNADORNED = re.compile(f"(?:[{HAN}a-z0-9 ,、/_%$¥°+#@]|[.-](?=\\w)|(?<=\\d):(?=\\d))++").fullmatch
_YEAR = re.compile(r"\d{4}年|[〇零一二三四五六七八九]{4}年").search
_ENDS_IN_BARE_COUNT = re.compile(r"[有养][\d一二两三四五六七八九十][个只条辆台位]?$").search
_TRAILING_ADVERBS = re.compile("(?:每|平时|经常|通常|都|也|还|不|没|很|最|只|使|由|对).*")


def read(sentence: str) -> Statement | None:
    """None unless `sentence` is recognisably a Chinese statement."""
    text = _HARMLESS.sub(lambda match: zh.HARMLESS[match[0]], sentence.lower().translate(TO_SIMPLIFIED))
    person = _PERSON(text)
    # A subject has two characters at least, which also keeps 会议 and 开发 from being read as verbs.
    verb = _VERB.search(text, person.end() if person else 2)
    if verb is None or verb.start() > _MAX_CHARS_BEFORE_VERB or _HAS_OTHER_SCRIPT(text):
        return None
    personal = person is not None and text[person.end()] != "的"
    has_subject = person is not None or not (_DEPENDENT(text) or text[0] in zh.VERB_OPENERS)
    subject = "" if personal else _TRAILING_ADVERBS.sub("", text[: verb.start()])
    predicate = text[person.end() :] if person and personal else text[len(subject) :]
    negative = _NEGATIVE(text) is not None
    latin = _LATIN_WORDS(text)
    terms = _terms(predicate) | {name for name, found in _TOPICS.items() if found(text)}
    if not personal and verb[0] in ("是", "在"):
        # A further remark on the same thing may change the state that it is said to be in.
        terms |= _terms(subject)
    deniable = {*"".join(_HAN_RUNS(_UNSPECIFIC.sub(" ", text))), *latin}
    deniable.update(name for name, found in _DENIABLE_TOPICS.items() if found(text))
    plain = (
        has_subject
        and (verb.end() < len(text) or len(verb[0]) > 1 or verb[0] == "岁")
        and (person is not None or not (_YEAR(text) or (negative and len(predicate) < 5)))
        and (
            verb[0] not in ("是", "在") or _is_specific(text, verb.end(), person is not None and not personal)
        )
        and not _ENDS_IN_BARE_COUNT(text)
        and not _NEVER_PLAIN(text)
        and en.CUES.isdisjoint(latin)
        and _IS_UNADORNED(text) is not None
    )
    return Statement(
        subject=subject,
        subject_terms=frozenset(_terms(subject)),
        attribute=_attribute(verb[0], personal, terms),
        terms=frozenset(terms),
        deniable=frozenset(deniable),
        negative=negative,
        leans_back=not has_subject or bool(_PRONOUN(text) or (not person and _RELATIVE_NOUN(subject))),
        unanchored=person is None,
        sets_scene=_RELATION(text) is not None,
        plain=plain,
    )


def _is_specific(text: str, after_verb: int, owned: bool) -> bool:
    """Whether the words after 是 or 在 are known ones. These verbs fit any remark, as in 用户在忽悠人."""
    return owned or bool(_SPECIFIC(text, after_verb) or _VERB.search(text, after_verb))


def _terms(text: str) -> set[str]:
    runs = _HAN_RUNS(_UNSPECIFIC.sub(" ", text))
    pairs = {pair for run in runs for pair in (map(add, run, run[1:]) if len(run) > 1 else run)}
    return pairs.union(_LATIN_WORDS(text))


def _attribute(verb: str, personal: bool, terms: set[str]) -> str | None:
    if personal and (verb in zh.MANY_VALUED or (verb in ("是", "在") and not terms.isdisjoint(_TOPICS))):
        return None
    return verb
