"""Whether two texts give the same words different roles: "Alice owes Bob" and "Bob owes Alice".

The words that both have are covered with tiles, runs that stand together in both. A phrase that moves, as
"On Monday" does, shifts one tile. A swap of roles exchanges two around something that stays.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.reading import Reading, Token
from memdesk_workers.judge.tense import is_participle
from memdesk_workers.judge.words import chinese, english

_UNHEARD = english.ARTICLES | {"个", "了", "(", ")"}


class _Tile(NamedTuple):
    """The positions of its tokens in each text."""

    a: list[int]
    b: list[int]


def swapped(a: Reading, b: Reading) -> bool:
    tiles = _tiles(a, b)
    if _relations_differ(a, b, tiles):
        return True
    passives = _passive(a), _passive(b)
    if bool(passives[0]) != bool(passives[1]):
        passive, active, found = (a, b, passives[0]) if passives[0] else (b, a, passives[1])
        sides = (tile if passive is a else tile[::-1] for tile in tiles)
        places = {here: there for own, other in sides for here, there in zip(own, other, strict=True)}
        if found and (verdict := _voice_misleads(found, places, active)) is not None:
            return verdict
    return _exchanged(a, b, tiles) or _subjects_exchanged(a, b)


def _placed(text: Reading) -> list[int]:
    """Adverbs and times can stand anywhere."""
    return [
        at
        for at, token in enumerate(text.tokens)
        if token.content
        and not (token.part == "number" and token.weak)
        and not (token.part == "word" and token.text.endswith("ly"))
        and not (at and text.tokens[at - 1].values & {"all", "所有"} and token.key in lexicon.FAMILIES)
    ]


def _tiles(a: Reading, b: Reading) -> list[_Tile]:
    """The longest runs first. In the order of the first text."""
    left, right = _placed(a), _placed(b)
    runs: dict[tuple[int, int], int] = {}
    for i in reversed(range(len(left))):
        for j in range(len(right)):
            if a.tokens[left[i]].key == b.tokens[right[j]].key:
                runs[i, j] = runs.get((i + 1, j + 1), 0) + 1
    tiles = []
    while runs:
        i, j = min(runs, key=lambda at: (-runs[at], abs(at[0] - at[1]), at))
        size = runs[i, j]
        tiles.append(_Tile(left[i : i + size], right[j : j + size]))
        runs = {
            (k, m): min(run, i - k if k < i else run, j - m if m < j else run)
            for (k, m), run in runs.items()
            if not (i <= k < i + size or j <= m < j + size)
        }
    return sorted(tile for tile in tiles if not _is_chance(a, b, tile))


def _is_chance(a: Reading, b: Reading, tile: _Tile) -> bool:
    """One character that recurs is part of different words as often as not."""
    key = a.tokens[tile.a[0]].key
    recurs = sum(token.key == key for token in (*a.content, *b.content)) > 2
    return len(tile.a) == 1 and a.language == "chinese" and len(key) == 1 and recurs


def _exchanged(a: Reading, b: Reading, tiles: Sequence[_Tile]) -> bool:
    in_b = sorted(tiles, key=lambda tile: tile.b)
    gaps_a = {(x.a[0], y.a[0]): _gap(a, x.a[-1], y.a[0]) for x, y in pairwise(tiles)}
    gaps_b = {(x.a[0], y.a[0]): _gap(b, x.b[-1], y.b[0]) for x, y in pairwise(in_b)}
    for x, y in pairwise(tiles):
        gap, other_gap = gaps_a[x.a[0], y.a[0]], gaps_b.get((y.a[0], x.a[0]))
        if gap != other_gap or _joins(gap):
            continue
        if gap and set(gap) <= lexicon.BE and len(tiles) == 2 and _ends(a, y.a) and _ends(b, x.b):
            continue  # "Pizza is my favourite food"
        if gap or a.language != "chinese":
            return True
    for x, middle, y in combinations(tiles, 3):
        if x.b > middle.b > y.b:
            listed = all(
                _joins(_gap(text, before[-1], after[0]))
                for text, order in ((a, (x.a, middle.a, y.a)), (b, (y.b, middle.b, x.b)))
                for before, after in pairwise(order)
            )
            if not listed:
                return True
    return False


def _gap(text: Reading, after: int, before: int) -> list[str]:
    return [word for word in text.words[after + 1 : before] if word not in _UNHEARD]


def _joins(gap: Sequence[str]) -> bool:
    return bool(gap) and set(gap) <= lexicon.COORDINATORS | {"或", ".", "。"}


def _ends(text: Reading, tile: Sequence[int]) -> bool:
    return not any(token.content for token in text.tokens[tile[-1] + 1 :])


def _relations_differ(a: Reading, b: Reading, tiles: Sequence[_Tile]) -> bool:
    """ "from Oslo" and "to Oslo"; "by 10%" and "to 10%"; "due by Friday" and "due on Friday"."""
    places = [pair for tile in tiles for pair in zip(tile.a, tile.b, strict=True)]
    places += [
        (i, j)
        for i, x in enumerate(a.tokens)
        for j, y in enumerate(b.tokens)
        if x.key == "date" == y.key and x.values == y.values
    ]
    for i, j in places:
        (word, first), (other_word, second) = _relation(a, i), _relation(b, j)
        exact = a.tokens[i].part in ("number", "mark")
        both = first | second
        if first and second and not first & second and (exact or not both <= _LOOSE):
            if exact or "by" not in (word, other_word):
                return True
        elif bool(first) != bool(second) and exact and both <= {"before", "after", "from"}:
            return True
    return False


_LOOSE = {"to", "on", "到", "在", "向"}


def _relation(text: Reading, at: int) -> tuple[str, frozenset[str]]:
    word = next((word for word in reversed(text.words[:at]) if word not in _UNHEARD), "")
    return word, lexicon.ROLES.get(word, frozenset())


class _Passive(NamedTuple):
    patient: range
    verb: int | None
    agent: int


def _passive(text: Reading) -> _Passive | None:
    words = text.words
    for at, word in enumerate(words):
        if word in chinese.PASSIVE or (word == "是" and words[-1 - (words[-1] == "。")] == "的"):
            return _Passive(range(at), None, at + 1)
        if word == "by":
            verbs = [v for v in range(at) if is_participle(words[v]) and words[v] != "been"]
            for verb in reversed(verbs):
                if verb == at - 1 or not english.BE.isdisjoint(words[max(verb - 2, 0) : verb]):
                    return _Passive(range(verb), verb, at + 1)
    return None


def _voice_misleads(passive: _Passive, places: dict[int, int], active: Reading) -> bool | None:
    """In the active text the agent must come before the patient. None if they cannot be found there."""
    patient = [places[at] for at in passive.patient if at in places]
    agent = next((places[at] for at in range(passive.agent, passive.agent + 3) if at in places), None)
    if not patient or agent is None or (passive.verb is not None and passive.verb not in places):
        return None
    if passive.verb is None and active.tokens[agent].part != "name" and agent > patient[-1]:
        # 是…的 also stresses a time or a place, and 被 may have no agent.
        return None if patient[-1] + 1 == agent else not _opens_with_verb(passive, places)
    return agent > patient[-1]


def _opens_with_verb(passive: _Passive, places: dict[int, int]) -> bool:
    after = [places[at] for at in sorted(places) if at >= passive.agent]
    return after == sorted(after)


def _subjects_exchanged(a: Reading, b: Reading) -> bool:
    """Each text opens with a party that the other has later on, whatever the verb."""
    first, second = _subject(a), _subject(b)
    if not first or not second or first.key == second.key:
        return False
    return first.key in b.keys and second.key in a.keys


def _subject(text: Reading) -> Token | None:
    words = [word for word in text.words if word not in english.ARTICLES]
    if len(words) < 3 or not text.content or words[0] != text.content[0].text.lower():
        return None
    token = text.content[0]
    party = token.key == "user" or token.part == "name"
    plain = words[1] not in lexicon.COORDINATORS | {"'s", "的"} and not _passive(text)
    return token if party and plain and "'s" not in words else None
