"""One change to a desk, made on a copy: placing things, and making room for them. It does no I/O."""

import json
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

from memdesk_desk import excerpting, layout, message, policy, running, shortening
from memdesk_desk.cutting import pointer, preview, start_and_end
from memdesk_desk.quoting import quoted, unquoted
from memdesk_desk.state import FIND_TOOL, CatalogueEntry, Excerpt, Head, Kind, Role, Slot, State
from memdesk_desk.tokens import Counter
from memdesk_store.errors import BudgetError

# A message with this field is counted as so many tokens more, for text that its sender adds later.
ROOM_FIELD = "memory_tokens"

_PREVIEW_SHARE = 0.25
# The share of a preview that images and files may take.
_MEDIA_SHARE = 0.75
# The share that a long request must leave for its tool results, and the share that both must leave for the
# user's evicted words in the running summary.
_RESULTS_SHARE, _SAID_SHARE = 0.15, 0.05
_RUNNING_SHARE, _RUNNING_TOKENS = 0.05, 1_000
# The running summary takes at most one token for so many evicted.
_CHAT_RATIO, _NOTES_RATIO = 2, 10
_USER_POINTERS_SHARE = 0.75
# A chat's pointers get this share of their section. The running summary, which names refs too, has the rest.
_CHAT_POINTERS_SHARE, _LEAST_POINTER_TOKENS = 0.25, 60
_LEAST_PASTE_TOKENS, _LEAST_HELD_TOKENS = 256, 64
_LOST_CALLS = 64


def full_capacity(state: State) -> int:
    """The tokens that the small desk can have if the running summary is dropped."""
    pinned = sum([slot.size for slot in state.slots.values() if slot.role == "system"])
    return state.head.budget - state.head.reserve - state.head.big_size - pinned


def running_excess(head: Head) -> int:
    """The tokens by which the running summary overflows the room that the pointers leave it."""
    return max(0, head.running_size - head.spare) if head.running_size else 0


def capacity(state: State) -> int:
    return full_capacity(state) - running_excess(state.head)


def small_size(state: State) -> int:
    return sum([slot.size for slot in state.slots.values() if slot.role != "system"])


def _points_to_user(line: str) -> bool:
    return line.partition(" ")[2].startswith("user:")


class Edit:
    """One change to a desk, planned on a copy of its state.

    `state` is the desk as it will be. `entries` and `originals` must be written together with it.
    """

    def __init__(self, before: State, count: Counter, now: float) -> None:
        self.state = State(copy(before.head), before.big, dict(before.slots))
        self.head, self.slots = self.state.head, self.state.slots
        self.count, self.now = count, now
        self.entries: dict[str, CatalogueEntry] = {}
        self.originals: dict[str, str] = {}
        # What has been evicted and is still to be taken into the running summary.
        self._excerpts: list[Excerpt] = []
        self._evicted: list[Slot] = []

    def enter(self, original: str, kind: Kind, label: str, **fields: Any) -> CatalogueEntry:
        """Give a new item its ref and keep its original."""
        self.head.items += 1
        entry = CatalogueEntry(f"r{self.head.items}", kind, label, 0, self.now, **fields)
        self.originals[entry.ref] = original
        return entry

    def place(
        self, entry: CatalogueEntry, role: Role, shown: str, size: int, key: str = "", **fields: Any
    ) -> Slot:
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
        room = full_capacity(self.state)
        crowded = slot.size > policy.LOW * room and small_size(self.state) > policy.HIGH * room
        if crowded and not policy.is_protected(slot, self.head):
            self._shorten(slot, int(_PREVIEW_SHARE * room))
        self.settle()

    def settle(self) -> None:
        """Evict what is too old or over the high mark. Raises BudgetError if the budget cannot be kept."""
        if (room := full_capacity(self.state)) < 0:
            budget = self.head.budget - self.head.reserve
            if budget <= 0:
                raise BudgetError(
                    f"The reserve of {self.head.reserve:,} tokens is a part of the budget, "
                    f"so it must be less than the budget of {self.head.budget:,}."
                )
            raise BudgetError(
                f"The budget leaves {budget:,} tokens, and what is pinned needs {budget - room:,}: identity, "
                "index, epochs, system messages and the pointers' section. Each system message that is "
                "appended stays, so give one that changes to `pin` or `fit`."
            )
        if aged := policy.aged(self.slots.values(), self.head):
            for slot in aged:
                self.evict(slot)
            # A stub changes the prompt only from its own place, so the summary above it is left as it is.
            self._take_in()
            if not all(slot.call for slot in aged):
                self.summarise()
        if small_size(self.state) > policy.HIGH * (room - running_excess(self.head)):
            self._make_room(room)

    def summarise(self) -> None:
        """Write the running summary anew, in the room that the small desk leaves it."""
        self._take_in()
        head, kept, text = self.head, self.state.big.running, ""
        self.set_pointers(list(head.pointers))
        if head.auto_epochs and (kept.excerpts or kept.by_model):
            room = full_capacity(self.state)
            share = min(int(_RUNNING_SHARE * room), _RUNNING_TOKENS, room - small_size(self.state))
            tokens = min(share + head.spare, kept.covered // (_CHAT_RATIO if head.length else _NOTES_RATIO))
            on_desk = " ".join(slot.shown for slot in self.slots.values() if not slot.entry.memory)
            text = running.written(kept, tokens, head.tick, on_desk, self.count)
        head.running_size = layout.running_cost(text, self.count)
        self.state.big = replace(self.state.big, running=replace(kept, text=text))

    def forget_chat(self) -> None:
        """Take a chat that is about to be replayed out of the running summary."""
        self.state.big = replace(self.state.big, running=running.without_chat(self.state.big.running))
        self.summarise()

    def evict(self, slot: Slot) -> int:
        """Archive an item, and return the tokens freed. A chat's tool result leaves a stub in its place."""
        if slot.call:
            self._note_eviction(slot)
            # The pointer goes where the result was. The prompt then changes only from there on.
            stub = shortening.stubbed(json.loads(slot.shown), pointer(slot.entry.ref, slot.entry.label))
            size = layout.message_cost(stub, self.count)
            shorter = {"shown": message.encode(stub), "size": size} if size < slot.size else {}
            return slot.size - self.update(slot, view="stub", entry=self._archive_once(slot), **shorter).size
        gone = [slot]
        if slot.role == "assistant":
            gone += [other for other in self.slots.values() if other.call == slot.key]
            self.head.lost_calls = (*self.head.lost_calls, *slot.unanswered)[-_LOST_CALLS:]
        for each in gone:
            del self.slots[each.key]
            self._note_eviction(each)
            if each.call and self.head.auto_epochs:
                self._excerpts += excerpting.of_user(each)
            self.point_to(self._archive_once(each))
        return sum(each.size for each in gone)

    def archive(self, entry: CatalogueEntry) -> CatalogueEntry:
        """Record that an item is off the desk."""
        self.head.evictions += 1
        entry = self.entries[entry.ref] = replace(entry, evicted_at=self.now, eviction=self.head.evictions)
        return entry

    def point_to(self, entry: CatalogueEntry) -> None:
        line = pointer(entry.ref, entry.label)
        others = (pair for pair in self.head.pointers if pair[0] != line)
        self.set_pointers([*others, (line, self.count(line + "\n") + 1)])

    def set_pointers(self, pointers: list[tuple[str, int]]) -> None:
        """Keep the latest pointers that fit. Those to the user's words are dropped last, up to a share."""
        room = space = layout.pointer_space(self.head.budget, self.count)
        if self.head.length and self.head.auto_epochs:
            room = min(space, max(_LEAST_POINTER_TOKENS, int(_CHAT_POINTERS_SHARE * space)))
        size = sum([size for _, size in pointers])
        while pointers and size > room:
            others = [at for at, (line, _) in enumerate(pointers) if not _points_to_user(line)]
            said = size - sum([pointers[at][1] for at in others])
            if others and (said <= _USER_POINTERS_SHARE * room or len(others) >= len(pointers) - 1):
                size -= pointers.pop(others[0])[1]
            else:
                size -= pointers.pop(next(at for at in range(len(pointers)) if at not in others))[1]
        self.head.pointers, self.head.spare = tuple(pointers), space - size

    def _make_room(self, room: int) -> None:
        """Bring a desk that is over the high mark back down, by shortening and evicting."""
        slots = len(self.slots)
        self._fit_protected(room)
        if small_size(self.state) > policy.HIGH * capacity(self.state):
            self._drop_long_thinking(room)
            self._evict_in_order(room, policy.CHAT_LOW)
            self._open_with_user()
        kept = policy.protected(self.slots.values(), self.head)
        for slot in reversed(policy.held(self.slots.values(), room)):
            if slot.key not in kept and small_size(self.state) > room:
                self.evict(slot)
        if (size := small_size(self.state)) > room:
            raise BudgetError(
                f"The budget leaves the small desk {room:,} tokens, and what is protected needs {size:,}: "
                "the latest user message, awaited results, the active agent's context, this turn's recalls."
            )
        if self._evicted or len(self.slots) < slots or size > capacity(self.state):
            self.summarise()
            # The summary may have grown, and the marks are shares of what it leaves.
            while self._evict_in_order(room, policy.LOW):
                self._open_with_user()
                self.summarise()

    def _evict_in_order(self, room: int, chat_mark: float) -> bool:
        """Evict down to the mark, and return whether anything went.

        Recent turns stay if evicting the stale ones is enough.
        """
        size, left = small_size(self.state), capacity(self.state)
        went = recent_went = False
        for slot in policy.eviction_order(self.slots.values(), self.head, room):
            stale = policy.may_go(slot, self.head)
            deep = slot.role != "note" and (stale or (recent_went and slot.role != "user"))
            deep = deep or (slot.preloaded and self.head.length > 0)
            if slot.key in self.slots and size >= (chat_mark if deep else policy.LOW) * left:
                freed = self._shorten_to_hold(slot, room) or self.evict(slot)
                size, went, recent_went = size - freed, True, recent_went or not stale
        return went

    def _note_eviction(self, slot: Slot) -> None:
        # A note that came back from the archive was taken in when it first left.
        again = slot.view == "stub" or (slot.role == "note" and (slot.preloaded or bool(slot.entry.digest)))
        if self.head.auto_epochs and not again and excerpting.may_be_summarised(slot.entry):
            self._excerpts += excerpting.of_slot(slot)
            self._evicted.append(slot)

    def _take_in(self) -> None:
        """Add what has been evicted to the running summary's excerpts, without changing its text."""
        if self._evicted or self._excerpts:
            refs = [slot.entry.ref for slot in self._evicted]
            size = sum(max(slot.size, slot.entry.size) for slot in self._evicted)
            kept = running.take_in(self.state.big.running, self._excerpts, refs, size, self.head.tick)
            self.state.big = replace(self.state.big, running=kept)
            self._excerpts, self._evicted = [], []

    def _archive_once(self, slot: Slot) -> CatalogueEntry:
        """Record that the item has left the desk, unless that was done when it became a preview or stub."""
        return slot.entry if slot.view in ("preview", "stub") else self.archive(slot.entry)

    def _shorten(self, slot: Slot, tokens: int, keep_thinking: bool = False) -> int:
        """Cut an item to a preview of about `tokens`, and return the tokens freed.

        A preview of a note or a result is quoted as data; the user's words are not.
        """
        ref, marks = slot.entry.ref, self.count(quoted(""))

        def cut_to(share: int) -> Callable[[str], str]:
            def cut(text: str) -> str:
                if slot.role == "user":
                    return start_and_end(text, ref, share, self.count)
                short = preview(text, ref, share, self.count)
                # Quoting would leave nothing of a very small preview. A list of hits is not quoted, since it
                # must open with a ref.
                if slot.call and short != text and share > 2 * marks and slot.entry.label != FIND_TOOL:
                    return quoted(preview(unquoted(text), ref, share - marks, self.count))
                return short

            return cut

        def shown_with(cut: Callable[[str], str]) -> str:
            if slot.role == "note":
                return quoted(cut(unquoted(slot.shown)))
            return message.encode(shortening.shortened(body, cut, media))

        body = {} if slot.role == "note" else json.loads(slot.shown)
        if slot.role == "assistant" and not keep_thinking:
            body = shortening.without_thinking(body)
        media = int(_MEDIA_SHARE * tokens) // layout.MEDIA_TOKENS
        own_size = layout.cost(slot.entry, slot.role, slot.shown, self.count)
        frame = layout.cost(slot.entry, slot.role, shown_with(lambda text: ""), self.count)
        shown = shown_with(cut_to(max(0, tokens - frame) // shortening.piece_count(body)))
        size = slot.size - own_size + layout.cost(slot.entry, slot.role, shown, self.count)
        if size < slot.size:
            self.update(slot, shown=shown, size=size, view="preview", entry=self._archive_once(slot))
        return max(0, slot.size - size)

    def _thinking_size(self, slot: Slot) -> int:
        if slot.role != "assistant":
            return 0
        body = json.loads(slot.shown)
        if (bare := shortening.without_thinking(body)) == body:
            return 0
        return layout.message_cost(body, self.count) - layout.message_cost(bare, self.count)

    def _drop_long_thinking(self, room: int) -> None:
        """Drop long thinking from its message, so that a short answer is not evicted because of it."""
        kept, limit = policy.protected(self.slots.values(), self.head), _PREVIEW_SHARE * room
        for slot in list(self.slots.values()):
            if slot.size > limit and slot.key not in kept and (size := self._thinking_size(slot)) > limit:
                self._shorten(slot, max(slot.size - size, int(limit)))

    def _shorten_to_hold(self, slot: Slot, room: int) -> int:
        """Cut a request that is too large to be held to its start and end. Returns the tokens freed."""
        if slot.role != "user":
            return 0
        tokens = policy.room_to_hold(slot, self.slots.values(), room)
        if tokens < _LEAST_HELD_TOKENS or not (freed := self._shorten(slot, tokens - layout.FRAME_TOKENS)):
            return 0
        self._note_eviction(slot)
        return freed

    def _shorten_paste(self, room: int, others: int) -> None:
        """Cut the latest user message if it is most of the desk and does not fit beside `others` tokens."""
        user = self.slots.get(self.head.last_user or "")
        limit = max(policy.LOW * room, room - others, min(_LEAST_PASTE_TOKENS, self.head.budget))
        if user and user.size > limit and user.recalled != self.head.turn:
            # Room reserved with ROOM_FIELD is no reason to cut: the sender gives it up on a BudgetError.
            body = {name: value for name, value in json.loads(user.shown).items() if name != ROOM_FIELD}
            if layout.message_cost(body, self.count) > limit:
                self._shorten(user, int(_PREVIEW_SHARE * room) - layout.FRAME_TOKENS)

    def _fit_protected(self, room: int) -> None:
        """If what is protected does not fit, cut it to previews, so that the agent is not stopped.

        This applies to tool calls and results, a long user message, and pages read earlier in the turn.
        """

        def kept() -> list[Slot]:
            keys = policy.protected(self.slots.values(), self.head)
            keys |= {slot.key for slot in self.slots.values() if slot.call in keys}
            return [slot for slot in self.slots.values() if slot.key in keys and slot.role != "system"]

        slots = kept()
        held = sum(slot.size for slot in policy.held(self.slots.values(), room) if slot not in slots)
        if any(each.from_user for each in self.state.big.running.excerpts):
            held += int(_SAID_SHARE * room)
        if sum(slot.size for slot in slots) + held <= room:
            return
        beside = [slot for slot in slots if slot.key != self.head.last_user]
        results = sum(slot.size for slot in beside if slot.role != "note")
        notes = sum(slot.size for slot in beside) - results
        self._shorten_paste(room, held + notes + min(results, int(_RESULTS_SHARE * room)))
        slots = kept()
        if sum(slot.size for slot in slots) + held <= room:
            return
        call = self.slots.get(self.head.last_assistant or "")
        soft = [
            slot
            for slot in slots
            if (slot.call and slot.view != "stub" and slot.key != self.head.last_user)
            or (slot is call and slot.recalled != self.head.turn)
            or (slot.view == "preview" and slot.role != "user")
            or (slot.view == "page" and slot.tick != self.head.tick)
        ]
        firm = sum(slot.size for slot in slots) - sum(slot.size for slot in soft)
        # A waiting call keeps its thinking, as Anthropic advises, if that leaves some room for its results.
        thought = self._thinking_size(call) if call and call in soft else 0
        rest = min(sum(slot.size for slot in soft) - thought, _RESULTS_SHARE * room)
        thinks = firm + held + thought + rest <= room
        firm += thought if thinks else 0
        taken = firm + held if firm + held < policy.HIGH * room or (thought and thinks) else firm
        sizes = [slot.size - thought * (slot is call) for slot in soft]
        share = policy.fair_share(sizes, max(int(policy.LOW * room) - taken, (room - taken) // 2))
        for slot, size in zip(soft, sizes, strict=True):
            if size > share or (slot is call and thought and not thinks):
                tokens = min(share, int(_PREVIEW_SHARE * room)) if size > room else share
                self._shorten(slot, tokens + thought * (slot is call and thinks), thinks)
        if call and firm <= room < sum(slot.size for slot in kept()):
            user = self.slots.get(self.head.last_user or "")
            # On a desk too small even for previews, the round is archived whole.
            if (not user or user.call != call.key) and not shortening.has_fixed_parts(json.loads(call.shown)):
                self.evict(self.slots[call.key])

    def _open_with_user(self) -> None:
        """Evict assistant messages that precede the first user message, as some providers refuse them."""
        chat = [slot for slot in self.slots.values() if slot.role in ("user", "assistant")]
        first_user = next((at for at, slot in enumerate(chat) if slot.role == "user"), 0)
        kept = policy.protected(self.slots.values(), self.head) if first_user else set()
        for slot in chat[:first_user]:
            if slot.key not in kept:
                self.evict(slot)
