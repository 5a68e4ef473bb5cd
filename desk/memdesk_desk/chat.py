"""Adds chat messages to a desk, or makes it follow a history that the caller keeps. It does no I/O."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import dropwhile, takewhile

from memdesk_desk import dialects, layout, policy, prompt, spans, thinking
from memdesk_desk.cutting import MAX_LABEL_CHARS, default_label
from memdesk_desk.edit import Edit, capacity
from memdesk_desk.excerpting import told
from memdesk_desk.message import ITEMS, Json, Message, parse
from memdesk_desk.state import CatalogueEntry, Head, Kind, Slot
from memdesk_store.errors import InvalidInputError


def append(edit: Edit, messages: Sequence[Message], sent: str | None = None) -> None:
    """Add messages to the chat. `sent` is the digest of the prompt that the caller last got, if known."""
    head = edit.head
    messages = _with_open_turn(edit, messages)
    _add_all(edit, messages, 0, {}, _answered(edit, messages, sent))
    head.sent = prompt.digest_of(edit.state, head.tools) if head.thinks else ""
    head.echo = (0, "", head.echo[2])


def fit(
    edit: Edit,
    history: Sequence[Message],
    catalogue: Callable[[], Iterable[CatalogueEntry]],
    sent: str | None = None,
) -> None:
    """Make the desk's chat follow this history. `catalogue` is only read if the past was changed."""
    head = edit.head
    leading = list(takewhile(lambda message: message.role == "system", history))
    first, rest = len(leading), history[len(leading) :]
    if first == 1 and leading[0].digest in (head.echo[2], _system_digest(edit)):
        # It is the desk's own system message, which may have the pinned texts in it.
        leading = dialects.read(json.loads(slot.shown) for slot in edit.slots.values() if slot.leading)
    if len(rest) >= head.length and _chain("", rest[: head.length]) == head.chain:
        known = first + head.length
        sent = _answered(edit, history[known:], sent, leading)
        _lead_with(edit, leading)
        if not head.length:
            _expect_orphans(edit, rest)
        _add_all(edit, history[known:], known, {}, sent)
    elif known := _echoed(edit, rest):
        # A caller may also keep only what it was last told to send, and add to that.
        sent = _answered(edit, rest[known:], sent)
        _lead_with(edit, leading)
        _add_all(edit, rest[known:], first + known, {}, sent)
    else:
        _rebuild(edit, leading, rest, catalogue())


def note_sent(edit: Edit, before: Head, digest: str) -> None:
    """Record the digest of the prompt that `fit` returns.

    If the same chat already got a different prompt, a reply may answer either, so the digest is unknown.
    """
    head = edit.head
    again = head.length and (head.chain, head.length) == (before.chain, before.length)
    head.sent = thinking.UNKNOWN if again and before.sent not in ("", digest) else digest


def note_echo(edit: Edit, given: Sequence[Json]) -> None:
    """Record the prompt that `fit` returns, to recognise it if the caller sends it back as its history."""
    rest = _after_system(dialects.read(given))
    edit.head.echo = (len(rest), _chain("", rest), _system_digest(edit))


def _after_system(messages: Sequence[Message]) -> list[Message]:
    return list(dropwhile(lambda message: message.role == "system", messages))


def _system_digest(edit: Edit) -> str:
    system = prompt.system_of(edit.state)
    return parse(system, 0).digest if system else ""


def _echoed(edit: Edit, rest: Sequence[Message]) -> int:
    """How many of the first messages repeat a prompt that the desk returned, or 0."""
    length, chain, _ = edit.head.echo
    if length and _chain("", rest[:length]) == chain:
        return length
    current = _after_system(dialects.read(prompt.prompt_of(edit.state)))
    return len(current) if _chain("", rest[: len(current)]) == _chain("", current) else 0


def _answered(edit: Edit, new: Sequence[Message], sent: str | None, leading: Sequence[Message] = ()) -> str:
    """The digest of the prompt that these messages follow, or "" if none of them has thinking."""
    head = edit.head
    if not any(thinking.is_in(message.body) for message in new):
        return ""
    if head.length or (head.sent and new[0].role == "assistant"):
        return sent or head.sent or prompt.digest_of(edit.state, head.tools)
    # A history that arrives all at once was made without this desk, so its prompt had no desk text.
    systems = [message.json for message in leading] or [slot.shown for slot in _pinned(edit)]
    return thinking.digest_of(head.tools, systems)


def _with_open_turn(edit: Edit, messages: Sequence[Message]) -> Sequence[Message]:
    """Join Responses items that continue the last assistant turn to its message, and return the rest."""
    head = edit.head
    if not messages or messages[0].role != "assistant" or ITEMS not in messages[0].body:
        return messages
    slot = edit.slots.get(head.last_assistant or "") if head.last_role == "assistant" else None
    if not slot or ITEMS not in (body := json.loads(slot.shown)):
        return messages
    turn = dialects.of_items(body[ITEMS] + messages[0].body[ITEMS], 0)
    size = layout.message_cost(turn.body, edit.count)
    edit.originals[slot.entry.ref] = turn.original
    entry = replace(slot.entry, digest=turn.digest, size=size, cuts=())
    unanswered = tuple(id for id, _ in turn.calls)
    head.chain = _chain(head.chain, [turn])
    edit.admit(edit.place(entry, "assistant", turn.json, size, unanswered=unanswered, after=slot.after))
    return messages[1:]


def _chain(chain: str, messages: Iterable[Message]) -> str:
    for message in messages:
        chain = blake2b((chain + message.digest).encode(), digest_size=12).hexdigest()
    return chain


def _lead_with(edit: Edit, leading: Sequence[Message]) -> None:
    """Replace the leading system messages alone, so that a changing system prompt needs no replay."""
    old = {slot.entry.digest: slot for slot in edit.slots.values() if slot.leading}
    new = {message.digest: message for message in leading}
    if list(old) == list(new):
        return
    for digest, slot in old.items():
        del edit.slots[slot.key]
        if digest not in new:
            edit.archive(slot.entry)
    for digest, message in new.items():
        size = layout.message_cost(message.body, edit.count)
        entry = old[digest].entry if digest in old else _enter(edit, message, None, size)
        edit.place(entry, "system", message.json, size, leading=True)
    edit.settle()


def _rebuild(
    edit: Edit, leading: Sequence[Message], rest: Sequence[Message], catalogue: Iterable[CatalogueEntry]
) -> None:
    """Replay an edited or rewound history. A message seen before keeps its ref; one left out is archived."""
    head = edit.head
    before = {entry.ref: entry for entry in catalogue if entry.digest}
    for slot in list(edit.slots.values()):
        if slot.leading:
            del before[slot.key]
        elif slot.role != "note":
            before[slot.key] = slot.entry
            del edit.slots[slot.key]
    seen: dict[str | None, list[CatalogueEntry]] = defaultdict(list)
    for entry in sorted(before.values(), key=lambda entry: -entry.number):
        seen[entry.digest].append(entry)

    # The notes are set aside during the replay, whose turns would otherwise age them and evict them.
    notes = {key: edit.slots.pop(key) for key, slot in list(edit.slots.items()) if slot.role == "note"}
    evictions, head.turn = head.evictions, head.turn - head.chat_turns
    head.length, head.chain, head.chat_turns, head.lost_calls, head.blocks = 0, "", 0, (), False
    head.last_user = head.last_assistant = None
    head.dialect, head.last_role, head.reasons, head.open_calls, head.held = "openai", "", False, (), ()
    head.pointers = tuple(pair for pair in head.pointers if pair[0][1:-1].split()[0] not in before)
    edit.forget_chat()
    _lead_with(edit, leading)
    _expect_orphans(edit, rest)
    _add_all(edit, rest, len(leading), seen, thinking.UNKNOWN)
    for entries in seen.values():
        for entry in entries:
            if entry.evicted_at is None:
                edit.archive(entry)
    _count_evictions_once(edit, before, evictions)
    for key, note in notes.items():
        head.tick += 1
        edit.slots[key] = replace(note, position=head.tick, turn=min(note.turn, head.turn))
    edit.settle()


def _count_evictions_once(edit: Edit, before: dict[str, CatalogueEntry], evictions: int) -> None:
    """Correct the count of evictions, so that a message which the replay archived again counts once."""
    edit.head.evictions = evictions
    for ref, entry in list(edit.entries.items()):
        if entry.evicted_at is not None:
            earlier = before.get(ref)
            if earlier and earlier.evicted_at is not None:
                edit.entries[ref] = earlier
            else:
                edit.archive(entry)
            if slot := edit.slots.get(ref):
                edit.update(slot, entry=edit.entries[ref])


def _expect_orphans(edit: Edit, rest: Sequence[Message]) -> None:
    """Accept tool results that open a history whose calls were cut off. They go to the archive."""
    edit.head.lost_calls = tuple(
        id for message in takewhile(lambda m: m.answers, rest) for id in message.answers
    )


def _add_all(
    edit: Edit,
    messages: Sequence[Message],
    first: int,
    seen: dict[str | None, list[CatalogueEntry]],
    sent: str,
) -> None:
    """Add the messages in order. `sent` is the digest of the prompt that the first of them follows."""
    latest = max((at for at, message in enumerate(messages) if message.from_user), default=0)
    for at, message in enumerate(messages):
        earlier = seen.get(message.digest)
        _add(edit, message, first + at, earlier.pop() if earlier else None, at < latest, sent)
        sent = sent and thinking.extended(sent, message.json)


def _add(
    edit: Edit, message: Message, position: int, entry: CatalogueEntry | None, overtaken: bool, sent: str
) -> None:
    """Add one message. If it is `overtaken`, a later user message follows, so it need not stay whole."""
    head = edit.head
    leading = message.role == "system" and not head.length
    if not leading:
        head.length, head.chain = head.length + 1, _chain(head.chain, [message])
    if message.role == "system" and any(slot.entry.digest == message.digest for slot in _pinned(edit)):
        return
    head.blocks = head.blocks or message.blocks
    head.reasons = head.reasons or bool(message.body.get("reasoning_content"))
    if message.dialect != "openai":
        head.dialect = message.dialect
    running = dict(head.open_calls)
    answers = tuple(id for id in message.answers if id not in running)
    late = bool(message.answers) and not answers
    call = _call_answered(edit, message, answers, position) if answers else None
    if late:
        call = edit.slots.get(running[message.answers[0]])
    size = layout.message_cost(message.body, edit.count)
    thinks = thinking.is_in(message.body)
    head.thinks = head.thinks or thinks
    entry = entry or _enter(edit, message, call, size, sent if thinks else None)
    if answers and call is None:
        edit.point_to(edit.archive(entry))
        edit.settle()
        return

    if message.role == "assistant" or message.from_user:
        _abandon_calls(edit)
    if message.role == "assistant":
        head.turn, head.chat_turns, head.last_assistant = head.turn + 1, head.chat_turns + 1, entry.ref
    if message.from_user:
        head.last_user = None if overtaken and size > policy.LOW * capacity(edit.state) else entry.ref
    slot = edit.place(
        entry,
        "user" if late and not call else message.role,
        message.json,
        size,
        leading=leading,
        call=call.key if call else None,
        unanswered=tuple(id for id, _ in message.calls),
        late=late,
        after=head.last_role,
    )
    if message.role != "system":
        head.last_role = message.role
    if message.dialect == "anthropic" or head.open_calls or head.held:
        spans.follow(edit, message, slot)
        slot = edit.slots[slot.key]
    edit.admit(slot)


def _pinned(edit: Edit) -> Iterable[Slot]:
    return (slot for slot in edit.slots.values() if slot.role == "system")


def _enter(
    edit: Edit, message: Message, call: Slot | None, size: int, bound: str | None = None
) -> CatalogueEntry:
    label = f"{message.body['role']}: {default_label(told(message.body))}"
    if call:
        names = dict(parse(json.loads(call.shown), 0).calls)
        label = " ".join(dict.fromkeys(names[id] for id in message.answers if id in names))[:MAX_LABEL_CHARS]
    kind: Kind = "tool_result" if message.answers else "source"
    return replace(edit.enter(message.original, kind, label, digest=message.digest, bound=bound), size=size)


def _call_answered(edit: Edit, message: Message, answers: tuple[str, ...], position: int) -> Slot | None:
    """Find the message that made these calls, and mark the calls as answered.

    Call ids are reused, so the latest message that waits for them is taken. None means that the call has left
    the desk, so its late result goes straight to the archive.
    """
    for slot in reversed(edit.slots.values()):
        if slot.unanswered and (left := _without(slot.unanswered, answers)) is not None:
            if bool(json.loads(slot.shown).get("tool_calls")) == message.blocks:
                raise InvalidInputError(f"Message {position} answers a call in another provider's shape.")
            return edit.update(slot, unanswered=left)
    if (left := _without(edit.head.lost_calls, answers)) is None:
        raise InvalidInputError(
            f"Message {position} answers the tool call {', '.join(answers)}, "
            "which no assistant message is waiting for."
        )
    edit.head.lost_calls = left
    return None


def _without(ids: tuple[str, ...], answers: tuple[str, ...]) -> tuple[str, ...] | None:
    left = list(ids)
    for id in answers:
        if id not in left:
            return None
        left.remove(id)
    return tuple(left)


def _abandon_calls(edit: Edit) -> None:
    call = edit.slots.get(edit.head.last_assistant or "")
    if call and call.unanswered and not call.abandoned:
        edit.update(call, abandoned=True, size=call.size + layout.unanswered_cost(call, edit.count))
