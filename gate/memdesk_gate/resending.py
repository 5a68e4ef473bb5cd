"""Works out which of a call's messages its session already has. These functions do no I/O.

A caller may send only what is new, the whole history again, or its latest turns. People also really repeat
themselves, so an equal message alone proves nothing: it must be part of a run that begins the session or ends
it. In doubt a message counts as new, as a repeat only costs a row, while the other mistake loses a write.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

# This many equal messages in a row are no coincidence. One exchange, such as "Go on." and "Done.", may be.
SURE_RUN = 3
# A caller that sends its latest turns may have dropped this many from their end, to regenerate a reply.
_MOST_DROPPED = 4


def already_there(stored: Sequence[str], given: Sequence[str], *, whole_repeats: bool) -> dict[int, int]:
    """Map each position in `given` that is sent again to its position in `stored`.

    Both hold the messages' marks, which are hashes of equal length. Without `whole_repeats`, a short call
    with nothing new in it is taken as a true repeat and not matched, even if it equals the whole session.
    """
    found: dict[int, int] = {}
    start = _common_start(stored, given)
    if start >= SURE_RUN or (start == len(stored) > 0 and (whole_repeats or start < len(given))):
        # The session may hold replies that the caller has since dropped or regenerated.
        found = _in_order(stored, given, range(len(stored)), range(len(given)))
    done = len(found)
    if done < len(given) and len(stored) - 1 not in found.values():
        size, at = _latest_run(stored[max(found.values(), default=-1) + 1 :], given[done:])
        if size >= SURE_RUN or (size and at == 0 and done + size < len(given)):
            end = done + at + size - 1
            first = max(found.values(), default=-1)
            found |= _in_order(stored, given, range(len(stored) - 1, first, -1), range(end, done - 1, -1))
    return found or _window_with_gaps(stored, given)


def with_same_neighbour(stored: Sequence[str], given: Sequence[str]) -> dict[int, int]:
    """A looser match: map the positions of messages that are stored next to the same neighbour.

    A message that is the first of both lists matches too. A call of one exchange is too short to be matched,
    unless the session is just as short.
    """
    if len(given) < 2 or (len(given) < SURE_RUN <= len(stored)):
        return {}
    places = {pair: at for at, pair in enumerate(pairwise(["", *stored]))}
    found = {}
    for at, pair in enumerate(pairwise(["", *given])):
        if (place := places.get(pair)) is not None:
            found[at] = place
            if at:
                found.setdefault(at - 1, place - 1)
    return found


def _window_with_gaps(stored: Sequence[str], given: Sequence[str]) -> dict[int, int]:
    """Match a call that has the session's latest turns, but lacks a few at or near the end."""
    if len(given) < SURE_RUN or (at := " ".join(stored).rfind(" ".join(given[:SURE_RUN]))) < 0:
        return {}
    found = _in_order(
        stored, given, range(first := at // (len(given[0]) + 1), len(stored)), range(len(given))
    )
    return found if len(stored) - first - len(found) <= _MOST_DROPPED else {}


def _common_start(stored: Sequence[str], given: Sequence[str]) -> int:
    pairs = enumerate(zip(stored, given, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(stored), len(given)))


def _latest_run(stored: Sequence[str], given: Sequence[str]) -> tuple[int, int]:
    """The length of the longest suffix of `stored` that occurs in `given`, and its first position there."""
    text, best = " ".join(given), (0, 0)
    low, high = 1, min(len(stored), len(given))
    while low <= high:
        size = (low + high) // 2
        if (at := text.find(" ".join(stored[-size:]))) < 0:
            high = size - 1
        else:
            best, low = (size, at // (len(given[0]) + 1)), size + 1
    return best


def _in_order(
    stored: Sequence[str], given: Sequence[str], places: Iterable[int], positions: Iterable[int]
) -> dict[int, int]:
    """Match each of `positions` to the next of `places` with an equal mark, until one has no match."""
    found, left = {}, iter(places)
    for position in positions:
        if (place := next((at for at in left if stored[at] == given[position]), None)) is None:
            break
        found[position] = place
    return found
