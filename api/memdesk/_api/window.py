"""Fits a framework's own messages on a desk and runs the desk's tools, for both adapters."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import time
from types import EllipsisType
from typing import Any, Generic, NamedTuple, TypeVar
from zlib import crc32

from memdesk._api.desk import Desk, session_of
from memdesk._api.memory import Memory
from memdesk_desk import chat, dialects, thinking, tools
from memdesk_desk.edit import ROOM_FIELD, Edit, capacity
from memdesk_desk.prompt import pieces_of
from memdesk_desk.tokens import checked_counter, estimate_tokens
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import check_count

T = TypeVar("T")
Json = dict[str, Any]

# The name, description and parameters of each recall tool.
TOOLS: list[Json] = tools.functions()

_MARK = "of"
# This field has the number of tokens to count for a message's block of memories. Only the number goes on the
# desk, which must not store the block's text.
_ROOM = ROOM_FIELD
_ROOM_AS_COUNTED = re.compile(rf'"{_ROOM}": (\d+), "{_MARK}": "[\d.]+"\}}\s*\Z')
_MAX_TOKENS = 1_000_000_000


class Shown(NamedTuple, Generic[T]):
    """One message of a fitted prompt, for an adapter to turn back into its framework's form.

    `body` is what to send, and `given` is what the adapter passed in. They differ if the desk changed the
    message. `source` is the framework's object. A message that the desk itself wrote has no `given` or
    `source`. `block` has the memories to put before the user's words. A `stale` message has thinking that is
    no longer valid, which the adapter must leave out.
    """

    body: Json
    given: Json | None
    source: T | None
    block: str = ""
    stale: bool = False


@dataclass(frozen=True)
class Window:
    """The settings with which an adapter opens its desks, and the calls that it makes on them.

    `reserve` is the room for the reply, to which that for tool schemas is added. With `blocks`, the desk also
    counts the tokens that `with_room` adds to a message.
    """

    memory: Memory
    budget: int | None
    reserve: int
    counter: Callable[[str], int] | None
    blocks: bool = False
    auto_epochs: bool | None = None
    archive_after: int | EllipsisType | None = ...

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_count("budget", self.budget, 1, _MAX_TOKENS)
        check_count("reserve", self.reserve, 0, _MAX_TOKENS)
        if self.counter is not None and not callable(self.counter):
            raise InvalidInputError("counter: must be a function from a string to a whole number of tokens")

    def desk(self, session: str, scope: str, reserve: int | None = None) -> Desk:
        counter = _counting_rooms(self.counter) if self.blocks else self.counter
        return self.memory.desk(
            session,
            self.budget,
            scope,
            counter,
            reserve=reserve,
            auto_epochs=self.auto_epochs,
            archive_after=self.archive_after,
        )

    def reserve_for(self, schemas: Iterable[object]) -> int:
        count = self.counter or estimate_tokens
        return self.reserve + sum(count(as_text(schema)) for schema in schemas)

    def fit(
        self, session: str, scope: str, history: Iterable[tuple[Json, T]], schemas: Iterable[object]
    ) -> list[Shown[T]]:
        """Return the messages to send. `history` pairs each message in the desk's form with its source."""
        schemas = list(schemas)
        return fit_on(self.desk(session, scope, self.reserve_for(schemas)), history, schemas)

    def run_tool(self, session: str, scope: str, name: str, arguments: Json | str) -> str:
        call = {"id": name, "function": {"name": name, "arguments": arguments}}
        return str(self.desk(session, scope).run_tool(call)["content"])


def fit_on(
    desk: Desk,
    history: Iterable[tuple[Json, T]],
    schemas: Sequence[object] = (),
    blocks: Callable[[Sequence[Shown[T]]], Sequence[str]] = lambda prompt: [""] * len(prompt),
) -> list[Shown[T]]:
    """Fit the history on the desk, and return the messages to send.

    `blocks` returns the block of memories for each message. Claude's thinking is valid only after the prompt
    that produced it, so the check of it covers the blocks and the tool `schemas` too.
    """
    marked = dict(_marked(history))
    fitted: list[Shown[T]] = []

    def fit(edit: Edit) -> None:
        before, edit.head.tools = replace(edit.head), thinking.tools_digest(schemas)
        pieces, prompt = _through(desk, edit, marked)
        written = blocks(prompt)
        whole = [each._replace(text=block + each.text) for each, block in zip(pieces, written, strict=True)]
        invalid, digest = thinking.check(whole, edit.head.tools)
        chat.note_sent(edit, before, digest)
        fitted[:] = [each._replace(block=written[at], stale=at in invalid) for at, each in enumerate(prompt)]

    session_of(desk).change(fit, ("fit", object()))
    return fitted


def try_on(desk: Desk, history: Iterable[tuple[Json, T]]) -> tuple[list[Shown[T]], int]:
    """The messages that `fit_on` would give, and the small desk's capacity then. It changes nothing."""
    edit = Edit(session_of(desk).current(), session_of(desk).count, time())
    return _through(desk, edit, dict(_marked(history)))[1], capacity(edit.state)


def with_room(body: Json, tokens: int) -> Json:
    """A copy of the message that the desk counts as `tokens` longer, to leave room for a block."""
    return body | {_ROOM: tokens}


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _counting_rooms(counter: Callable[[str], int] | None) -> Callable[[str], int]:
    count = estimate_tokens if counter is None else checked_counter(counter)

    def with_rooms(text: str) -> int:
        room = _ROOM_AS_COUNTED.search(text[-80:])
        return count(text) + (int(room[1]) if room else 0)

    return with_rooms


def _through(
    desk: Desk, edit: Edit, marked: dict[str, tuple[Json, T]]
) -> tuple[list[thinking.Piece], list[Shown[T]]]:
    history = dialects.read(body | {_MARK: mark} for mark, (body, _) in marked.items())
    chat.fit(edit, history, session_of(desk).catalogue)
    pieces = pieces_of(edit.state)
    return pieces, [Shown(each.body, *marked.get(each.body.pop(_MARK, ""), (None, None))) for each in pieces]


def _marked(history: Iterable[tuple[Json, T]]) -> Iterator[tuple[str, tuple[Json, T]]]:
    """Give each message a mark, by which its source can be found again from the desk's prompt.

    The mark comes from the content. A position would change whenever the start of the history is trimmed, and
    the desk would then archive the whole chat again.
    """
    seen: Counter[int] = Counter()
    for body, source in history:
        code = crc32(as_text(body).encode(errors="replace")) % 100_000
        seen[code] += 1
        yield f"{code}.{seen[code]}", (body, source)
