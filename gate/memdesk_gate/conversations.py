"""Storing a conversation. Messages are never merged, but those that a caller sends again are skipped."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from time import monotonic, time_ns

from memdesk_gate.ingest import BATCH_ROWS, first_batch
from memdesk_gate.resending import SURE_RUN, already_there, with_same_neighbour
from memdesk_gate.utterances import Utterance
from memdesk_store import clock, conversations, rows, writes
from memdesk_store.errors import ErasedError, MemdeskError
from memdesk_store.keys import ScopeKeys, digest, scope_keys
from memdesk_store.models import Receipt, to_micros
from memdesk_store.records import Origin, Record
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.writes import History, Judged, Said, Write
from memdesk_text.cues import cues

RESENT = "resent"

_MARK_CHARS = 12
# A session may hold this many messages that its caller has dropped, and a history is still recognised.
_SLACK = 50
# Each message adds this much to a call's deadline, on top of the gate's budget.
_SECONDS_A_MESSAGE = 0.005
_REMEMBERED_SESSIONS = 256


def said(call: str, session: str | None, role: str, speaker: str | None, text: str, history: History) -> Said:
    thread = "" if session is None else digest(session)
    mark = digest(f"{thread}\n{role}\n{speaker or ''}\n{text}")[:_MARK_CHARS]
    return Said(call, thread, mark, int(cues(text)), history if thread else "never")


def prepare(
    found: Sequence[Utterance],
    like: Record,
    scope: str,
    session: str | None,
    at: datetime | None,
    history: History,
) -> list[Write]:
    """Make a write for each message of one call. The record `like` has the call's id, tags and metadata."""
    call, now, ticks = os.urandom(8).hex(), time_ns() // 1000, clock.ticks()
    return [
        Write(
            scope=scope,
            id=f"{like.id}:{position}" if like.id else os.urandom(10).hex(),
            text=text,
            attributes=like.attributes(Origin(session, role, speaker)),
            created=to_micros(time) if (time := own_time or at) else now,
            dedupe=False,
            replaces=None,
            ttl=None,
            dated=time is not None,
            ticks=ticks,
            message=said(call, session, role, speaker, text, history),
        )
        for position, (role, speaker, text, own_time) in enumerate(found)
    ]


class Conversations:
    """Stores the messages of each `add` call, skipping those that their session already has."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._seconds = (settings.gate_budget_ms + settings.commit_grace_ms) / 1000
        self._sent: dict[tuple[str, str], list[tuple[str, str]]] = {}

    def admit(self, call: Sequence[Write]) -> list[Receipt | MemdeskError]:
        """Store one call's messages and return their outcomes. Outside a replay, a refusal ends the call.

        Raises StoreUnavailableError if a commit was not confirmed. Making the call again is then harmless.
        """
        known, place = self._already_there(scope_keys(call[0].scope), call)
        outcomes: dict[int, Receipt | MemdeskError] = {at: _resent(id) for at, id in known.items()}
        waiting = [at for at in range(len(call)) if at not in known]
        while batch := first_batch([call[at] for at in waiting[:BATCH_ROWS]]):
            judged = [
                Judged(write, None, None, "message", place=None if place is None else place + offset)
                for offset, write in enumerate(batch)
            ]
            _, taken = writes.commit(self._store, judged, None, self._deadline(len(batch)))
            outcomes.update(zip(waiting, taken, strict=False))
            waiting = waiting[len(taken) :]
            if isinstance(refusal := taken[-1], MemdeskError) and call[0].said is None:
                if not isinstance(refusal, ErasedError):
                    break
                # A forgotten message that is sent again stays forgotten, and the others go on.
                outcomes[max(outcomes.keys() - known)] = _resent(batch[len(taken) - 1].id)
            if waiting and place is not None:
                place = self._place_after(batch[len(taken) - 1], taken[-1], place + len(taken) - 1)
        return [outcomes[at] for at in sorted(outcomes)]

    def with_known_ids(self, call: Sequence[Write]) -> list[Write]:
        """Give the messages that are sent again the ids that they had before, for use during an outage.

        Only this process's last call in the session is known. So a short call that equals it is treated as
        new, since it may well have been said again.
        """
        sent = self._sent.get(_session_of(call), [])
        found = _matches([mark for mark, _ in sent], call, whole_repeats=False)
        return [
            replace(write, id=sent[found[at]][1]) if at in found else write for at, write in enumerate(call)
        ]

    def remember(self, call: Sequence[Write], ids: Sequence[str]) -> None:
        if len(self._sent) >= _REMEMBERED_SESSIONS:
            self._sent.clear()
        marks = [write.message.mark for write in call if write.message]
        self._sent[_session_of(call)] = list(zip(marks, ids, strict=True))

    def _already_there(self, scope: ScopeKeys, call: Sequence[Write]) -> tuple[dict[int, str], int | None]:
        """Return the stored ids of the messages that are sent again, by position in the call, and a place.

        The place is where in the session the first new message is expected. It is None unless an equal
        message that turns up there can safely be taken for the same one.
        """
        first = call[0].message
        if not first or first.history == "never":
            return {}, None
        deadline = self._deadline(len(call))
        turns = conversations.transcript_ends(self._store, scope, first.thread, len(call) + _SLACK, deadline)
        repeats = first.history == "any"
        if repeats and call[0].dated and 0 < len(turns) == len(call) < SURE_RUN:
            repeats = conversations.last_said(self._store, scope, first.thread) == call[-1].created
        marks = [turn.mark for turn in turns]
        found = _matches(marks, call, whole_repeats=repeats)
        if len(found) < len(call) and (repeats or len(call) >= SURE_RUN):
            # In doubt a message is stored again, unless that would undo a forget.
            doubtful = with_same_neighbour(marks, [write.message.mark for write in call if write.message])
            doubtful = {at: place for at, place in doubtful.items() if at not in found}
            erased = rows.missing_among(self._store, scope, [turns[place].id for place in doubtful.values()])
            found |= {at: place for at, place in doubtful.items() if turns[place].id in erased}
        sure = found or len(call) >= SURE_RUN or (not turns and repeats and not call[0].dated)
        place = (turns[-1].place + 1 if turns else 0) if sure else None
        return {at: turns[index].id for at, index in found.items()}, place

    def _place_after(self, write: Write, outcome: Receipt | MemdeskError, place: int) -> int | None:
        """The next message's expected place in the session, or None if this one did not get its own."""
        if not write.message or isinstance(outcome, MemdeskError):
            return None
        turn = conversations.Turn(write.message.thread, place, write.message.mark, outcome.id)
        there = conversations.has_turn(self._store, scope_keys(write.scope), turn, self._deadline(1))
        return place + 1 if there else None

    def _deadline(self, messages: int) -> float:
        return monotonic() + self._seconds + _SECONDS_A_MESSAGE * messages


def _matches(stored: Sequence[str], call: Sequence[Write], *, whole_repeats: bool) -> dict[int, int]:
    given = [write.message for write in call if write.message]
    if given[0].history == "never":
        return {}
    marks = [message.mark for message in given]
    return already_there(stored, marks, whole_repeats=whole_repeats and given[0].history == "any")


def _session_of(call: Sequence[Write]) -> tuple[str, str]:
    return call[0].scope, call[0].message.thread if call[0].message else ""


def _resent(id: str) -> Receipt:
    return Receipt(
        id=id, status="active", decision="skip", reason=RESENT, survivor_id=id, queued=False, degraded=False
    )
