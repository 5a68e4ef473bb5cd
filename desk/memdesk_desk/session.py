"""A desk in Redis: this process's copy of it, and the commit of an edit against its revision."""

import json
import os
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from time import monotonic, sleep, time
from types import EllipsisType
from typing import Any, TypeVar

from pydantic import TypeAdapter

from memdesk_desk import layout, message, notes
from memdesk_desk.edit import Edit, running_excess
from memdesk_desk.state import Big, CatalogueEntry, Head, Slot, State
from memdesk_desk.tokens import Counter, checked_counter, estimate_tokens
from memdesk_store.desks import Call, DeskStore
from memdesk_store.errors import ConflictError, NotFoundError, StoreUnavailableError

T = TypeVar("T")

DEFAULT_BUDGET = 32_000

_HEAD, _BIG, _SLOT, _ENTRY = (
    TypeAdapter(Head),
    TypeAdapter(Big),
    TypeAdapter(Slot),
    TypeAdapter(CatalogueEntry),
)
_PROBES = ("The quick brown fox jumps over it. " * 9, '{"id": "ZX-40417",\n "城市": ["苏州", 3.14]}' * 5)
_PATIENCE_SECONDS = 30
_UNKNOWN = "unknown"  # No desk has this revision, so the next call reads it whole.


class Session:
    """Reads and changes one desk in Redis, and caches its state for as long as its revision is the same."""

    def __init__(
        self, stored: DeskStore, counter: Counter | None, on_unread: Callable[[], None] | None = None
    ) -> None:
        """`on_unread` is called, and must not wait, when a change has given a summariser more to read."""
        self.stored, self._on_unread = stored, on_unread
        self.count = counter or estimate_tokens
        self._own_counter = counter is not None
        self._counter_name = _name_of(self.count)
        self._locks = {os.getpid(): threading.RLock()}
        self._revision = ""
        self._state = self._blank(DEFAULT_BUDGET, 0)
        self._unconfirmed: tuple[str, str] | None = None
        self._latest: tuple[str, str] | None = None

    @property
    def _lock(self) -> threading.RLock:
        """This process's lock. A forked child also drops cached state, which may be half updated."""
        if (pid := os.getpid()) not in self._locks:
            self._revision, self._unconfirmed = _UNKNOWN, None
        return self._locks.setdefault(pid, threading.RLock())

    def open(
        self,
        budget: int | None,
        reserve: int | None,
        create: bool,
        auto_epochs: bool | None = None,
        archive_after: int | EllipsisType | None = ...,
    ) -> None:
        """Create the desk or apply these options. Without a counter of the caller's, it is not recounted.

        So merely looking at a desk from another process changes nothing.
        """

        def resize(edit: Edit) -> None:
            head = edit.head
            if not self._revision and not create:
                raise NotFoundError(
                    f"There is no desk for the session {self.stored.session!r} in this scope."
                )
            notes.set_rules(edit, auto_epochs, archive_after)
            counter = self._counter_name if self._own_counter else head.counter
            wanted = (budget or head.budget, head.reserve if reserve is None else reserve, counter)
            if wanted != (head.budget, head.reserve, head.counter):
                notes.resize(edit, *wanted)

        self.change(resize, ("open",), recount=False)

    def current(self) -> State:
        """The desk as it is in Redis now. It is never changed in place."""
        with self._lock:
            self._refresh("")
            return self._state

    def change(
        self,
        apply: Callable[[Edit], T],
        what: tuple[object, ...],
        id: str | None = None,
        *,
        recount: bool = True,
    ) -> T:
        """Apply an edit and commit it, starting again if another writer came first. Returns its answer.

        The answer is stored as JSON where no forget can reach it, so it must not quote an item. `what` tells
        this call from others. A call that is made again under the same `id`, or as the next one after an
        outage hid its outcome, gets the first answer and does not act twice. Sizes in two units cannot be
        added, so an edit first recounts a desk that another counter measured.
        """
        signature = blake2b(repr(what).encode(), digest_size=8).hexdigest()
        with self._lock:
            retried = (
                self._unconfirmed[1] if self._unconfirmed and self._unconfirmed[0] == signature else None
            )
            call_id = f"id:{id}" if id else retried or os.urandom(8).hex()
            give_up, pause = monotonic() + _PATIENCE_SECONDS, 0.001
            while True:
                if earlier := self._refresh(call_id):
                    first_signature, answer = json.loads(earlier)
                    if first_signature != signature:
                        raise ConflictError(f"The id {id} was used for another call on this desk.")
                    break
                edit = Edit(self._state, self.count, time())
                if recount and (edit.head.counter, edit.head.layout) != (self._counter_name, layout.VERSION):
                    notes.resize(edit, edit.head.budget, edit.head.reserve, self._counter_name, recount=True)
                answer = apply(edit)
                try:
                    if self._commit(edit, Call(call_id, bool(id), json.dumps([signature, answer]))):
                        break
                except StoreUnavailableError:
                    self._unconfirmed = (signature, call_id)
                    raise
                if monotonic() > give_up:
                    raise ConflictError(
                        "Other writers kept changing the desk. Nothing was changed; try again."
                    )
                sleep(random.uniform(0, pause := min(2 * pause, 0.05)))
            self._unconfirmed, self._latest = None, (signature, call_id)
            return answer  # type: ignore[no-any-return]

    @contextmanager
    def one_call(self) -> Iterator[None]:
        """Treat a change and the reads that make up its answer as one call.

        If an outage cuts the reads short, the caller cannot tell that the change was made, so it stays
        unconfirmed and a retry does not act twice.
        """
        with self._lock:
            self._latest = None
            try:
                yield
            except StoreUnavailableError:
                self._unconfirmed = self._latest or self._unconfirmed
                raise

    def tokens(self, state: State, text: str) -> int:
        """The size of the rendered desk, in the unit that its budget is kept in."""
        if state.head.counter == self._counter_name:
            return self.count(text)
        return (
            state.head.big_size + running_excess(state.head) + sum(slot.size for slot in state.slots.values())
        )

    def scale(self, head: Head) -> float:
        """About how many of the desk's tokens equal one of this process's. Workers lack its counter."""
        pairs = zip(head.counter.split(","), self._counter_name.split(","), strict=False)
        return max(max(1, int(theirs)) / max(1, int(ours)) for theirs, ours in pairs)

    def entries(self, refs: Sequence[str]) -> dict[str, CatalogueEntry]:
        return {ref: _ENTRY.validate_json(raw) for ref, raw in self.stored.get("catalogue", refs).items()}

    def catalogue(self) -> list[CatalogueEntry]:
        entries = map(_ENTRY.validate_json, dict(self.stored.scan("catalogue")).values())
        return sorted(entries, key=lambda entry: entry.number)

    def texts(
        self, entries: Sequence[CatalogueEntry], read: Callable[[message.Json], str] = message.readable
    ) -> Iterator[tuple[CatalogueEntry, str]]:
        """Each entry with what it says, leaving out any that was erased meanwhile."""
        for start in range(0, len(entries), 100):
            page = entries[start : start + 100]
            originals = self.stored.get("originals", [entry.ref for entry in page])
            for entry in page:
                if (original := originals.get(entry.ref)) is not None:
                    yield entry, read(json.loads(original)) if entry.digest else original

    def item(self, ref: str) -> tuple[CatalogueEntry, str]:
        for found in self.texts(list(self.entries([ref]).values())):
            return found
        raise NotFoundError(f"There is no item with ref {ref} on this desk.")

    def _blank(self, budget: int, reserve: int) -> State:
        size = layout.big_cost(Big(), budget, self.count)
        head = Head(os.urandom(8).hex(), budget, reserve=reserve, counter=self._counter_name, big_size=size)
        head.layout = layout.VERSION
        return State(head)

    def _refresh(self, call_id: str) -> str | None:
        revision, contents, answer = self.stored.read(self._revision, call_id)
        if contents:
            slots = sorted(map(_SLOT.validate_json, contents.slots), key=lambda slot: slot.position)
            head, big = _HEAD.validate_json(contents.head), _BIG.validate_json(contents.big or "{}")
            self._state = State(head, big, {slot.key: slot for slot in slots})
        elif revision != self._revision:
            # It was deleted. The next write begins it anew.
            old = self._state.head
            self._state = self._blank(old.budget, old.reserve)
            self._state.head.auto_epochs, self._state.head.archive_after = old.auto_epochs, old.archive_after
        self._revision = revision
        return answer

    def _commit(self, edit: Edit, call: Call) -> bool:
        old, new = self._state, edit.state
        changes: list[tuple[str, str, str | bytes]] = [
            ("slots", key, _dump(_SLOT, slot))
            for key, slot in new.slots.items()
            if old.slots.get(key) is not slot
        ]
        changes += [("slots", key, "") for key in old.slots.keys() - new.slots.keys()]
        changes += [("catalogue", ref, _dump(_ENTRY, entry)) for ref, entry in edit.entries.items()]
        changes += [("originals", ref, text) for ref, text in edit.originals.items()]
        if new.big is not old.big and new.big != old.big:
            changes.append(("head", "big", _dump(_BIG, new.big)))
        if not changes and new.head == old.head and self._revision and not call.chosen:
            return True
        changes.append(("head", "head", _dump(_HEAD, new.head)))
        preloads = {
            ref: entry.memory for ref, entry in edit.entries.items() if entry.memory and ref in edit.originals
        }
        revision = os.urandom(8).hex()
        evicted = new.head.evictions - old.head.evictions if new.head.born == old.head.born else 0
        if committed := self.stored.commit(
            self._revision, revision, call, changes, preloads, evicted, not old.head.items
        ):
            self._state, self._revision = new, revision
            was, now = old.big.running, new.big.running
            # A replay asks for no summary. If every turn replayed, each would be dropped before it was shown.
            if self._on_unread and evicted and now.unread != was.unread and now.replays == was.replays:
                self._on_unread()
        return committed


def _dump(adapter: TypeAdapter[Any], value: object) -> bytes:
    return adapter.dump_json(value, exclude_defaults=True)


def _name_of(counter: Counter) -> str:
    """Identify a counter by its counts of two fixed texts, which are the same in every process."""
    return ",".join(str(checked_counter(counter)(probe)) for probe in _PROBES)
