"""`Memory`, with the calls that agents and other programs make."""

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
from memdesk._api.operating import Operating
from memdesk_desk.tokens import checked_counter, estimate_tokens
from memdesk_gate import conversations, forgetting, updating
from memdesk_gate.intake import prepare
from memdesk_gate.utterances import utterances
from memdesk_recall.filters import Filter
from memdesk_store import edits
from memdesk_store.errors import InvalidInputError, MemdeskError
from memdesk_store.limits import (
    MAX_ID_CHARS,
    MAX_MESSAGES,
    MAX_TOKENS,
    check_count,
    check_flag,
    check_id,
    check_scope,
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
)
from memdesk_store.records import DEFAULT_IMPORTANCE, Record

# The desk and the tools are imported by the methods that use them, as many programs need neither.
if TYPE_CHECKING:
    from memdesk._api.desk import Desk

__all__ = ["DEFAULT_SCOPE", "Memory"]


class Memory(Browsing, Operating):
    """An agent's memory. One instance serves any number of threads and scopes, and survives a fork.

    An agent needs six calls:

    - `add` keeps a conversation, and `context` gives what bears on the next prompt.
    - `ingest` stores a fact, and `search` finds facts and messages.
    - `update` changes a memory, and `forget` erases one.

    `desk` opens a context window that stays within a budget. The other calls work on many memories at once,
    read them by id or in order, or are for whoever operates the store.

    Each call takes a `scope`, which names whose memory it is: a user, an agent or a project. Nothing crosses
    from one scope to another.

    With no `url` it uses `MEMDESK_URL`, or else starts or joins the embedded store in `MEMDESK_HOME`.
    `embedder`, `judge` and `extractor` are models of your own, in place of those that the settings choose.
    Use it in a `with` block, or call `close`.
    """

    # The six calls that an agent needs.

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
        """Store what the user and the assistant said, word for word. Call it after each exchange.

        `messages` are those of OpenAI, Anthropic or LangChain, as dicts or objects, or one string. If you
        send a `session`'s whole history again, only its new turns are added. `at` is when the messages were
        said, and an `id` makes a retry harmless.

        It calls no model. If there is an extractor, workers draw facts from the messages later. While Redis
        is away, the messages wait on the local disk and the call does not raise.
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
        return (
            self._backend.intake.submit_conversation(writes, started)
            if writes
            else Added(message_ids=[], new=0)
        )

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
        """Return the memories that bear on the query, as a block of text to put in a prompt.

        Each memory is dated, and the block is marked as quoted data. It has at most `budget` tokens, as
        `counter` counts them, and is empty if nothing is relevant. `shown` are texts that the prompt has
        already, so they are left out. The other arguments are those of `search`.
        """
        from memdesk_recall.context import context  # It loads NumPy, which a producer never needs.

        check_count("budget", budget, 1, MAX_TOKENS)
        count = estimate_tokens if counter is None else checked_counter(counter)
        known = [shown] if isinstance(shown, str) or not isinstance(shown, Iterable) else list(shown)
        if not all(isinstance(text, str) for text in known):
            raise InvalidInputError("shown: must be a list of strings")
        request = self._backend.request(
            query, scope, Filter.of(tags, where, since, until, kind, session), as_of
        )
        return context(
            self._store, self._backend.vectors, replace(request, for_prompt=True), budget, count, set(known)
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
        """Store a fact. If the scope has it already, the write is merged into the row that has it.

        Pass an `id` to make a retry harmless, `dedupe=False` for an event that really repeats, `replaces`
        with the id of a row that this one corrects, and a `ttl` in seconds to have this one write forgotten.
        `created_at` is when the fact was said, and `valid_from` is when it began to be true.

        While Redis is away, the write waits on the local disk and the receipt's status is `spooled`.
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
        outcome = self._backend.intake.submit(prepare(record, check_scope(scope)), started)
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
        """Return the current facts and messages that best match the query, best first.

        Several scopes are ranked as one collection. Each hit has all the `tags`, has metadata that satisfies
        `where`, and was written at or after `since` and before `until`. A row also matches through any row
        that was merged into it. `kind` and `session` narrow the search to facts or messages, or to one
        session. `as_of` gives the rows that were true at that time, and `history` adds replaced ones.
        """
        from memdesk_recall.search import search  # It loads NumPy, which a producer never needs.

        page = check_count("offset", offset, 0, 1_000_000), check_count("limit", limit, 1, 1_000_000)
        check_flag("history", history)
        request = self._backend.request(
            query, scope, Filter.of(tags, where, since, until, kind, session), as_of
        )
        return search(self._store, self._backend.vectors, replace(request, history=history), *page)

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
        self._backend.open(scope)
        retagging = updating.Retagging.of(add_tags, remove_tags)
        changed = updating.update(
            self._store, self._backend.intake, scope, check_id(id), changes, retagging, expected
        )
        self._backend.waker.wake(scope)
        return self._backend.row(changed, scope)

    def forget(
        self, id: str, scope: str = DEFAULT_SCOPE, *, everywhere: bool = False, dry_run: bool = False
    ) -> Forgotten:
        """Erase a memory, its duplicates, and every row that was merged into them. It cannot be undone.

        That includes a shorter memory that this one contained. To keep such a memory, `revert` it first, or
        use `discard`. Erasing a message also erases the facts that were drawn from that message alone.

        The result's `kept` names the rows that still tell the fact, and `everywhere` erases those too. With
        `dry_run` you get the same result, and nothing is erased.
        """
        check_id(id), check_flag("everywhere", everywhere)
        if check_flag("dry_run", dry_run):
            self._backend.open(scope)
            return forgetting.preview(self._store, scope, id, everywhere)
        return forgetting.forget(self._store, self._backend.intake, check_scope(scope), id, everywhere)

    # The context window, and the tools with which a model uses its memory.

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

    # Writing, undoing and erasing in bulk or in detail. `Browsing` has the calls that read rows by id or in
    # order, and `Operating` has the operator's.

    def ingest_many(
        self, texts_or_records: Iterable[str | Mapping[str, Any] | Record], scope: str = DEFAULT_SCOPE
    ) -> list[Receipt]:
        """Store many facts, with the same outcome as one `ingest` for each, and return their receipts.

        An item is a string, a dict of `ingest`'s arguments, or a `Record`.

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
        """Undo a merge or a replacement, and return the row that is active again.

        For a merge, `id` is the row that was merged. For a replacement, it may be the old row or the new
        one. The two texts are never merged again. To be sure of what you undo, pass the row's `merged_into`
        or `superseded_by` as you read it: if that has changed since, this raises ConflictError.
        """
        if merged_into is not None and superseded_by is not None:
            raise InvalidInputError("Give merged_into or superseded_by, not both.")
        for name, other in (("merged_into", merged_into), ("superseded_by", superseded_by)):
            if other is not None:
                check_id(other, name)
        back = edits.revert(self._store, self._backend.open(scope), check_id(id), merged_into, superseded_by)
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
        return forgetting.forget_where(self._store, self._backend.intake, scope, wanted, dry_run)

    def discard(self, id: str, scope: str = DEFAULT_SCOPE) -> None:
        """Erase this one write, as the end of a TTL does. Its duplicates and rows merged into it stay."""
        forgetting.discard(self._store, self._backend.intake, check_scope(scope), check_id(id))

    def forget_scope(self, scope: str) -> int:
        """Erase all that a scope holds, and return the number of rows. It cannot be undone."""
        return forgetting.forget_scope(self._store, self._backend.intake, check_scope(scope))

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
        return self._backend.intake.submit_all(writes)
