"""Which rows of a scope seem to have been overtaken by later ones, though nobody has said so yet."""

from collections import defaultdict
from collections.abc import Sequence

from memdesk_store import conversations, rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store
from memdesk_text.query import repeats

_LONGEST_CHAIN = 100


class Changes:
    """Finds the rows that seem to replace others in one scope, and caches what it reads.

    It answers as things stood `as_of` a time, or else as they stand `now`. Both are in microseconds.
    """

    def __init__(self, store: Store, scope: ScopeKeys, as_of: int | None, now: int) -> None:
        self._store, self._scope, self._as_of = store, scope, as_of
        self._time = now if as_of is None else as_of
        self._rows: dict[str, Stored | None] = {}
        self._drawn: dict[str, list[conversations.Drawn]] = {}
        self._rivals: dict[str, list[str]] = defaultdict(list)
        for pair in store.run("conflicts", scope):
            first, second = pair.split("\n")
            self._rivals[first].append(second)
            self._rivals[second].append(first)

    def read(self, ids: Sequence[str]) -> list[Stored]:
        """Read these rows with their groups, and in the same step what `later` will need for them."""
        self._fetch([*ids, *(rival for id in ids for rival in self._rivals.get(id, ()))])
        found = [row for id in ids if (row := self._rows[id])]
        messages = [row.id for row in found if row.is_message and row.id not in self._drawn]
        self._drawn |= conversations.drawn_from(self._store, self._scope, messages)
        return found

    def later(self, row: Stored) -> list[Stored]:
        """The rows that seem to replace this one, or a fact drawn from this message. Latest first."""
        if not (self._drawn.get(row.id) or row.id in self._rivals or "replaced" in row.state):
            return []
        if row.is_message:
            found = [each for fact in self._told_in(row) for each in self._overtaking(fact)]
        else:
            # If this row is an old text that came back, the row that it replaced is the later of the two at
            # any time when that row held.
            replaced = [row.state["replaced"]] if self._as_of is not None and "replaced" in row.state else []
            found = [each for each in self.read(self._rivals.get(row.id, []) + replaced) if self._holds(each)]
        said = row.said_by(self._as_of)
        found = [each for each in found if each.said_by(self._as_of) > said]
        return sorted(found, key=lambda each: each.said_by(self._as_of), reverse=True)

    def outdated_by(self, row: Stored) -> list[Stored]:
        """The rows that this one seems to replace."""
        rivals = self.read(self._rivals.get(row.id, []))
        return [each for each in rivals if any(later.id == row.id for later in self.later(each))]

    def ended_by(self, row: Stored) -> str | None:
        """For a message, the id of what replaced a fact drawn from it, even if that has been erased."""
        ended = [
            fact.id for fact in self._told_in(row) if fact.ended is not None and fact.ended <= self._time
        ]
        return next((fact.superseded_by for fact in self.read(ended)), None) if ended else None

    def version_in_force(self, row: Stored) -> Stored | None:
        """The version of the row that held at the time: the row itself, or one that replaced it."""
        for _ in range(_LONGEST_CHAIN):
            if row.ended is None or row.ended > self._time:
                return row
            if not (successors := self.read([row.superseded_by or ""])):
                break
            if not (roots := self.read([successors[0].root_id])):
                break
            row = roots[0]
        return None

    def _told_in(self, message: Stored) -> list[conversations.Drawn]:
        """The facts that a message states: those that cite it, and changed ones that it repeats.

        An assistant often repeats what it was just told, though the fact cites only the user.
        """
        drawn = self._drawn.get(message.id, [])
        doubtful = (
            each for each in drawn if each.before and (each.ended is not None or each.id in self._rivals)
        )
        replying = message.attributes.get("role") == "assistant"
        return [each for each in drawn if not each.before] + [
            each
            for each in doubtful
            if replying and any(repeats(message.text, row.text) for row in self.read([each.id]))
        ]

    def _overtaking(self, fact: conversations.Drawn) -> list[Stored]:
        if fact.ended is None:
            return (
                [each for row in self.read([fact.id]) for each in self.later(row)]
                if fact.id in self._rivals
                else []
            )
        if fact.ended > self._time:
            return []
        versions = (self.version_in_force(row) for row in self.read([fact.id]))
        return [row for row in versions if row and self._holds(row)]

    def _holds(self, row: Stored) -> bool:
        return row.active if self._as_of is None else row.id == row.root_id and row.holds_at(self._as_of)

    def _fetch(self, ids: Sequence[str]) -> None:
        if new := [id for id in dict.fromkeys(ids) if id not in self._rows]:
            self._rows |= dict.fromkeys(new)
            self._rows |= {row.id: row for row in rows.read_groups(self._store, self._scope, new)}
