"""Works out which turns of a history have been seen before. It does no I/O.

A turn is a user message and all that follows it, up to the next. A history may be sent again with new ids,
trimmed, edited or rewound, and people repeat themselves, so neither position nor text alone identifies one.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from memdesk_gate.utterances import Utterance, utterances
from memdesk_store.errors import InvalidInputError


class HistoryMessage(NamedTuple):
    """One message of a framework's history, reduced to what is needed to recognise and store it.

    `said` is what to store, if anything, and `mark` is a hash of the message. `id` is a hash of the
    framework's own id, which may change between runs.
    """

    from_user: bool
    said: Utterance | None
    mark: str
    id: str | None


class Seen(NamedTuple):
    """A turn as it appears in one history, from index `start` up to `end`, with hashes to recognise it by.

    `mark` is the hash of the user's message, and `before` that of the message before it. `chain` covers both
    for every turn up to this one. `before` is None at the start of a history, which may have been trimmed.
    """

    start: int
    end: int
    mark: str
    before: str | None
    chain: str
    id: str | None


@dataclass
class Turn:
    """A turn as it is recorded in the store. It holds hashes and no text.

    `tokens` is the room that its block has on the desk, or None until the block is chosen. A turn is `ended`
    once its exchange has been dealt with. `resent` means that it only repeats the unanswered turn before it.
    """

    key: str
    mark: str
    before: str | None
    chain: str
    id: str | None
    tokens: int | None = None
    ended: bool = False
    resent: bool = False


def mark_of(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def entry(message: object, from_user: bool, call_id: object = None, id: str | None = None) -> HistoryMessage:
    """Make a `HistoryMessage` from a framework's message.

    If `Memory.add` would refuse the message, as for its size, `said` is None and the agent carries on.
    """
    said = None
    with suppress(InvalidInputError):
        said = next(iter(utterances([message])), None)
    return HistoryMessage(
        from_user, said, mark_of(from_user, said and said.text, call_id), id and mark_of(id)
    )


def seen_in(chat: Sequence[HistoryMessage]) -> list[Seen]:
    starts = [at for at, each in enumerate(chat) if each.from_user]
    found, chain = [], ""
    for start, end in zip(starts, [*starts[1:], len(chat)], strict=False):
        before = chat[start - 1].mark if start else None
        chain = mark_of(chain, before, chat[start].mark)
        found.append(Seen(start, end, chat[start].mark, before, chain, chat[start].id))
    return found


def follow(recorded: list[Turn], seen: Sequence[Seen]) -> list[tuple[Seen, Turn]]:
    """Pair a history's turns with their records, and append records for the user's newest messages.

    An earlier turn with no record, such as an example in the prompt, was never put to the agent and is left
    out.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for place, turn in enumerate(recorded):
        places[turn.mark].append(place)
    paired: dict[int, Turn] = {}
    limit = len(recorded)
    for at in reversed(range(len(seen))):
        equal = [place for place in reversed(places[seen[at].mark]) if place < limit]
        found = (
            _latest(recorded, equal, seen)
            if at == len(seen) - 1
            else _earlier(recorded, equal, seen[at], limit)
        )
        if found is not None:
            paired[at], limit = recorded[found], found

    first = len(seen)
    while first and first - 1 not in paired and (first == len(seen) or _is_bare(seen[first - 1])):
        first -= 1
    for at, new in enumerate(seen[first:], first):
        # A run that failed leaves its message in the history, and the caller then sends it again.
        resent = at == first and at - 1 in paired and new.before == new.mark
        paired[at] = Turn(os.urandom(8).hex(), new.mark, new.before, new.chain, new.id, resent=resent)
        recorded.append(paired[at])
    if seen:
        latest = paired[len(seen) - 1]
        latest.chain, latest.id = seen[-1].chain, seen[-1].id
    return [(seen[at], paired[at]) for at in sorted(paired)]


def _is_bare(turn: Seen) -> bool:
    return turn.end == turn.start + 1


def _follows_the_same(turn: Turn, seen: Seen) -> bool:
    return turn.before is None or seen.before is None or turn.before == seen.before


def _by_id(recorded: Sequence[Turn], equal: Sequence[int], seen: Seen) -> list[int]:
    return [place for place in equal if seen.id and recorded[place].id == seen.id]


def _earlier(recorded: Sequence[Turn], equal: Sequence[int], seen: Seen, limit: int) -> int | None:
    found = (
        _by_id(recorded, equal, seen)
        or [place for place in equal if recorded[place].chain == seen.chain]
        or [place for place in equal if place == limit - 1 or _follows_the_same(recorded[place], seen)]
    )
    return found[0] if found else None


def _latest(recorded: Sequence[Turn], equal: Sequence[int], seen: Sequence[Seen]) -> int | None:
    """The index of the record of the history's latest turn, or None if the turn is new.

    In doubt the turn is taken as new: that may store a message twice, but the other mistake would lose one.
    """
    latest, earlier = seen[-1], seen[:-1]
    if found := _by_id(recorded, equal, latest):
        return found[0]
    # With an equal chain, this is the same turn being answered again, unless the recorded turn has ended and
    # this message could equally be the next one in the conversation.
    goes_on = _is_bare(latest) and (not earlier or (bool(recorded) and recorded[-1].mark == earlier[-1].mark))
    for place in equal:
        turn = recorded[place]
        if turn.chain == latest.chain:
            if not (turn.ended and goes_on):
                return place
        elif (
            # The same turn, in a history that has been trimmed or edited since.
            place == len(recorded) - 1
            and not (turn.ended and _is_bare(latest))
            and _follows_the_same(turn, latest)
            and not _is_among(turn, earlier, recorded[:place])
        ):
            return place
    return None


def _is_among(turn: Turn, seen: Sequence[Seen], older: Sequence[Turn]) -> bool:
    """Whether the recorded turn is one of `seen`, going by its id or its chain.

    Trimming a history can give a turn the same chain as an `older` one, and then only the id counts.
    """
    by_chain = all(other.chain != turn.chain for other in older)
    return any((by_chain and turn.chain == each.chain) or (turn.id and turn.id == each.id) for each in seen)
