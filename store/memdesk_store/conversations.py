"""Reading what the store keeps about messages: a session's transcript, and the facts that cite them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store

_PAGE = 500


class Turn(NamedTuple):
    """A message's entry in its session's transcript. The entry stays when the message is erased.

    `thread` is the session's digest, and `mark` is a hash of the message, as in `writes.Said`.
    """

    thread: str
    place: int
    mark: str
    id: str

    @classmethod
    def of(cls, member: str) -> "Turn":
        thread, place, mark, id = member.split("\n")
        return cls(thread, int(place), mark, id)

    @property
    def member(self) -> str:
        return f"{self.thread}\n{self.place:09d}\n{self.mark}\n{self.id}"


class Drawn(NamedTuple):
    """A fact that was drawn from a message or, if `before` is set, from the message before it.

    `id` is the root of the fact's group, and `ended` is when that ceased to hold.
    """

    id: str
    ended: int | None
    before: bool


def transcript_ends(store: Store, scope: ScopeKeys, thread: str, count: int, deadline: float) -> list[Turn]:
    """The first and the last `count` turns of a session, in order."""
    members = store.run("transcript", scope, thread, count, deadline=deadline)
    return sorted(map(Turn.of, members))


def last_said(store: Store, scope: ScopeKeys, thread: str) -> int | None:
    """When a session's latest message was said, even if that message has been erased."""
    end = store.call("HGET", scope["thread_ends"], thread)
    return int(end.split()[1]) if end else None


def has_turn(store: Store, scope: ScopeKeys, turn: Turn, deadline: float) -> bool:
    return bool(store.run("has_turn", scope, turn.member, deadline=deadline))


def transcripts(store: Store, scope: ScopeKeys) -> Iterator[Turn]:
    return map(Turn.of, store.starting(scope["transcripts"], ""))


def put_turns(store: Store, scope: ScopeKeys, turns: Sequence[Turn]) -> None:
    store.pipeline([("ZADD", scope["transcripts"], 0, turn.member) for turn in turns])


def drawn_from(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> dict[str, list[Drawn]]:
    found: dict[str, list[Drawn]] = {id: [] for id in ids}
    for at in range(0, len(ids), 100):
        for id, facts in zip(ids[at:], store.run("drawn_from", scope, *ids[at : at + 100]), strict=False):
            found[id] = [
                Drawn(root, int(ended) if ended else None, bool(before)) for root, ended, before in facts
            ]
    return found


def has_citations(store: Store, scope: ScopeKeys) -> bool:
    return bool(store.call("EXISTS", scope["citations"]))


def citing(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[Stored]:
    """The writes that cite any of these rows, without their text."""
    facts: dict[str, None] = {}
    for at in range(0, len(ids) if has_citations(store, scope) else 0, _PAGE):
        asked = [("ZRANGEBYLEX", scope["citations"], f"[{id}\n", f"({id}\v") for id in ids[at : at + _PAGE]]
        facts.update((link.partition("\n")[2], None) for links in store.pipeline(asked) for link in links)
    return rows.read(store, scope, list(facts), text=False)


def resting_on(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[str]:
    """The ids of the facts that would be erased with these rows, because they cite no other message."""
    gone = set(ids)
    facts = citing(store, scope, ids)
    return [
        fact.id for fact in facts if fact.id not in gone and gone.issuperset(fact.state.get("sources", ()))
    ]
