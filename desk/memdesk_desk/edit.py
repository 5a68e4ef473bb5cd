"""One change to a desk, made on a copy: placing things, and making room for them. Pure."""

import json
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

from memdesk_desk import layout, message, policy
from memdesk_desk.cutting import pointer, preview
from memdesk_desk.state import Entry, Kind, Role, Slot, State
from memdesk_desk.tokens import Counter
from memdesk_store.errors import BudgetError

_PREVIEW_SHARE = 0.25
_LOST_CALLS = 64


def capacity(state: State) -> int:
    pinned = sum(slot.size for slot in state.slots.values() if slot.role == "system")
    return state.head.budget - state.head.reserve - state.head.big_size - pinned


def small_size(state: State) -> int:
    return sum(slot.size for slot in state.slots.values() if slot.role != "system")


class Edit:
    """`state` is the desk as it will be. `entries` and `originals` are what must be written beside it."""

    def __init__(self, before: State, count: Counter, now: float) -> None:
        self.state = State(copy(before.head), before.big, dict(before.slots))
        self.head, self.slots = self.state.head, self.state.slots
        self.count, self.now = count, now
        self.entries: dict[str, Entry] = {}
        self.originals: dict[str, str] = {}

    def enter(self, original: str, kind: Kind, label: str, **fields: Any) -> Entry:
        """Give a new item its ref and keep its original."""
        self.head.items += 1
        entry = Entry(f"r{self.head.items}", kind, label, 0, self.now, **fields)
        self.originals[entry.ref] = original
        return entry

    def place(self, entry: Entry, role: Role, shown: str, size: int, key: str = "", **fields: Any) -> Slot:
        """Put something at the end of the desk."""
        self.head.tick += 1
        key, tick = key or entry.ref, self.head.tick
        entry = self.entries[entry.ref] = replace(entry, used_at=self.now, evicted_at=None)
        self.slots.pop(key, None)
        slot = self.slots[key] = Slot(key, entry, role, shown, size, tick, tick, self.head.turn, **fields)
        return slot

    def update(self, slot: Slot, **fields: Any) -> Slot:
        slot = self.slots[slot.key] = replace(slot, **fields)
        return slot

    def admit(self, slot: Slot) -> None:
        """Make room for what was just placed, or cut it to a preview if the desk could not keep it."""
        room = capacity(self.state)
        crowded = slot.size > policy.LOW * room and small_size(self.state) > policy.HIGH * room
        if crowded and not policy.is_protected(slot, self.head):
            self._shorten(slot, int(_PREVIEW_SHARE * room))
        self.settle()

    def settle(self) -> None:
        """Bring the desk within its marks. Raises BudgetError if even its budget cannot be kept."""
        for slot in policy.aged(self.slots.values(), self.head):
            self.evict(slot)
        room = capacity(self.state)
        if room < 0:
            budget = self.head.budget - self.head.reserve
            raise BudgetError(
                f"The budget leaves {budget:,} tokens, and what is pinned needs {budget - room:,}: identity, "
                "index, epochs, system messages and the pointers' section."
            )
        if small_size(self.state) <= policy.HIGH * room:
            return
        self._fit_protected(room)
        size = small_size(self.state)
        if size <= policy.HIGH * room:
            return
        for slot in policy.eviction_order(self.slots.values(), self.head):
            if size < policy.LOW * room:
                break
            if slot.key in self.slots:
                size -= self.evict(slot)
        self._open_with_user()
        if (size := small_size(self.state)) > room:
            raise BudgetError(
                f"The budget leaves the small desk {room:,} tokens, and what is protected needs {size:,}: "
                "the latest user message, awaited results, the active agent's context, this turn's recalls."
            )

    def evict(self, slot: Slot) -> int:
        """Returns the tokens freed."""
        if slot.call:
            # The pointer goes where the result was. The prompt then changes only from there on.
            stub = message.stubbed(json.loads(slot.shown), pointer(slot.entry.ref, slot.entry.label))
            size = layout.message_cost(stub, self.count)
            shorter = {"shown": message.encode(stub), "size": size} if size < slot.size else {}
            return slot.size - self.update(slot, view="stub", entry=self._left(slot), **shorter).size
        gone = [slot]
        if slot.role == "assistant":
            gone += [other for other in self.slots.values() if other.call == slot.key]
            self.head.lost_calls = (*self.head.lost_calls, *slot.unanswered)[-_LOST_CALLS:]
        for each in gone:
            del self.slots[each.key]
            self.point_to(self._left(each))
        return sum(each.size for each in gone)

    def archive(self, entry: Entry) -> Entry:
        """Record that an item is off the desk."""
        self.head.evictions += 1
        entry = self.entries[entry.ref] = replace(entry, evicted_at=self.now, eviction=self.head.evictions)
        return entry

    def point_to(self, entry: Entry) -> None:
        line = pointer(entry.ref, entry.label)
        others = (pair for pair in self.head.pointers if pair[0] != line)
        self.set_pointers([*others, (line, self.count(line + "\n") + 1)])

    def set_pointers(self, pointers: list[tuple[str, int]]) -> None:
        """Keep the latest that fit their section."""
        room = (
            layout.pointer_room(self.head.budget)
            - self.count(layout.ARCHIVE_TITLE + "\n")
            - layout.FRAME_TOKENS
        )
        size = sum(size for _, size in pointers)
        while pointers and size > room:
            size -= pointers.pop(0)[1]
        self.head.pointers = tuple(pointers)

    def _left(self, slot: Slot) -> Entry:
        """A preview's or a stub's item left the desk earlier, and is not counted again."""
        return slot.entry if slot.view in ("preview", "stub") else self.archive(slot.entry)

    def _shorten(self, slot: Slot, tokens: int) -> None:
        def cut_to(share: int) -> Callable[[str], str]:
            return lambda text: preview(text, slot.entry.ref, share, self.count)

        def shown_with(cut: Callable[[str], str]) -> str:
            return cut(slot.shown) if slot.role == "note" else message.encode(message.shortened(body, cut))

        body = {} if slot.role == "note" else json.loads(slot.shown)
        own_size = layout.cost(slot.entry, slot.role, slot.shown, self.count)
        frame = layout.cost(slot.entry, slot.role, shown_with(lambda text: ""), self.count)
        shown = shown_with(cut_to(max(0, tokens - frame) // message.piece_count(body)))
        size = slot.size - own_size + layout.cost(slot.entry, slot.role, shown, self.count)
        if size < slot.size:
            self.update(slot, shown=shown, size=size, view="preview", entry=self._left(slot))

    def _fit_protected(self, room: int) -> None:
        """Tool results, and pages read earlier in the turn, become previews rather than stop the agent."""

        def kept() -> list[Slot]:
            keys = policy.protected(self.slots.values(), self.head)
            keys |= {slot.key for slot in self.slots.values() if slot.call in keys}
            return [slot for slot in self.slots.values() if slot.key in keys and slot.role != "system"]

        slots = kept()
        if sum(slot.size for slot in slots) <= room:
            return
        call = self.slots.get(self.head.last_assistant or "")
        soft = [
            slot
            for slot in slots
            if (slot.call and slot.view != "stub" and slot.key != self.head.last_user)
            or (slot is call and slot.recalled != self.head.turn)
            or slot.view == "preview"
            or (slot.view == "page" and slot.tick != self.head.tick)
        ]
        firm = sum(slot.size for slot in slots) - sum(slot.size for slot in soft)
        share = policy.fair_share(
            [slot.size for slot in soft], max(int(policy.LOW * room) - firm, (room - firm) // 2)
        )
        for slot in soft:
            if slot.size > share:
                self._shorten(slot, min(share, int(_PREVIEW_SHARE * room)) if slot.size > room else share)
        if call and firm <= room < sum(slot.size for slot in kept()):
            user = self.slots.get(self.head.last_user or "")
            # On a desk too small even for previews the round goes whole. A reason to raise is not hidden so.
            if (not user or user.call != call.key) and not message.has_fixed_parts(json.loads(call.shown)):
                self.evict(self.slots[call.key])

    def _open_with_user(self) -> None:
        """Some providers refuse a chat that opens with the assistant, so an exchange goes whole if it can."""
        chat = [slot for slot in self.slots.values() if slot.role in ("user", "assistant")]
        first_user = next((at for at, slot in enumerate(chat) if slot.role == "user"), 0)
        kept = policy.protected(self.slots.values(), self.head) if first_user else set()
        for slot in chat[:first_user]:
            if slot.key not in kept:
                self.evict(slot)
