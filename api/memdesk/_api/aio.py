"""The asynchronous API: each call runs the synchronous one in a thread."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from memdesk._api.desk import Desk
from memdesk._api.memory import DEFAULT_SCOPE, Memory
from memdesk._api.threads import BATCHES, WRITES, Threads
from memdesk_recall.embedders import EmbedderLike
from memdesk_store.models import Kind, Row, Status
from memdesk_store.settings import Settings
from memdesk_workers.extraction.interface import ExtractorLike
from memdesk_workers.judge.interface import JudgeLike

P = ParamSpec("P")
R = TypeVar("R")


def awaited(
    method: Callable[Concatenate[Any, P], R], threads: Threads | None = None
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    """Make an async method that calls `method` on `self.sync`, and has the same signature and docstring.

    The call runs in `threads`, or else in the event loop's default executor.
    """

    @wraps(method)
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        run = threads.run if threads else asyncio.to_thread
        return await run(method, self.sync, *args, **kwargs)

    return call


async def _paged(begin: Callable[[], Iterator[R]]) -> AsyncIterator[R]:
    items = await asyncio.to_thread(begin)
    while page := await asyncio.to_thread(lambda: list(islice(items, 100))):
        for item in page:
            yield item


class AsyncDesk:
    """`Desk` for asyncio. Open one with `await AsyncMemory.desk(...)`."""

    def __init__(self, desk: Desk) -> None:
        self.sync = desk

    def handles(self, call: object) -> bool:
        """As `Desk.handles`. It reads nothing, and so is not awaited."""
        return self.sync.handles(call)

    pin = awaited(Desk.pin)
    roll_epoch = awaited(Desk.roll_epoch)
    compress = awaited(Desk.compress)
    compress_later = awaited(Desk.compress_later)
    draft = awaited(Desk.draft)
    big_desk = awaited(Desk.big_desk)
    restore_big_desk = awaited(Desk.restore_big_desk)
    put = awaited(Desk.put)
    release = awaited(Desk.release)
    focus = awaited(Desk.focus)
    next_turn = awaited(Desk.next_turn)
    render = awaited(Desk.render)
    recall = awaited(Desk.recall)
    read = awaited(Desk.read)
    read_message = awaited(Desk.read_message)
    find = awaited(Desk.find)
    preload = awaited(Desk.preload)
    stats = awaited(Desk.stats)
    items = awaited(Desk.items)
    delete = awaited(Desk.delete)
    append = awaited(Desk.append)
    messages = awaited(Desk.messages)
    fit = awaited(Desk.fit)
    anthropic_request = awaited(Desk.anthropic_request)
    waiting_calls = awaited(Desk.waiting_calls)
    tools = awaited(Desk.tools)
    run_tool = awaited(Desk.run_tool)


def _opened(open: Callable[Concatenate[Memory, P], Desk]) -> Callable[Concatenate[Memory, P], AsyncDesk]:
    @wraps(open)
    def call(memory: Memory, /, *args: P.args, **kwargs: P.kwargs) -> AsyncDesk:
        return AsyncDesk(open(memory, *args, **kwargs))

    return call


class AsyncMemory:
    """`Memory` for asyncio, with the same calls, awaited.

    Each call runs in a thread, so a cancelled call may still take effect. `sync` is the `Memory` beneath.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        settings: Settings | None = None,
        embedder: EmbedderLike | None = None,
        judge: JudgeLike | None = None,
        extractor: ExtractorLike | str | None = None,
    ) -> None:
        self.sync = Memory(url, settings=settings, embedder=embedder, judge=judge, extractor=extractor)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    # The calls that agents and other programs make, beginning with the six that an agent needs.
    add = awaited(Memory.add, WRITES)
    context = awaited(Memory.context)
    ingest = awaited(Memory.ingest, WRITES)
    search = awaited(Memory.search)
    update = awaited(Memory.update)
    forget = awaited(Memory.forget)
    desk = awaited(_opened(Memory.desk))
    run_tool = awaited(Memory.run_tool)
    ingest_many = awaited(Memory.ingest_many, BATCHES)
    try_ingest_many = awaited(Memory.try_ingest_many, BATCHES)
    import_file = awaited(Memory.import_file, BATCHES)
    revert = awaited(Memory.revert)
    forget_where = awaited(Memory.forget_where)
    discard = awaited(Memory.discard)
    forget_scope = awaited(Memory.forget_scope)
    close = awaited(Memory.close)

    # The calls that read rows by id or in order.
    get = awaited(Memory.get)
    get_many = awaited(Memory.get_many)
    page = awaited(Memory.page)
    versions = awaited(Memory.versions)
    sessions = awaited(Memory.sessions)
    transcript = awaited(Memory.transcript)
    replaced = awaited(Memory.replaced)
    forgotten_with = awaited(Memory.forgotten_with)
    desks = awaited(Memory.desks)

    # The operator's calls.
    extract = awaited(Memory.extract)
    review = awaited(Memory.review)
    tidy = awaited(Memory.tidy)
    revert_tidy = awaited(Memory.revert_tidy)
    index = awaited(Memory.index)
    load_embedder = awaited(Memory.load_embedder)
    proposals = awaited(Memory.proposals)
    accept = awaited(Memory.accept)
    reject = awaited(Memory.reject)
    reopen = awaited(Memory.reopen)
    history = awaited(Memory.history)
    audit = awaited(Memory.audit)
    scopes = awaited(Memory.scopes)
    stats = awaited(Memory.stats)
    timeline = awaited(Memory.timeline)
    activity = awaited(Memory.activity)
    metrics = awaited(Memory.metrics)
    spooled = awaited(Memory.spooled)
    ping = awaited(Memory.ping)
    dead_letters = awaited(Memory.dead_letters)
    retry_dead_letters = awaited(Memory.retry_dead_letters)
    restore = awaited(Memory.restore)
    drain_spool = awaited(Memory.drain_spool)
    gate_enabled = awaited(Memory.gate_enabled)
    set_gate = awaited(Memory.set_gate)

    # These differ from their synchronous forms by more than an `await`.

    def rows(
        self,
        scope: str = DEFAULT_SCOPE,
        status: Status | None = "active",
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        kind: Kind | None = None,
        *,
        session: str | None = None,
    ) -> AsyncIterator[Row]:
        """Rows in order of arrival, for `async for`."""
        return _paged(lambda: self.sync.rows(scope, status, tags, where, kind, session=session))

    def export(self, scope: str | None = None) -> AsyncIterator[dict[str, Any]]:
        """An export's records, for `async for`."""
        return _paged(lambda: self.sync.export(scope))

    def tools(self, style: Literal["openai", "anthropic", "responses"] = "openai") -> list[dict[str, Any]]:
        """As `Memory.tools`. It reads nothing, and so is not awaited."""
        return self.sync.tools(style)

    def handles(self, call: object) -> bool:
        """As `Memory.handles`. It reads nothing, and so is not awaited."""
        return self.sync.handles(call)
