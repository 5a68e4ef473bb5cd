"""The running summary, which a desk updates at each eviction without reading its archive. It does no I/O."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from memdesk_desk.layout import running_cost
from memdesk_desk.state import Excerpt, Running
from memdesk_desk.tokens import Counter
from memdesk_text.cues import is_standing_order
from memdesk_text.excerpts import fitting

# How many excerpts, user's sentences and unread refs are stored. The summary shows only some of the excerpts.
_KEPT_EXCERPTS, _KEPT_SENTENCES, _KEPT_REFS = 240, 40, 400
# The age, in ticks of the desk, at which an excerpt's worth has fallen to a quarter.
_HALVING_AGE = 30
# The user's sentences are served first, and then a model's text. Each may take this share of what is left.
_USER_SHARE, _MODEL_SHARE = 0.4, 0.6
# On a crowded desk the user's sentences still get this many tokens, if the summary has that many.
_USER_TOKENS = 80
_MISSES = 8

_LETTERS = re.compile(r"[^\W\d_]+")


def take_in(old: Running, new: Sequence[Excerpt], refs: Sequence[str], size: int, tick: int) -> Running:
    """Add the excerpts of evicted items, which took `size` tokens. The text that is shown stays."""
    said = [each for each in (*old.excerpts, *new) if each.from_user]
    others = {each.text: each for each in old.excerpts if not each.from_user}
    for each in (each for each in new if not each.from_user):
        if known := others.get(each.text):
            # A code that comes up again is in use, and gains worth. A repeated sentence is boilerplate.
            gain = max(known.worth, each.worth) + min(known.worth, each.worth) / 2
            worth = min(gain, 3.0) if each.key or known.key else known.worth
            each = replace(known, tick=max(known.tick, each.tick), worth=round(worth, 3))
        others[each.text] = each
    kept = _by_turns(said)[:_KEPT_SENTENCES] + _by_worth(others.values(), tick)[:_KEPT_EXCERPTS]
    chosen = set(map(id, kept))
    return replace(
        old,
        excerpts=tuple(each for each in (*said, *others.values()) if id(each) in chosen),
        unread=tuple(dict.fromkeys((*old.unread, *refs)))[-_KEPT_REFS:],
        covered=old.covered + size,
    )


def written(running: Running, tokens: int, tick: int, on_desk: str, count: Counter) -> str:
    """The text to show, which costs no more than `tokens`. It leaves out what `on_desk` shows anyway."""
    left = tokens - running_cost(" ", count)
    chosen: list[Excerpt] = []
    leads: set[tuple[str, ...]] = set()

    def choose(excerpts: Iterable[Excerpt], room: int, shown: str) -> int:
        spent = misses = 0
        for each in excerpts:
            if each.text in shown:
                continue
            line, key = (each.ref, each.source), (each.ref, each.source, each.key)
            lead, field = "" if line in leads else _lead(each), "" if key in leads else each.key
            cost = count(f"{lead} {field}{each.text}")
            if spent + cost <= room:
                chosen.append(each)
                leads.update((line, key))
                spent += cost
            elif (misses := misses + 1) > _MISSES:
                break
        return spent

    said = _by_turns([each for each in running.excerpts if each.from_user])
    left -= choose(said, min(left, max(_USER_TOKENS, int(_USER_SHARE * left))), on_desk)
    prose = running.by_model[: fitting(running.by_model, 0, max(0, int(_MODEL_SHARE * left)), count)].strip()
    left -= count(prose)
    shown = " ".join([on_desk, prose, *(each.text for each in chosen)])
    choose(_by_worth((each for each in running.excerpts if not each.from_user), tick), left, shown)

    # Counted together, the parts may cost more than they did apart.
    order = {id(each): at for at, each in enumerate(running.excerpts)}
    while True:
        text = "\n".join(filter(None, [prose, *_lines(sorted(chosen, key=lambda each: order[id(each)]))]))
        if not text or (over := running_cost(text, count) - tokens) <= 0:
            return text
        prose = prose if chosen else ""
        while chosen and over > 0:
            over -= count(chosen.pop().text) + 1


def without_chat(running: Running) -> Running:
    """Drop what came from a chat that is to be replayed, and keep the excerpts of notes.

    The model's text goes too, even if it is still being written, as it may tell of messages taken back.
    """
    notes = tuple(each for each in running.excerpts if not each.source)
    return Running(notes, covered=running.covered if notes else 0, replays=running.replays + 1)


def _by_worth(excerpts: Iterable[Excerpt], tick: int) -> list[Excerpt]:
    return sorted(
        excerpts,
        key=lambda e: -e.worth / (len(e.text) + 20) / (1 + max(0, tick - e.tick) / _HALVING_AGE) ** 2,
    )


def _by_turns(said: Sequence[Excerpt]) -> list[Excerpt]:
    """Order the user's sentences by priority: standing orders alternate with the others.

    Within each of the two, the earliest alternate with the latest. Sentences that differ only in their
    numbers count as one, the latest, so they cannot crowd out the rest.
    """
    alike = {tuple(_LETTERS.findall(e.text.lower())): e for e in sorted(said, key=lambda each: each.tick)}
    orders: list[Excerpt] = []
    others: list[Excerpt] = []
    for each in alike.values():
        (orders if is_standing_order(each.text) else others).append(each)
    return [
        each
        for pair in zip_longest(_from_both_ends(orders), _from_both_ends(others))
        for each in pair
        if each
    ]


def _from_both_ends(said: Sequence[Excerpt]) -> list[Excerpt]:
    return [said[-(n + 1) // 2 if n % 2 else n // 2] for n in range(len(said))]


def _lead(excerpt: Excerpt) -> str:
    return f"[{excerpt.ref} {excerpt.source}]\n" if excerpt.source else f"[{excerpt.ref}]\n"


def _lines(excerpts: Sequence[Excerpt]) -> Iterable[str]:
    """A line for each item, with the values of one field together."""
    in_order = sorted(excerpts, key=lambda each: (int(each.ref[1:]), each.source))
    for lead, group in groupby(in_order, _lead):
        fields: dict[str, list[str]] = {}
        for each in group:
            fields.setdefault(each.key, []).append(each.text)
        yield " ".join([lead.rstrip(), *(key + " ".join(texts) for key, texts in fields.items())])
