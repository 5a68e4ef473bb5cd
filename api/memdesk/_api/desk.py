"""The public desk: one session's context window."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from types import EllipsisType
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ValidationError

from memdesk._api.base import HasBackend, backend_of
from memdesk_desk import (
    archive,
    chat,
    compress,
    dialects,
    layout,
    message,
    notes,
    prompt,
    summarisers,
    thinking,
    tools,
)
from memdesk_desk.cutting import MAX_LABEL_CHARS, default_label, well_formed
from memdesk_desk.dialects import anthropic, responses
from memdesk_desk.edit import Edit
from memdesk_desk.handed import Handed
from memdesk_desk.message import Json, ToolCall
from memdesk_desk.models import (
    BigDesk,
    DeskHit,
    DeskItem,
    DeskStats,
    Draft,
    Recalled,
    Rendered,
    item_of,
    stats_of,
)
from memdesk_desk.quoting import escaped
from memdesk_desk.session import Session
from memdesk_desk.state import KINDS, Big, CatalogueEntry, Kind
from memdesk_store.desks import DeskStore
from memdesk_store.errors import InvalidInputError, NotFoundError, explain
from memdesk_store.limits import (
    MAX_DESK_ITEM_BYTES,
    MAX_SCOPE_CHARS,
    MAX_TOKENS,
    check_count,
    check_flag,
    check_id,
    check_scope,
    check_string,
    check_text,
)
from memdesk_store.models import Hit

_MAX_QUERY_BYTES = 10_000
_PRELOAD_CANDIDATES = 10
# A candidate that scores below this share of its source's best matches only a common word of the intent.
_PRELOAD_RELEVANCE = 0.5


class SearchableMemory(HasBackend, Protocol):
    """What a desk needs of the `Memory` that opened it."""

    def search(self, query: str, scope: str, limit: int) -> list[Hit]: ...


class Desk:
    """One session's context window, kept within a budget of tokens. Open one with `Memory.desk`.

    For a chat, `append` each message and send what `messages` returns. When the window fills, older items
    move to an archive, from which `find` and `recall` bring them back. The big desk is the part that is never
    evicted: the identity, the index and the summaries. The small desk holds everything else.

    Any number of threads and processes may share a session.
    A call that fails changes nothing. In an outage a write raises; making the same call again is safe.
    """

    def __init__(
        self,
        memory: SearchableMemory,
        session: str,
        scope: str,
        *,
        budget: int | None,
        reserve: int | None,
        counter: Callable[[str], int] | None,
        create: bool,
        auto_epochs: bool | None = None,
        archive_after: int | EllipsisType | None = ...,
    ) -> None:
        self.session, self.scope = check_string("session", session, MAX_SCOPE_CHARS), check_scope(scope)
        if budget is not None:
            check_count("budget", budget, 1, MAX_TOKENS)
        if reserve is not None:
            check_count("reserve", reserve, 0, MAX_TOKENS)
        if auto_epochs is not None:
            check_flag("auto_epochs", auto_epochs)
        if archive_after is not None and archive_after is not ...:
            check_count("archive_after", archive_after, 0, MAX_TOKENS)
        self._memory, self._handed = memory, Handed()
        backend = backend_of(memory)
        backend.open(scope)
        stored = DeskStore(backend.store, scope, session)
        ask = partial(backend.waker.summarise, stored.scope_keys.digest, stored.digest)
        self._session = Session(stored, counter, ask if memory.settings.summariser else None)
        self._session.open(budget, reserve, create, auto_epochs, archive_after)

    def pin(self, name: Literal["identity", "index"], text: str) -> None:
        """Set the big desk's identity or index. An empty text clears it. The old text is archived."""
        if name not in ("identity", "index"):
            raise InvalidInputError("name: must be identity or index")
        change: dict[str, Any] = {name: _text("text", text, blank=True)}
        self._session.change(
            lambda edit: notes.set_big(edit, replace(edit.state.big, **change)), ("pin", change)
        )

    def roll_epoch(self, summary: str, directory: str, *, id: str | None = None) -> None:
        """Begin an epoch. The last summary, and any directory before the latest three, are archived."""
        _text("summary", summary), _text("directory", directory, blank=True)
        self._session.change(
            lambda edit: notes.roll_epoch(
                edit, summary, directory, compress.coverage(edit.state, summary, directory)
            ),
            ("roll", summary, directory),
            _id(id),
        )

    def compress(self, summariser: Callable[[str, int], str] | None = None) -> Draft:
        """Draft a summary of what was evicted in this epoch, for you to pass to `roll_epoch`.

        `summariser` takes a text and a number of tokens, and returns a summary of that size.
        """
        if summariser is None:
            summariser = summarisers.chosen(self._memory.settings)
        elif not callable(summariser):
            raise InvalidInputError("summariser: must be a function from a text and a size to a summary")
        return Draft(**asdict(compress.compress(self._session, summariser)))

    def compress_later(self) -> None:
        """Have a worker do `compress`. Its result is then in `draft`."""
        stored = self._session.stored
        backend_of(self._memory).waker.send("memdesk.compress", stored.scope_keys.digest, stored.digest)

    def draft(self) -> Draft | None:
        """The latest draft of the next epoch, if this epoch has one."""
        drafts = self._session.current().big.drafts
        return Draft(**asdict(drafts[-1])) if drafts else None

    def big_desk(self) -> BigDesk:
        """The part of the desk that is never evicted, as it is now."""
        return BigDesk(**asdict(self._session.current().big))

    def restore_big_desk(self, big: BigDesk) -> None:
        """Replace the big desk, as from files. Any text that this displaces goes to the archive."""
        if not isinstance(big, BigDesk) or not len(big.directories) <= min(notes.EPOCHS_SHOWN, big.epoch):
            raise InvalidInputError(
                "big: must be a BigDesk with one directory at most for each of its latest 3 epochs"
            )
        for text in (big.identity, big.index, big.summary, *big.directories):
            _text("big", text, blank=True)
        new = Big(big.identity, big.index, big.summary, tuple(big.directories), big.epoch)
        self._session.change(lambda edit: notes.set_big(edit, new), ("restore", new))

    def put(
        self,
        text: str,
        kind: Kind = "source",
        label: str | None = None,
        importance: float = 0.5,
        task: str | None = None,
        agent: str | None = None,
        awaited: bool = False,
        *,
        id: str | None = None,
    ) -> DeskItem:
        """Put something on the small desk. An `awaited` item stays until `release`.

        With an `id`, the call acts once however often, and by whichever process, it is made.
        """
        text = _text("text", _mended(text), blank=True)
        if kind not in KINDS:
            raise InvalidInputError(f"kind: must be one of {', '.join(KINDS)}, not {kind!r}")
        if (
            isinstance(importance, bool)
            or not isinstance(importance, int | float)
            or not 0 <= importance <= 1
        ):
            raise InvalidInputError("importance: must be a number from 0 to 1")
        if not isinstance(awaited, bool):
            raise InvalidInputError("awaited: must be True or False")
        name = (
            default_label(text)
            if label is None
            else _text("label", _mended(label), blank=True)[:MAX_LABEL_CHARS]
        )
        fields = {
            "importance": float(importance),
            "task": _name("task", task),
            "agent": _name("agent", agent),
        }

        def put(edit: Edit) -> str:
            owner = {"agent": edit.head.agent} if kind == "agent_context" and agent is None else {}
            entry = edit.enter(text, kind, name, **fields | owner)
            notes.put(edit, entry, text, awaited)
            return entry.ref

        with self._session.one_call():
            ref = self._session.change(put, ("put", text, kind, name, fields, awaited), _id(id))
            return self._items([ref])[0]

    def release(self, ref: str) -> None:
        """Say that an awaited item is finished with, so that it may be evicted."""
        self._session.item(check_id(ref, "ref"))

        def release(edit: Edit) -> None:
            if slot := edit.slots.get(ref):
                edit.update(slot, awaited=False)
                edit.settle()

        self._session.change(release, ("release", ref))

    def focus(self, task: str | EllipsisType | None = ..., agent: str | EllipsisType | None = ...) -> None:
        """Name the current task, the active agent, or both. None clears one, and `focus()` clears both."""
        if task is ... and agent is ...:
            task = agent = None
        given = {
            name: _name(name, value) for name, value in (("task", task), ("agent", agent)) if value is not ...
        }

        def focus(edit: Edit) -> None:
            notes.focus(edit, given.get("task", edit.head.task), given.get("agent", edit.head.agent))

        self._session.change(focus, ("focus", given))

    def next_turn(self, *, id: str | None = None) -> None:
        """Begin the next turn, which ages the items on the desk. In a chat, each assistant message does."""

        def advance(edit: Edit) -> None:
            edit.head.turn += 1
            edit.settle()

        self._session.change(advance, ("turn",), _id(id))

    def render(self) -> Rendered:
        """The whole desk as one text for a prompt, with its size in tokens."""
        text = layout.render(state := self._session.current())
        return Rendered(text=text, tokens=self._session.tokens(state, text))

    def recall(self, ref: str, page: int = 1) -> Recalled:
        """Bring an item, or one page of a long one, back to the desk, where it stays for this turn."""
        check_id(ref, "ref"), check_count("page", page, 1, MAX_TOKENS)
        text, pages = self._page(notes.recall, ref, page)
        return Recalled(ref=ref, text=text, page=page, pages=pages)

    def read(self, ref: str) -> str:
        """An item's whole text, leaving the desk as it is."""
        self._session.current()
        return self._session.item(check_id(ref, "ref"))[1]

    def read_message(self, ref: str) -> Json:
        """A chat message exactly as it was given, with its images and every other field."""
        if not self._session.item(check_id(ref, "ref"))[0].digest:
            raise NotFoundError(f"The item {ref} is not a chat message.")
        return responses.as_given(json.loads(self._session.stored.get("originals", [ref])[ref]))

    def find(self, query: str, limit: int = 5) -> list[DeskHit]:
        """The evicted items that match best."""
        matches = archive.find(self._session, _query("query", query), check_count("limit", limit, 1, 1000))
        return [
            DeskHit(
                ref=entry.ref,
                label=entry.label,
                kind=entry.kind,
                score=score,
                snippet=archive.snippet(text, query),
            )
            for entry, text, score in matches
        ]

    def preload(self, intent: str) -> list[DeskItem]:
        """Load what the intent probably needs, from the archive and the scope's memories."""
        intent, zone = _query("intent", intent), self._memory.settings.timezone

        def preload(edit: Edit) -> list[str]:
            archived = archive.find(self._session, intent, _PRELOAD_CANDIDATES)
            memories = self._memory.search(intent, self.scope, _PRELOAD_CANDIDATES)
            # An archived copy of a memory may be out of date, so memories come only from the scope.
            sources: list[list[tuple[CatalogueEntry | notes.Remembered, str, float]]] = [
                [(entry, text, score) for entry, text, score in archived if not entry.memory],
                [
                    (
                        notes.Remembered(hit.id, hit.last_seen_at.astimezone(zone).date().isoformat()),
                        hit.text,
                        hit.score,
                    )
                    for hit in memories
                    if not hit.outdated_by
                ],
            ]
            ranked = [
                (rank, source, text)
                for found in sources
                for rank, (source, text, score) in enumerate(found)
                if not rank or score >= _PRELOAD_RELEVANCE * found[0][2]
            ]
            return notes.preload(
                edit, [(source, text) for _, source, text in sorted(ranked, key=lambda r: r[0])]
            )

        with self._session.one_call():
            return self._items(self._session.change(preload, ("preload", intent)))

    def stats(self) -> DeskStats:
        """The desk's sizes in tokens, and how many items it has evicted and loaded."""
        return stats_of(self._session.current())

    def items(self) -> list[DeskItem]:
        """Everything on the desk and in its archive, oldest first."""
        state = self._session.current()
        return [
            item_of(entry, state) for entry in self._session.catalogue() if entry.number <= state.head.items
        ]

    def delete(self) -> None:
        """Erase the desk and its archive. It cannot be undone."""
        self._session.stored.delete()

    def append(self, *messages: Mapping[str, Any] | BaseModel, id: str | None = None) -> None:
        """Add chat messages or Responses items, as dicts or as an SDK's objects."""
        parsed = _parsed(messages)
        self._session.change(
            lambda edit: chat.append(edit, parsed, self._sent(edit, parsed)),
            ("append", [m.digest for m in parsed]),
            _id(id),
        )

    def messages(self) -> list[Json]:
        """What to send to the model: within the budget, valid, and in the dialect of what was appended."""
        state = self._session.current()
        self._handed.note(state, state.head.tools)
        return prompt.prompt_of(state)

    def waiting_calls(self) -> list[Json]:
        """The model's latest tool calls that have no result yet, as dicts in the provider's shape.

        After a restart, answer these before you send `messages()`, which leaves out an unfinished round.
        """
        with self._session.one_call():
            state = self._session.current()
            slot = state.slots.get(state.head.last_assistant or "")
            if not slot or slot.abandoned or not slot.unanswered:
                return []
            original = self._session.stored.get("originals", [slot.entry.ref])[slot.entry.ref]
        return dialects.calls_in(json.loads(original), slot.unanswered)

    def fit(self, messages: Iterable[Mapping[str, Any] | BaseModel]) -> list[Json]:
        """What to send, given the whole history, which may have been edited or rewound meanwhile."""
        parsed = _parsed(messages)
        fitted: list[Json] = []

        # The result is taken inside this edit, since another caller may fit another history right after it.
        def fit(edit: Edit) -> None:
            before = replace(edit.head)
            chat.fit(edit, parsed, self._session.catalogue, self._sent(edit, parsed))
            fitted[:] = prompt.prompt_of(edit.state)
            chat.note_sent(edit, before, prompt.digest_of(edit.state, edit.head.tools))
            chat.note_echo(edit, fitted)

        self._session.change(fit, ("fit", object()))
        self._handed = Handed()
        return fitted or self.messages()

    def anthropic_request(
        self, tools: Sequence[Mapping[str, Any]] | None = None, *, older_model: bool = False
    ) -> Json:
        """`system` and `messages`, as Anthropic's `messages.create` takes them, and `tools` if given.

        Claude's earlier thinking is valid only with the tools that it saw, so pass them here if they ever
        change. Set `older_model` for a model that does not check thinking against its prompt, and that
        accepts no system message in the middle of a chat.
        """
        check_flag("older_model", older_model)
        if tools is not None and not isinstance(tools, list | tuple):
            raise InvalidInputError(f"tools: must be a list, not {type(tools).__name__}")
        state = self._session.current()
        digest = state.head.tools if tools is None else thinking.tools_digest(tools)
        self._handed.note(state, digest)
        request = anthropic.request(prompt.bodies_of(state, digest, older_model), hoist=older_model)
        return request if tools is None else request | {"tools": list(tools)}

    def tools(self, style: Literal["openai", "anthropic", "responses"] = "openai") -> list[Json]:
        """The schemas of `desk_find` and `desk_recall`."""
        return dialects.schemas(tools.functions(), style)

    def handles(self, call: object) -> bool:
        """Whether this is a call to one of `tools()`. Any other call, block or item gives False."""
        return dialects.read_call(call)[1].name in tools.NAMES

    def run_tool(self, call: Mapping[str, Any] | BaseModel) -> Json:
        """Answer a call to one of `tools()` in the call's own shape, with a message or item to append.

        A mistake in the model's arguments is explained in the answer, so that it can try again.
        """
        dialect, id, asked = dialects.own_call(call, tools.NAMES)
        _text("id", id, blank=True)
        try:
            content = self._run_find(asked) if asked.name == archive.FIND_TOOL else self._run_recall(asked)
        except ValidationError as error:
            content = f"Error: {explain(error)}"
        except (InvalidInputError, NotFoundError) as error:
            content = f"Error: {error}"
        return dialect.answer(id, content)

    def _sent(self, edit: Edit, messages: Sequence[message.Message]) -> str | None:
        """If any message has thinking, the digest of the last prompt given out, which produced it."""
        if not any(thinking.is_in(each.body) for each in messages):
            return None
        sent, edit.head.tools = self._handed.sent(edit.head)
        return sent

    def _run_find(self, call: ToolCall) -> str:
        hits = self.find(tools.FindArguments.model_validate_json(call.arguments_json).query)
        lines = "\n".join(f"[{hit.ref} {hit.label}] {hit.snippet}" for hit in hits)
        return escaped(lines) or "Nothing archived matches."

    def _run_recall(self, call: ToolCall) -> str:
        asked = tools.RecallArguments.model_validate_json(call.arguments_json)
        ref = check_id(asked.ref.strip("[] ").partition(" ")[0], "ref")
        text, pages = self._page(notes.load, ref, asked.page)
        return text if pages == 1 else f"(page {asked.page} of {pages})\n{text}"

    def _page(
        self, take: Callable[[Edit, CatalogueEntry, str, int], Sequence[int]], ref: str, page: int
    ) -> tuple[str, int]:
        """One page of an item, and the number of its pages."""
        read: list[str] = []

        def apply(edit: Edit) -> Sequence[int]:
            entry, text = self._session.item(ref)
            read[:] = [text]
            return take(edit, entry, text, page)

        with self._session.one_call():
            cuts = self._session.change(apply, (take.__name__, ref, page))
            # A retried call gets the first call's result without running `apply`, so `read` is empty.
            return notes.page_text(read[0] if read else self._session.item(ref)[1], cuts, page), len(cuts)

    def _items(self, refs: Sequence[str]) -> list[DeskItem]:
        state = self._session.current()
        return [item_of(entry, state) for entry in self._session.entries(refs).values()]


def session_of(desk: Desk) -> Session:
    """The desk's state in the store, for the parts of `memdesk._api` that work beneath its public calls."""
    return desk._session  # noqa: SLF001


def _text(name: str, text: object, blank: bool = False) -> str:
    return check_text(name, text, MAX_DESK_ITEM_BYTES, blank=blank)


def _mended(value: object) -> object:
    return well_formed(value) if isinstance(value, str) else value


def _query(name: str, text: object) -> str:
    return check_text(name, _mended(text), _MAX_QUERY_BYTES)


def _name(name: str, value: object) -> str | None:
    return None if value is None else check_string(name, _mended(value), MAX_SCOPE_CHARS)


def _id(id: object) -> str | None:
    return None if id is None else check_id(id)


def _parsed(messages: object) -> list[message.Message]:
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise InvalidInputError(f"messages: must be a list, not {type(messages).__name__}")
    return dialects.read(messages)
