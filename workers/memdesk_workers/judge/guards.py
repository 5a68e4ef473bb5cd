"""Differences that forbid a merge, whatever a model says. They need no model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

from rapidfuzz.distance import Levenshtein, Prefix

from memdesk_workers.judge import lexicon, particles, roles, tense
from memdesk_workers.judge.reading import Reading, Token
from memdesk_workers.judge.words import chinese, english

_SURNAMES = frozenset(chinese.SURNAMES)


@dataclass(frozen=True)
class Pair:
    a: Reading
    b: Reading

    @cached_property
    def objection(self) -> str | None:
        """The first kind of difference that is found."""
        return next(self.objections(), None)

    def objections(self) -> Iterator[str]:
        return (kind for kind, differs in _GUARDS if differs(self))

    @cached_property
    def own(self) -> tuple[list[Token], list[Token]]:
        """Each text's content that the other has in no form."""
        return _unmatched(self.a, self.b), _unmatched(self.b, self.a)

    @property
    def both_ways(self) -> tuple[tuple[Reading, Reading], ...]:
        return (self.a, self.b), (self.b, self.a)


def _unmatched(text: Reading, other: Reading) -> list[Token]:
    lacking = [token for token in text.content if token.key not in other.keys]
    spare = [token for token in other.content if token.key not in text.keys]
    joined = {x + y for x, y in pairwise(other.words)}
    parts = {word for x, y in pairwise(text.words) if x + y in other.words for word in (x, y)}
    return [
        token
        for token in lacking
        if not (token.part == "number" and token.weak)
        and not (token.text.isascii() and token.part != "number" and token.text.lower() in joined | parts)
        and not any(_derived(token, candidate) for candidate in spare)
    ]


def _derived(x: Token, y: Token) -> bool:
    """Forms of one word that the stemmer leaves apart: allergic and allergy."""
    if {x.part, y.part} - {"word", "name"} or _families(x) & _families(y):
        return False
    if x.part == y.part == "name":
        place, people = sorted((x.text, y.text), key=len)
        stems = (place, place[:-1]) if place[-1] in "aeoy" else (place,)
        return len(place) > 4 and people in {stem + end for stem in stems for end in english.DEMONYM_ENDINGS}
    shared = Prefix.similarity(x.key, y.key)
    return shared >= 5 and shared >= max(len(x.key), len(y.key)) - 2


def _families(token: Token) -> set[int]:
    return lexicon.FAMILIES.get(token.key, set())


def _marks_differ(kind: str) -> Callable[[Pair], bool]:
    def differ(pair: Pair) -> bool:
        for text, other in pair.both_ways:
            held = {value for mark in other.marks for value in mark.values}
            if any(mark.key == kind and not mark.weak and not mark.values & held for mark in text.marks):
                return True
        return False

    return differ


def _negation(pair: Pair) -> bool:
    first, second = _negated(pair.a), _negated(pair.b)
    if len(first) != len(second):
        return True
    shared = pair.a.keys & pair.b.keys
    # What is denied, as far as the clause goes, must overlap: "tea but not coffee".
    return any(x & shared and y & shared and not x & y for x, y in zip(first, second, strict=True))


def _negated(text: Reading) -> list[set[str]]:
    scopes: list[set[str]] = []
    inside = False
    for token in text.tokens:
        if token.part == "mark" and token.key == "negation":
            scopes.append(set())
            inside = True
        elif token.key in _CLAUSE_BREAKS:
            inside = False
        elif inside and token.content and token.key not in lexicon.MANY:
            scopes[-1].add(token.key)
    return scopes


_CLAUSE_BREAKS = frozenset([",", ";", ".", "。", "but", "and", "但"])


def _scope(pair: Pair) -> bool:
    """ "not all" is not "all ... not", nor is "not have to" "must not"."""

    def denied(text: Reading) -> dict[frozenset[str], bool]:
        kinds = [mark.key for mark in text.marks]
        first = kinds.index("negation") if "negation" in kinds else len(kinds)
        return {
            mark.values: at > first
            for at, mark in enumerate(text.marks)
            if mark.key in ("modality", "quantifier")
            and (not mark.weak or mark.text == "都")
            and not _before_time(text, mark)
        }

    first, second = denied(pair.a), denied(pair.b)
    return any(first[values] != second[values] for values in first.keys() & second.keys())


def _some(pair: Pair) -> bool:
    """Some tests are not the tests, though in a scene "some people are walking" says only who is."""
    return any(
        any(word == "some" and plural.endswith("s") for word, plural in pairwise(text.words))
        and "some" not in other.words
        and not tense.is_ongoing(text)
        for text, other in pair.both_ways
    )


def _before_time(text: Reading, mark: Token) -> bool:
    at = text.tokens.index(mark)
    return any(token.key == "date" for token in text.tokens[at + 1 : at + 2])


def _numbers(pair: Pair) -> bool:
    for text, other in pair.both_ways:
        held = {token.key for token in other.content if token.part == "number"}
        if any(token.part == "number" and not token.weak and token.key not in held for token in text.content):
            return True
    return False


def _units(pair: Pair) -> bool:
    def units(text: Reading, value: str) -> set[str]:
        return {unit for token in text.content if token.key == value for unit in token.values}

    values = {token.key for token in pair.a.content if token.part == "number"}
    return any((x := units(pair.a, value)) and (y := units(pair.b, value)) and x != y for value in values)


def _identifiers(pair: Pair) -> bool:
    for text, other in pair.both_ways:
        written = {token.text for token in other.tokens}
        if any(token.part == "literal" and token.text not in written for token in text.tokens):
            return True
        if other.quotations and any(quotation not in other.text for quotation in text.quotations):
            return True
    return False


def _names(pair: Pair) -> bool:
    first, second = ([token for token in own if token.part == "name"] for own in pair.own)
    for names, (text, other), rivals in zip((first, second), pair.both_ways, (second, first), strict=True):
        unexplained = [token for token in names if not _is_abbreviated(token, text, other)]
        if any(rivals or not (token.weak or _is_first_name(token, text, other)) for token in unexplained):
            return True
    # The stemmer and the synonyms know nothing of names: Williams is not William.
    spelt = [{t.key: t.text.lower() for t in text.content if t.part == "name"} for text in (pair.a, pair.b)]
    strong = {t.key for t in (*pair.a.content, *pair.b.content) if t.part == "name" and not t.weak}
    if any(spelt[0][key] != spelt[1][key] for key in spelt[0].keys() & spelt[1].keys() & strong):
        return True
    if max(map(len, pair.own)) > 4:
        return False
    if _surnamed(pair.a, pair.own[0]) & _surnamed(pair.b, pair.own[1]):
        return True
    return bool(_given_names(pair.a, pair.own[0]) & _given_names(pair.b, pair.own[1]))


def _is_abbreviated(token: Token, text: Reading, other: Reading) -> bool:
    """Whether it is the initials of a name in the other text, or part of a name whose initials are there."""

    def initials(reading: Reading) -> str:
        return "".join(name.text[0] if name.part == "name" else " " for name in reading.content)

    if len(token.text) > 1 and token.text.isupper():
        return token.text in initials(other)
    short = (name.text for name in other.content if len(name.text) > 1 and name.text.isupper())
    return any(token.text[0] in letters and letters in initials(text) for letters in short)


def _is_first_name(token: Token, text: Reading, other: Reading) -> bool:
    """Of someone whom the other text calls by surname. In a short note, the full name may be the point."""
    following = text.tokens[text.tokens.index(token) + 1 :][:1]
    known = any(later.part == "name" and later.key in other.keys for later in following)
    return known and token.text.lower() not in english.NAME_PARTS and len(other.content) > 4


def _surnamed(text: Reading, own: list[Token]) -> set[str]:
    """What follows each surname that the other text lacks."""
    return {after.key for token, after in pairwise(text.tokens) if token in own and token.text in _SURNAMES}


def _given_names(text: Reading, own: list[Token]) -> set[str]:
    """The surnames, and words for "is called", that one of a text's own characters closely follows."""
    return {
        token.key
        for at, token in enumerate(text.tokens)
        if (token.key == "叫" or token.text in _SURNAMES)
        and any(later in own and len(later.text) == 1 for later in text.tokens[at + 1 : at + 3])
    }


def _opposites(pair: Pair) -> bool:
    for x, y in product(*pair.own):
        if _families(x) & _families(y):
            return True
        longer, shorter = sorted((x.text.lower(), y.text.lower()), key=len, reverse=True)
        if len(shorter) > 2 and longer.removesuffix(shorter) in english.NEGATIVE_PREFIXES:
            return True
    return False


def _lookalikes(pair: Pair) -> bool:
    """Models read words in pieces, and take hypotension for hypertension."""
    return any(
        x.text.isascii()
        and min(len(x.key), len(y.key)) > 3
        and Levenshtein.normalized_similarity(x.key, y.key) >= 0.7
        for x, y in product(*pair.own)
    )


def _plurals(pair: Pair) -> bool:
    """ "has a cat" and "has cats", but not "a walnut allergy" and "allergic to walnuts"."""

    def heads(text: Reading) -> Iterator[tuple[str, str]]:
        for at, token in enumerate(text.tokens[1:], 1):
            last = not any(later.content for later in text.tokens[at + 1 : at + 2])
            if token.part == "word" and last and text.tokens[at - 1].key != "user":
                yield text.words[at - 1], text.words[at]

    return any(
        before in ("a", "an", "1", "'s", "my")
        and plural in (f"{word}s", f"{word}es")
        and word not in other.words
        for text, other in pair.both_ways
        for (before, word), (_, plural) in product(heads(text), heads(other))
    )


def _liking(pair: Pair) -> bool:
    first, second = (
        {*text.keys, *map(lexicon.stem, text.words)} & lexicon.LIKING for text in (pair.a, pair.b)
    )
    return bool(first) != bool(second) and "like" in first | second


def _word_class(pair: Pair) -> bool:
    """One stem as two things: office and officer; "likes fish" and "likes to fish"."""
    for text, other in pair.both_ways:
        for before, word in pairwise(other.words):
            if (
                before in english.ARTICLES
                and word.endswith("e")
                and f"{word}r" in {*text.words} - {*other.words}
            ):
                return True
            verb = ("to", word) in pairwise(text.words) and "like" in text.keys
            if verb and lexicon.SENSES.get((lexicon.stem(before),)) == "like":
                return True
    return False


def _wrapped(pair: Pair) -> bool:
    """One text is the other and something before or after it, which may deny it or say whom it is about."""

    def spelt(text: Reading) -> str:
        words = (token.text for token in text.tokens if token.content or token.text[0].isalnum())
        return f" {' '.join(words).lower()} "

    return any(
        spelt(other) in spelt(text) and any(token.key not in lexicon.LIGHT for token in own)
        for (text, other), own in zip(pair.both_ways, pair.own, strict=True)
    )


_GUARDS: tuple[tuple[str, Callable[[Pair], bool]], ...] = (
    ("negation", _negation),
    ("number", _numbers),
    ("unit", _units),
    ("identifier", _identifiers),
    ("name", _names),
    *(
        (kind, _marks_differ(kind))
        for kind in ("date", "number", "modality", "condition", "quantifier", "tense")
    ),
    ("question", lambda pair: pair.a.question != pair.b.question),
    ("quantifier", _scope),
    ("quantifier", _some),
    ("addition", _wrapped),
    ("modality", _liking),
    ("spelling", _word_class),
    ("opposite", _opposites),
    ("spelling", _lookalikes),
    ("plural", _plurals),
    ("quantifier", lambda pair: particles.focus_differs(pair.a, pair.b)),
    ("range", lambda pair: particles.range_differs(pair.a, pair.b)),
    ("duration", lambda pair: particles.span_differs(pair.a, pair.b)),
    ("sequence", lambda pair: particles.sequence_lost(pair.a, pair.b)),
    ("roles", lambda pair: particles.cause_reversed(pair.a, pair.b)),
    ("spelling", lambda pair: particles.form_differs(pair.a, pair.b)),
    ("roles", lambda pair: particles.neighbours_swapped(pair.a, pair.b)),
    ("spelling", lambda pair: particles.thing_or_pastime(pair.a, pair.b)),
    ("particle", lambda pair: particles.rivals_swapped(pair.a, pair.b)),
    ("outcome", lambda pair: any(token.key in lexicon.DECISIVE for own in pair.own for token in own)),
    ("tense", lambda pair: tense.differs(pair.a, pair.b)),
    ("roles", lambda pair: roles.swapped(pair.a, pair.b, pair.own)),
)
