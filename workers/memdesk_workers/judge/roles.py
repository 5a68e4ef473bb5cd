"""Whether two texts give the same words different roles: "Alice owes Bob" and "Bob owes Alice".

A phrase that only moves, as "On Monday" does, takes its preposition along. In a swap of roles, two phrases
take each other's places.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.reading import Reading, Token
from memdesk_workers.judge.tense import is_participle
from memdesk_workers.judge.tiles import Tile, tile
from memdesk_workers.judge.words import chinese, english

_UNHEARD = english.ARTICLES | {"个", "了", ")"}
_JOINS = lexicon.COORDINATORS | {"或", ".", "。", "("}
# Texts put these in place of each other with no change of role.
_LOOSE = ({"to", "on"}, {"for", "on"}, {"到", "在", "向"})


def swapped(a: Reading, b: Reading, own: tuple[list[Token], list[Token]]) -> bool:
    """`own` is what each text has and the other lacks."""
    tiles = tile(a, b)
    if _relations_differ(a, b, tiles) or _voice_misleads(a, b, tiles) or _subjects_exchanged(a, b):
        return True
    first, second = _beaten(a), _beaten(b)
    if first != second and {first, second} <= a.keys & b.keys:
        return True
    if a.language == "english" and any(_changes_head(a, b, tile) for tile in tiles):
        return True
    if len(own[0]) == 1 == len(own[1]) and a.language != "chinese":
        # One word in place of another is taken for its synonym, which must not swap either.
        tiles = sorted([*tiles, Tile([a.tokens.index(own[0][0])], [b.tokens.index(own[1][0])])])
    in_b = sorted(tiles, key=lambda tile: tile.b)
    return any(x.b > y.b and _exchanged(a, b, x, y, tiles, in_b) for x, y in combinations(tiles, 2))


def _changes_head(a: Reading, b: Reading, tile: Tile) -> bool:
    """One word describes another thing: "a black cat and a dog", "a cat and a black dog"."""
    heads = [
        token.key
        for text, places in ((a, tile.a), (b, tile.b))
        for token in text.tokens[places[0] + 1 : places[0] + 2]
        if token.part in ("word", "name") and places[0] and text.tokens[places[0]].key != "user"
    ]
    same_word = len(tile.a) == 1 and a.words[tile.a[0]] == b.words[tile.b[0]] and not _is_figure(a, tile.a)
    return same_word and len({*heads} & a.keys & b.keys) == 2 and a.words[tile.a[0]] not in english.PLACES


def moves(a: Reading, b: Reading) -> int:
    """A phrase that moves counts once, and two that trade places across a third, twice."""
    return sum(x.b > y.b for x, y in pairwise(tile(a, b)))


def _exchanged(a: Reading, b: Reading, x: Tile, y: Tile, in_a: list[Tile], in_b: list[Tile]) -> bool:
    """`x` comes first in the first text, and `y` in the second."""
    span_a, span_b = in_a[in_a.index(x) : in_a.index(y) + 1], in_b[in_b.index(y) : in_b.index(x) + 1]
    gaps_a = [_gap(a, before.a[-1], after.a[0]) for before, after in pairwise(span_a)]
    gaps_b = [_gap(b, before.b[-1], after.b[0]) for before, after in pairwise(span_b)]
    if all(map(_joins, gaps_a)) and all(map(_joins, gaps_b)):
        return False  # A list in another order.
    if _is_figure(a, x.a) != _is_figure(a, y.a):
        return False  # "in Boston in 1923"
    if len(span_a) == 2 == len(span_b):
        gap = gaps_a[0]
        if gap != gaps_b[0]:
            return False
        if not gap:
            here, there = (
                {text.words[at[0]] for at in places} for text, places in ((a, (x.a, y.a)), (b, (x.b, y.b)))
            )
            # A word that changes its form changes its part of speech, and so may move.
            return a.language != "chinese" and here == there and not here & english.PLACES
        # "Pizza is my favourite food"
        return not (set(gap) <= lexicon.BE and len(in_a) == 2 and _ends(a, y.a) and _ends(b, x.b))
    slots = (_slot(a, x.a), _slot(b, y.b)), (_slot(a, y.a), _slot(b, x.b))
    if not any(tile in span_b for tile in span_a[1:-1]):
        return all(here == there for here, there in slots)
    if a.language == "chinese" and any(_is_slight(a, tile.a) for tile in (x, y)):
        return all(here == there for here, there in slots)
    lead = all(here.preposition == there.preposition for here, there in slots)
    same_voice = bool(_passive(a)) == bool(_passive(b))
    return lead or (same_voice and all(here.after == there.after for here, there in slots))


class _Slot(NamedTuple):
    before: str
    preposition: str
    after: str


def _slot(text: Reading, places: Sequence[int]) -> _Slot:
    heard = [at for at, word in enumerate(text.words) if word not in _UNHEARD]
    before = next((text.tokens[at] for at in reversed(heard) if at < places[0]), None)
    after = next((text.tokens[at].key for at in heard if at > places[-1]), "")
    leads = before and before.part == "function" and before.key not in _JOINS | lexicon.BE | {"'s", "的"}
    preposition = min(lexicon.ROLES.get(before.key, {before.key})) if before and leads else ""
    return _Slot(before.key if before else "", preposition, after)


def _gap(text: Reading, after: int, before: int) -> list[str]:
    return [word for word in text.words[after + 1 : before] if word not in _UNHEARD]


def _joins(gap: Sequence[str]) -> bool:
    return not _JOINS.isdisjoint(gap) and set(gap) <= _JOINS | {"in", "on", "at", "for"}


def _ends(text: Reading, places: Sequence[int]) -> bool:
    return not any(token.content for token in text.tokens[places[-1] + 1 :])


def _is_figure(text: Reading, places: Sequence[int]) -> bool:
    return all(text.tokens[at].part in ("number", "mark") for at in places)


def _is_slight(text: Reading, places: Sequence[int]) -> bool:
    return len(places) == 1 == len(text.tokens[places[0]].text) and text.tokens[places[0]].part == "word"


def _relations_differ(a: Reading, b: Reading, tiles: Sequence[Tile]) -> bool:
    """From Oslo or to Oslo, by 10% or to 10%, due by Friday or on Friday."""
    places = [pair for tile in tiles for pair in zip(tile.a, tile.b, strict=True)]
    places += [
        (i, j)
        for i, x in enumerate(a.tokens)
        for j, y in enumerate(b.tokens)
        if x.part == "mark" and x.key == "date" == y.key and x.values == y.values
    ]
    for i, j in places:
        (word, first), (other_word, second) = _relation(a, i), _relation(b, j)
        figure, both = _is_figure(a, [i]), first | second
        # Neither "after an hour" nor "by two men" is a moment.
        counts = a.tokens[i].part == "number" and any(t.part == "word" for t in a.tokens[i + 1 : i + 2])
        moment = figure and not counts and not a.tokens[i].values & lexicon.DURATIONS
        if first and second and not first & second:
            loose = any(both <= group for group in _LOOSE) or "by" in (word, other_word)
            # "from a peanut allergy" is not from peanuts.
            heads = [
                t.key for text, at in ((a, i), (b, j)) for t in text.tokens[at + 1 : at + 2] if t.content
            ]
            loose = loose or (a.tokens[i].part == "word" and len(heads) == 1 and a.language == "english")
            if "for" not in both if figure else not loose:
                return True
        elif moment and bool(first) != bool(second) and both <= {"before", "after", "from"}:
            return True
    return False


def _relation(text: Reading, at: int) -> tuple[str, frozenset[str]]:
    word = next((word for word in reversed(text.words[:at]) if word not in _UNHEARD), "")
    return word, lexicon.ROLES.get(word, frozenset())


class _Passive(NamedTuple):
    """All before `turn` is the patient. English has its verb there."""

    turn: int
    agent: int


def _passive(text: Reading) -> _Passive | None:
    words = text.words
    for at, word in enumerate(words):
        if word in chinese.PASSIVE:
            return _Passive(at, at + 1)
        if word == "by":
            for verb in reversed([v for v in range(at) if is_participle(words[v]) and words[v] != "been"]):
                if verb == at - 1 or not english.BE.isdisjoint(words[max(verb - 2, 0) : verb]):
                    return _Passive(verb, at + 1)
    return None


def _voice_misleads(a: Reading, b: Reading, tiles: Sequence[Tile]) -> bool:
    """If one text is passive, its agent must come before its patient in the other."""
    first, second = _passive(a), _passive(b)
    if not (passive := first or second) or (first and second):
        return False
    sides = (tile if first else tile[::-1] for tile in tiles)
    places = {here: there for own, other in sides for here, there in zip(own, other, strict=True)}
    patient = [places[at] for at in range(passive.turn) if at in places]
    agent = next((places[at] for at in range(passive.agent, passive.agent + 3) if at in places), None)
    if not patient or agent is None:
        return False
    if a.language == "chinese":
        return agent > patient[-1] + 1  # Right after the patient it is the verb: 被 may have no agent.
    return passive.turn in places and agent > patient[-1] and not _is_figure(b if first else a, [agent])


def _beaten(text: Reading) -> str:
    """What comes off worse in a comparison."""
    prefers = any(word.startswith("prefer") for word in text.words)
    turns = [
        at for at, word in enumerate(text.words) if word == "than" or (prefers and word in ("over", "to"))
    ]
    return next((token.key for at in turns[-1:] for token in text.tokens[at:] if token.content), "")


def _subjects_exchanged(a: Reading, b: Reading) -> bool:
    """Each text opens with a party that the other has later on, whatever the verb."""
    first, second = _subject(a), _subject(b)
    if not first or not second or first.key == second.key or _common(a, b):
        return False
    return first.key in b.keys and second.key in a.keys


def _common(a: Reading, b: Reading) -> bool:
    """Whether either opening word has its capital only there."""
    return any(
        token.key == text.content[0].key and token.part == "word" and token.key != "user"
        for text, other in ((a, b), (b, a))
        for token in other.content
    )


def _subject(text: Reading) -> Token | None:
    words = [word for word in text.words if word not in english.ARTICLES]
    if len(words) < 3 or not text.content or words[0] != text.content[0].text.lower():
        return None
    token = text.content[0]
    party = token.key == "user" or token.part == "name"
    plain = words[1] not in lexicon.COORDINATORS | {"的"} and "'s" not in words and not _passive(text)
    return token if party and plain else None
