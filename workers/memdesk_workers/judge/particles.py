"""Small words that carry a fact. Entailment models read past them when the rest is the same."""

from collections.abc import Iterator
from itertools import pairwise

from memdesk_workers.judge import lexicon
from memdesk_workers.judge.reading import Reading, Token
from memdesk_workers.judge.words import chinese, english

_RANGES = english.RANGES | chinese.RANGES
_FOCUS = english.FOCUS | chinese.FOCUS
_SEQUENCE = english.SEQUENCE | chinese.SEQUENCE
_TIMED = _SEQUENCE | english.MEANWHILE | chinese.MEANWHILE


def focus_differs(a: Reading, b: Reading) -> bool:
    """ "Only Sam reads it" and "Sam only reads it"; "a former teacher and a pilot"."""

    def focused(text: Reading) -> set[str]:
        rests = (text.tokens[at + 1 :] for at, word in enumerate(text.words) if word in _FOCUS)
        return {next((token.key for token in rest if token.content), "") for rest in rests}

    first, second, shared = focused(a), focused(b), a.keys & b.keys
    return bool(first and second and (first ^ second) & shared)


def range_differs(a: Reading, b: Reading) -> bool:
    """Monday to Friday is not Monday and Friday."""

    def links(text: Reading) -> Iterator[bool]:
        figures = [at for at, token in enumerate(text.tokens) if _is_figure(token)]
        for at, word in enumerate(text.words):
            near = {place - at for place in figures}
            if near & {-1, -2} and near & {1, 2} and "between" not in text.words[:at]:
                if word in _RANGES:
                    yield True
                elif word in lexicon.COORDINATORS - {"-", ",", "/"}:
                    yield False

    first, second = set(links(a)), set(links(b))
    return bool(first and second) and first != second


def span_differs(a: Reading, b: Reading) -> bool:
    """In two weeks, for two weeks, every two weeks and two weeks ago; twice a week."""

    def spans(text: Reading) -> dict[str, str]:
        words = ["", *text.words, ""]
        return {
            token.key: english.SPANS.get(words[at]) or chinese.SPANS.get(words[at + 2], "")
            for at, token in enumerate(text.tokens)
            if token.part == "number" and token.values & lexicon.DURATIONS
        }

    def repeats(text: Reading) -> set[str]:
        following = zip(text.tokens, [*text.words, ""][1:], strict=True)
        return {
            t.key for t, word in following if t.part == "number" and (word == "times" or "次" in t.values)
        }

    first, second = spans(a), spans(b)
    kinds = [{first[number], second[number]} for number in first.keys() & second.keys()]
    if any(len(both) > 1 and ("" not in both or "ago" in both) for both in kinds):
        return True
    return bool(repeats(a) & second.keys() - first.keys() or repeats(b) & first.keys() - second.keys())


def sequence_lost(a: Reading, b: Reading) -> bool:
    """One text says which of two events came first, and the other does not."""

    def ordered(text: Reading) -> bool:
        return any(
            word in _SEQUENCE and not any(map(_is_figure, text.tokens[max(at - 2, 0) : at + 3]))
            for at, word in enumerate(text.words)
        )

    timed = [not _TIMED.isdisjoint(text.words) for text in (a, b)]
    return (ordered(a) and not timed[1]) or (ordered(b) and not timed[0])


def cause_reversed(a: Reading, b: Reading) -> bool:
    """What stands before "because" in one text stands after it in the other."""

    def sides(text: Reading) -> tuple[set[str], set[str], str]:
        for at, token in enumerate(text.tokens):
            if token.values & {"because", "因为"}:
                before, after = (
                    {t.key for t in part if t.content} for part in (text.tokens[:at], text.tokens[at:])
                )
                return before - after, after - before, token.text
        return set(), set(), ""

    (cause, effect, word), (other_cause, other_effect, other_word) = sides(a), sides(b)
    return word == other_word and bool(cause & other_effect and effect & other_cause)


def form_differs(a: Reading, b: Reading) -> bool:
    """All is the same but one word's ending: daughter and daughters, bored and boring."""
    first, second = ([word for word in text.words if word not in english.ARTICLES] for text in (a, b))
    if len(first) != len(second):
        return False
    changed = [(at, {x, y}) for at, (x, y) in enumerate(zip(first, second, strict=True)) if x != y]
    for at, both in changed if len(changed) <= 2 else ():
        if len({lexicon.stem(word) for word in both}) == 1:
            owned = first[at - 1] in ("'s", "my", "her", "his", "their")
            agreed = at + 1 in dict(changed) and not english.BE.isdisjoint(first[at + 1 : at + 2])
            if (
                owned
                or agreed
                or (first[at - 1] in english.BE and {word[-2:] for word in both} == {"ed", "ng"})
            ):
                return True
    return False


def thing_or_pastime(a: Reading, b: Reading) -> bool:
    """To like fish is not to like fishing."""
    for text, other in ((a, b), (b, a)):
        liked = {
            thing.key
            for verb, thing in pairwise(text.tokens)
            if verb.key == "like" and not thing.text.endswith("ing")
        }
        if any(token.key in liked and token.text.endswith("ing") for token in other.content):
            return True
    return False


def neighbours_swapped(a: Reading, b: Reading) -> bool:
    """All is the same but the order of two neighbours: test failures and failure tests, 不常 and 常不."""
    if len(a.tokens) != len(b.tokens):
        return False
    moved = [at for at, (x, y) in enumerate(zip(a.tokens, b.tokens, strict=True)) if x.key != y.key]
    if len(moved) != 2 or moved[1] - moved[0] > 1:
        return False
    pair = [a.tokens[at] for at in moved]
    if [token.key for token in pair] != [b.tokens[at].key for at in reversed(moved)]:
        return False
    if {token.key for token in pair} == {"negation", "quantifier"}:
        return True
    return all(token.part == "word" and not token.text.endswith("ly") for token in pair) and (
        a.language == "english" or all(len(token.text) == 1 for token in pair)
    )


def rivals_swapped(a: Reading, b: Reading) -> bool:
    """Between the same neighbours, each text has another word of one set: 不吃 and 没吃, 一杯 and 一瓶."""

    def found(text: Reading) -> set[tuple[int, str, str]]:
        keys = [*(token.key for token in text.tokens), ""]
        return {
            (*lexicon.RIVALS[word], keys[at + 1])
            for at, word in enumerate(text.words)
            if word in lexicon.RIVALS
        }

    first, second = found(a), found(b)
    return any(x[::2] == y[::2] for x in first - second for y in second - first)


def _is_figure(token: Token) -> bool:
    return token.part == "number" or token.key == "date"
