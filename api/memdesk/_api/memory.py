"""The public, synchronous API."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from os import PathLike
from time import monotonic
from types import EllipsisType
from typing import IO, TYPE_CHECKING, Any, Literal

from memdesk._api.base import DEFAULT_SCOPE
from memdesk._api.browsing import Browsing
from memdesk._api.importing.options import DateOrder, Format, Options
from memdesk._api.importing.summary import Imported
from memdesk_desk.tokens import checked_counter, estimate_tokens
from memdesk_gate import conversations, forgetting, updating
from memdesk_gate.intake import prepare
from memdesk_gate.utterances import utterances
from memdesk_recall.filters import Filter
from memdesk_recall.request import Request
from memdesk_store import edits
from memdesk_store.errors import InvalidInputError, MemdeskError
from memdesk_store.limits import (
    MAX_ID_CHARS,
    MAX_MESSAGES,
    MAX_TOKENS,
    check_count,
    check_flag,
    check_id,
    check_query,
    check_scope,
    check_scopes,
    check_session,
    check_string,
    check_time,
)
from memdesk_store.models import (
    Added,
    Context,
    Forgotten,
    Hit,
    Kind,
    Receipt,
    Row,
    to_micros,
)
from memdesk_store.records import DEFAULT_IMPORTANCE, Record

# The desk and the tools are imported by the methods that use them, as many programs need neither.
if TYPE_CHECKING:
    from memdesk._api.desk import Desk

__all__ = ["DEFAULT_SCOPE", "Memory"]


class Memory(Browsing):
    """An agent's memory. One instance serves any number of threads and scopes, and survives a fork.

    With no `url` it uses `MEMDESK_URL`, or else starts or joins the embedded store in `MEMDESK_HOME`.
    `embedder`, `judge` and `extractor` are models of your own, in place of those that the settings choose.
    """

    def add(
        self,
        messages: object,
        scope: str = DEFAULT_SCOPE,
        session: str | None = None,
        at: datetime | str | None = None,
        id: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> Added:
        """Keep what user and assistant said, word for word. It calls no model, and spools in an outage.

        `messages` are those of OpenAI, Anthropic or LangChain, as dicts or objects, or one string. Of a
        `session`'s history that is sent again, only the new turns are added. `at` is when they were said,
        and an `id` makes a retry harmless. Workers then draw facts from them, if there is an extractor.
        """
        started = monotonic()
        like = Record(text="-", id=id, tags=tags, metadata=metadata, dedupe=False)
        if id is not None:
            check_string("id", id, MAX_ID_CHARS - len(f":{MAX_MESSAGES}"))
        writes = conversations.prepare(
            utterances(messages),
            like,
            check_scope(scope),
            None if session is None else check_session(session),
            None if at is None else check_time("at", at),
            "never" if isinstance(messages, str) else "any" if id is None else "longer",
        )
        return self._intake.submit_conversation(writes, started) if writes else Added(message_ids=[], new=0)

    def context(
        self,
        query: str,
        scope: str | Sequence[str] = DEFAULT_SCOPE,
        budget: int = 2_000,
        counter: Callable[[str], int] | None = None,
        as_of: datetime | str | None = None,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        *,
        kind: Kind | None = None,
        session: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        shown: Iterable[str] = (),
    ) -> Context:
        """What is remembered that bears on the query, as a block for a prompt: dated, and marked as data.

        It has at most `budget` tokens by `counter`, and is empty if nothing is relevant. `shown` are texts
        that the prompt has already, and that are left out. The other arguments are those of `search`.
        """
        from memdesk_recall.context import context  # It loads NumPy, which a producer never needs.

        check_count("budget", budget, 1, MAX_TOKENS)
        count = estimate_tokens if counter is None else checked_counter(counter)
        known = [shown] if isinstance(shown, str) or not isinstance(shown, Iterable) else list(shown)
        if not all(isinstance(text, str) for text in known):
            raise InvalidInputError("shown: must be a list of strings")
        request = self._request(query, scope, Filter.of(tags, where, since, until, kind, session), as_of)
        return context(
            self._store, self._vectors, replace(request, for_prompt=True), budget, count, set(known)
        )

    def ingest(
        self,
        text: str,
        scope: str = DEFAULT_SCOPE,
        tags: Iterable[str] = (),
        importance: float = DEFAULT_IMPORTANCE,
        metadata: Mapping[str, Any] | None = None,
        id: str | None = None,
        dedupe: bool = True,
        replaces: str | None = None,
        ttl: float | timedelta | None = None,
        created_at: datetime | str | None = None,
        valid_from: datetime | str | None = None,
    ) -> Receipt:
        """Store a memory, unless the gate finds it stored already. An outage spools it and does not raise.

        Pass an `id` to make a retry harmless, `dedupe=False` for an event that really repeats,
        `replaces` to supersede a row, and a `ttl` in seconds to have this one write forgotten.
        `created_at` is when it was said, and `valid_from` when it began to hold.
        """
        started = monotonic()
        record = Record(
            text=text,
            tags=tags,
            importance=importance,
            metadata=metadata,
            id=id,
            dedupe=dedupe,
            replaces=replaces,
            ttl=ttl,
            created_at=created_at,
            valid_from=valid_from,
        )
        outcome = self._intake.submit(prepare(record, check_scope(scope)), started)
        if isinstance(outcome, MemdeskError):
            raise outcome
        return outcome

    def search(
        self,
        query: str,
        scope: str | Sequence[str] = DEFAULT_SCOPE,
        limit: int = 10,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        *,
        offset: int = 0,
        since: datetime | None = None,
        until: datetime | None = None,
        history: bool = False,
        as_of: datetime | str | None = None,
        kind: Kind | None = None,
        session: str | None = None,
    ) -> list[Hit]:
        """The active rows that best match, best first. Several scopes are ranked as one collection.

        A hit has all the `tags`, has metadata that satisfies `where`, and was written at or after `since`
        and before `until`. A survivor answers for the rows merged into it. `as_of` gives the rows that held
        at that time, and `history` adds superseded ones.
        """
        from memdesk_recall.search import search  # It loads NumPy, which a producer never needs.

        page = check_count("offset", offset, 0, 1_000_000), check_count("limit", limit, 1, 1_000_000)
        check_flag("history", history)
        request = self._request(query, scope, Filter.of(tags, where, since, until, kind, session), as_of)
        return search(self._store, self._vectors, replace(request, history=history), *page)

    def update(
        self,
        id: str,
        scope: str = DEFAULT_SCOPE,
        text: str | EllipsisType = ...,
        tags: Iterable[str] | EllipsisType | None = ...,
        importance: float | EllipsisType = ...,
        metadata: Mapping[str, Any] | EllipsisType | None = ...,
        ttl: float | timedelta | EllipsisType | None = ...,
        *,
        add_tags: Iterable[str] = (),
        remove_tags: Iterable[str] = (),
        expected: Mapping[str, Any] | None = None,
    ) -> Row:
        """Change a memory, and return it. What is left out is kept, and None clears tags, metadata or a TTL.

        A new `text` is a replacement, which has a new id, inherits the rest and can be reverted. The id of
        an earlier version leads to the current one. `add_tags` and `remove_tags` leave the other tags alone.
        `expected` has any of the row's `id`, `status`, `tags` and `importance` as you read them, and if one
        has changed since, this raises ConflictError.
        """
        given = {"text": text, "tags": tags, "importance": importance, "metadata": metadata, "ttl": ttl}
        changes = {name: value for name, value in given.items() if value is not ...}
        self._open(scope)
        retagging = updating.Retagging.of(add_tags, remove_tags)
        changed = updating.update(
            self._store, self._intake, scope, check_id(id), changes, retagging, expected
        )
        self._waker.wake(scope)
        return self._row(changed, scope)

    def forget(
        self, id: str, scope: str = DEFAULT_SCOPE, *, everywhere: bool = False, dry_run: bool = False
    ) -> Forgotten:
        """Erase a row, the rows that say the same, and all merged beneath them. It cannot be undone.

        That includes a shorter memory that it absorbed. To keep one, `revert` it first, or use `discard`.
        A message takes along the facts that rest on it alone.
        The result's `kept` names the rows that still tell the fact, and `everywhere` erases those too.
        With `dry_run` it gives the same result and erases nothing.
        """
        check_id(id), check_flag("everywhere", everywhere)
        if check_flag("dry_run", dry_run):
            self._open(scope)
            return forgetting.preview(self._store, scope, id, everywhere)
        return forgetting.forget(self._store, self._intake, check_scope(scope), id, everywhere)

    def desk(
        self,
        session: str,
        budget: int | None = None,
        scope: str = DEFAULT_SCOPE,
        counter: Callable[[str], int] | None = None,
        *,
        reserve: int | None = None,
        create: bool = True,
        auto_epochs: bool | None = None,
        archive_after: int | EllipsisType | None = ...,
    ) -> "Desk":
        """Open or resume a session's context window.

        `budget` is in tokens, 32,000 for a new desk, and `reserve` is the part of it to leave for tool
        schemas and the reply. Left out, each keeps its stored value. `counter` counts a text's tokens.

        `auto_epochs=False` stops the desk from summarising what it evicts. `archive_after` archives a tool
        result that is so many turns old, in a chat too, and None undoes that. The desk stores both.
        """
        from memdesk import Desk

        return Desk(
            self,
            session,
            scope,
            budget=budget,
            reserve=reserve,
            counter=counter,
            create=create,
            auto_epochs=auto_epochs,
            archive_after=archive_after,
        )

    def tools(self, style: Literal["openai", "anthropic", "responses"] = "openai") -> list[dict[str, Any]]:
        """The schemas of `memory_remember` and `memory_search`, for a model to call."""
        from memdesk._api import memory_tools

        return memory_tools.schemas(style)

    def handles(self, call: object) -> bool:
        """Whether this is a call to one of `tools()`. Any other call, block or item gives False."""
        from memdesk._api import memory_tools

        return memory_tools.is_own(call)

    def run_tool(self, call: object, scope: str | Sequence[str] = DEFAULT_SCOPE) -> dict[str, Any]:
        """Answer a call to one of `tools()` in the call's own shape, with a message or item to append.

        Of several scopes, all are searched and the first is written. A mistake in the model's arguments is
        explained in the answer, so that it can try again.
        """
        from memdesk._api import memory_tools

        return memory_tools.answer(self, call, scope)

    def ingest_many(
        self, texts_or_records: Iterable[str | Mapping[str, Any] | Record], scope: str = DEFAULT_SCOPE
    ) -> list[Receipt]:
        """Store strings, dicts of `ingest`'s arguments or `Record`s, with the outcome of one call each.

        All are checked first, so a malformed item changes nothing. An item that the store refuses,
        such as a conflicting id, raises with the items before it stored.
        """
        receipts: list[Receipt] = []
        for outcome in self._outcomes(texts_or_records, scope):
            if isinstance(outcome, MemdeskError):
                raise type(outcome)(f"Item {len(receipts)}: {outcome} The items before it are stored.")
            receipts.append(outcome)
        return receipts

    def try_ingest_many(
        self, texts_or_records: Iterable[str | Mapping[str, Any] | Record], scope: str = DEFAULT_SCOPE
    ) -> list[Receipt | MemdeskError]:
        """Like `ingest_many`, but an item that the store refuses yields its error, and the rest go on."""
        return list(self._outcomes(texts_or_records, scope))

    def import_file(
        self,
        file: str | PathLike[str] | IO[bytes],
        scope: str | None = None,
        *,
        dry_run: bool = False,
        format: Format | None = None,
        encoding: str = "utf-8",
        scope_prefix: str = "",
        column: str | None = None,
        owner_column: str | None = None,
        ignore_owners: bool = False,
        date_order: DateOrder | None = None,
        include_inactive: bool = False,
    ) -> Imported:
        """Do what `memdesk import` does with a file, a folder or a zip. Doing it again adds nothing.

        Without a `scope`, each owner that the file names has one. A bad record is counted in `failed`, and
        the rest go on. A file that could be misread raises InvalidInputError, with nothing stored.
        """
        from memdesk._api.importing.running import run  # The readers take a while to load.

        owners, zone = (owner_column, ignore_owners, scope, scope_prefix), self.settings.timezone
        options = Options(format, column, *owners, date_order, zone, include_inactive)
        return run(self, file, options, encoding, check_flag("dry_run", dry_run))

    def revert(
        self,
        id: str,
        scope: str = DEFAULT_SCOPE,
        *,
        merged_into: str | None = None,
        superseded_by: str | None = None,
    ) -> Row:
        """Undo this row's merge, or a replacement by either of its rows. Returns the row brought back.

        The two texts are never merged again. Given the row's `merged_into` or `superseded_by` as you read
        it, this undoes that very link, or raises ConflictError.
        """
        if merged_into is not None and superseded_by is not None:
            raise InvalidInputError("Give merged_into or superseded_by, not both.")
        for name, other in (("merged_into", merged_into), ("superseded_by", superseded_by)):
            if other is not None:
                check_id(other, name)
        back = edits.revert(self._store, self._open(scope), check_id(id), merged_into, superseded_by)
        return self.get(back, scope)

    def forget_where(
        self,
        scope: str = DEFAULT_SCOPE,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        *,
        session: str | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """Erase each write whose own tags, metadata and session match. It cannot be undone.

        An equal write that does not match stays, and is named in `kept`.
        """
        if not (wanted := Filter.of(tags, where, session=session)):
            raise InvalidInputError(
                "Give tags, where or a session. To erase a whole scope, use forget_scope."
            )
        check_scope(scope), check_flag("dry_run", dry_run)
        return forgetting.forget_where(self._store, self._intake, scope, wanted, dry_run)

    def discard(self, id: str, scope: str = DEFAULT_SCOPE) -> None:
        """Erase this one write, as the end of a TTL does. Its copies, and rows that it absorbed, stay."""
        forgetting.discard(self._store, self._intake, check_scope(scope), check_id(id))

    def forget_scope(self, scope: str) -> int:
        """Erase all that a scope holds, and return the number of rows. It cannot be undone."""
        return forgetting.forget_scope(self._store, self._intake, check_scope(scope))

    def _request(self, query: str, scope: object, wanted: Filter, as_of: object) -> Request:
        time = None if as_of is None else to_micros(check_time("as_of", as_of))
        request = Request(check_query(query), check_scopes(scope), wanted, self.settings.timezone, time)
        for name in request.scopes:
            self._open(name)
        return request

    def _outcomes(self, items: Iterable[object], scope: str) -> Iterator[Receipt | MemdeskError]:
        check_scope(scope)
        if isinstance(items, str | bytes | Mapping | Record) or not isinstance(items, Iterable):
            raise InvalidInputError(f"texts_or_records: must be a list, not {type(items).__name__}")
        writes = []
        for position, item in enumerate(items):
            try:
                writes.append(prepare(Record.of(item), scope))
            except InvalidInputError as error:
                raise InvalidInputError(f"Item {position}: {error}") from None
        return self._intake.submit_all(writes)
