"""Recalls a block of memories before each user turn of a session, and stores the exchange after it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

from memdesk._api.base import backend_of
from memdesk._api.desk import Desk
from memdesk._api.remembering import blocks
from memdesk._api.remembering.options import RememberOptions
from memdesk._api.remembering.record import TurnRecord
from memdesk._api.remembering.turns import HistoryMessage, Seen, Turn, follow, mark_of, seen_in
from memdesk._api.window import Json, Shown, Window, fit_on, try_on, with_room
from memdesk_desk.tokens import estimate_tokens
from memdesk_store.errors import BudgetError, ConflictError, StoreUnavailableError
from memdesk_store.limits import check_scopes

T = TypeVar("T")

# Shares of the small desk: a block's default size, and the most that an explicit budget can give it.
_DEFAULT_SHARE, _LARGEST_SHARE = 1 / 8, 1 / 2
_DEFAULT_TOKENS = 2_000
# For a message longer than this, the query is its start and its end.
_QUERY_CHARS = 2_000
# A try fails only when another writer's succeeds, so the session as a whole always makes progress.
_TRIES = 50


class Conversation(Generic[T]):
    """Recalls and stores memories for one state of a session's history, which is given as `chat`.

    Memories are recalled from all the `scopes`, and stored in the first.
    """

    def __init__(
        self,
        window: Window,
        options: RememberOptions,
        session: str,
        scopes: list[str],
        chat: Sequence[HistoryMessage],
    ) -> None:
        self._window, self._memory, self._options = window, window.memory, options
        self._session, self._scopes, self._chat = session, check_scopes(scopes), chat
        self._count = window.counter or estimate_tokens
        self._turns: list[tuple[Seen, Turn]] = []

    def fit(
        self,
        history: Sequence[tuple[Json, T]],
        schemas: Iterable[object],
        positions: Callable[[T], Sequence[int]],
    ) -> list[Shown[T]]:
        """Like `Window.fit`, but each user message also gets its block of memories.

        `positions` maps the source of a message in `history` to its indexes in `chat`.
        """
        self._history, self._positions = history, positions
        schemas = list(schemas)
        reserve = self._window.reserve_for(schemas)
        for _ in range(_TRIES):
            desk = self._open(reserve)
            record = self._follow()
            latest = self._turns[-1][1] if self._turns else None
            chosen = {}
            if latest and latest.tokens is None and self._options.recall:
                chosen = self._recall(desk, record, latest)
            if not self._save(record, chosen):
                continue
            try:
                return fit_on(desk, self._with_rooms(), schemas, partial(self._blocks, record))
            except BudgetError:
                if not (latest and latest.tokens):
                    raise
                # The turn has outgrown the desk, so drop its block to make room for its messages.
                latest.tokens = 0
                self._save(record, {latest.key: ""})
        raise _contended()

    def note(self) -> None:
        """Record the newest turn without fitting the history on the desk."""
        for _ in range(_TRIES):
            self._window.desk(self._session, self._scopes[0])
            if self._save(self._follow(), {}):
                return
        raise _contended()

    def end_turn(self, replies: Sequence[HistoryMessage] = ()) -> None:
        """Store the latest exchange, with the `replies` that `chat` lacks. Call `fit` or `note` first."""
        if self._turns:
            seen, turn = self._turns[-1]
            self._add(turn, [*self._chat[seen.start :], *replies])
            # An outage here must not cost the caller its reply. The next turn will store the exchange again,
            # which is harmless.
            with suppress(StoreUnavailableError):
                self._set_ended(turn.key, True)

    def reopen_turn(self) -> None:
        """Mark the latest turn as unfinished, so that sending its message again counts as a retry."""
        seen = seen_in(self._chat)
        if paired := follow(self._record().turns, seen):
            self._set_ended(paired[-1][1].key, False)

    def _open(self, reserve: int) -> Desk:
        """Open the desk. If a larger `reserve` leaves too little room, drop the latest block and retry."""
        names = self._session, self._scopes[0]
        try:
            return self._window.desk(*names, reserve)
        except BudgetError:
            record = self._follow()
            if not any(turn.tokens for _, turn in self._turns[-2:]):
                raise
        latest = self._turns[-1][1]
        latest.tokens = 0
        self._save(record, {latest.key: ""})
        fit_on(replace(self._window, budget=None).desk(*names), self._with_rooms())
        return self._window.desk(*names, reserve)

    def _record(self) -> TurnRecord:
        return TurnRecord(backend_of(self._memory).store, self._scopes[0], self._session)

    def _follow(self) -> TurnRecord:
        """Match the history's turns with the recorded ones, and return the record.

        An earlier turn that never ended, as when its run failed, has its exchange stored now.
        """
        record = self._record()
        self._turns = follow(record.turns, seen_in(self._chat))
        for seen, turn in self._turns[:-1]:
            if not turn.ended:
                self._add(turn, self._chat[seen.start : seen.end])
                turn.ended = True
        return record

    def _save(self, record: TurnRecord, chosen: dict[str, str]) -> bool:
        return record.save(chosen, {turn.key for _, turn in self._turns})

    def _set_ended(self, key: str, ended: bool) -> None:
        for _ in range(_TRIES):
            record = self._record()
            for turn in record.turns:
                if turn.key == key:
                    turn.ended = ended
            if record.save():
                return

    def _add(self, turn: Turn, exchange: Sequence[HistoryMessage]) -> None:
        """Store each message with its own call and id, so that `add` need not guess which are repeats."""
        times: Counter[str] = Counter()
        for each in exchange[turn.resent :] if self._options.add else ():
            if said := each.said:
                times[each.mark] += 1
                self._memory.add(
                    {"role": said.role, "name": said.speaker, "content": said.text},
                    self._scopes[0],
                    self._session,
                    id=f"{turn.key}-{mark_of(turn.key, each.mark, said.speaker, times[each.mark])}",
                )

    def _recall(self, desk: Desk, record: TurnRecord, turn: Turn) -> dict[str, str]:
        """Work out the latest turn's block, and set the room that it takes."""
        turn.tokens = 0
        said = self._chat[self._turns[-1][0].start].said
        if not said or turn.resent:
            return {}
        half = _QUERY_CHARS // 2
        query = said.text.strip()
        query = query if len(query) <= _QUERY_CHARS else f"{query[:half]}\n{query[-half:]}"
        prompt, capacity = try_on(desk, self._with_rooms())
        budget = min(_DEFAULT_TOKENS, int(capacity * _DEFAULT_SHARE))
        if self._options.budget is not None:
            budget = min(self._options.budget, int(capacity * _LARGEST_SHARE))
        shown = self._shown(record, prompt) | {said.text}
        # The new block may evict turns or blocks whose texts were left out of it as already shown. If it
        # does, it is chosen once more.
        for last in (False, True):
            items = blocks.choose(self._memory, query, self._scopes, budget, self._count, shown)
            lines = blocks.write(self._memory, {"": (items, budget)}, self._scopes, self._count)[""]
            turn.tokens = max(turn.tokens, blocks.cost(lines, self._count))
            if last or not turn.tokens:
                break
            try:
                prompt, _ = try_on(desk, self._with_rooms())
            except BudgetError:
                turn.tokens = 0
                break
            if (left := self._shown(record, prompt) | {said.text}) >= shown:
                break
            shown = left
        return {turn.key: blocks.ITEMS.dump_json(items).decode()} if turn.tokens else {}

    def _with_blocks(self, sources: Iterable[T | None]) -> list[Turn | None]:
        """For each message, the turn that it begins, or None unless it begins a turn that has a block."""
        turns = {seen.start: turn for seen, turn in self._turns if turn.tokens and self._options.recall}
        return [
            next((turns[at] for at in self._positions(source) if at in turns), None) if source else None
            for source in sources
        ]

    def _with_rooms(self) -> list[tuple[Json, T]]:
        turns = self._with_blocks(source for _, source in self._history)
        return [
            (with_room(body, turn.tokens or 0) if turn else body, source)
            for (body, source), turn in zip(self._history, turns, strict=True)
        ]

    def _blocks(self, record: TurnRecord, prompt: Sequence[Shown[T]]) -> list[str]:
        return list(map(blocks.text_of, self._written(record, prompt)))

    def _written(self, record: TurnRecord, prompt: Sequence[Shown[T]]) -> list[list[blocks.Line]]:
        """The lines of each message's block."""
        turns = self._with_blocks(each.source for each in prompt)
        rooms = {turn.key: turn.tokens or 0 for turn in turns if turn}
        stored = {
            key: (blocks.ITEMS.validate_json(items), rooms[key])
            for key, items in record.blocks(list(rooms)).items()
        }
        lines = blocks.write(self._memory, stored, self._scopes, self._count)
        return [lines.get(turn.key, []) if turn else [] for turn in turns]

    def _shown(self, record: TurnRecord, prompt: Sequence[Shown[T]]) -> set[str]:
        """The texts that a prompt has in full, and the lines of its blocks."""
        whole = (each.source for each in prompt if each.source and each.body == each.given)
        said = (self._chat[at].said for source in whole for at in self._positions(source))
        lines = [line for block in self._written(record, prompt) for line in block]
        return {each.text for each in said if each} | {t for line in lines for t in (line.text, *line.whole)}


def _contended() -> ConflictError:
    return ConflictError("Other writers kept changing this session's turns. Try again.")
