"""Builds the list of messages that a desk sends to the model. It does no I/O."""

import json
from collections import defaultdict
from collections.abc import Sequence

from pydantic_core import from_json

from memdesk_desk import message, thinking
from memdesk_desk.dialects import DIALECTS, anthropic
from memdesk_desk.layout import note_text, pinned_text, stored_text
from memdesk_desk.message import Json
from memdesk_desk.state import Head, Slot, State
from memdesk_desk.thinking import Piece

_GAP = "\n\n"
# The assistant's turn between the desk's own texts and the user's words.
_NOTED = "Noted."


def prompt_of(state: State) -> list[Json]:
    """A fresh copy of what to send, in the chat's dialect."""
    head = state.head
    # Anthropic's `messages` have no system role, so the pinned texts are sent as the user's. A caller that
    # gave system messages of its own has to take those out anyway.
    pinned_as_user = head.blocks and not any(slot.leading for slot in state.slots.values())
    prompt = bodies_of(state, head.tools)
    if pinned_as_user and pinned_text(state.big):
        prompt[0]["role"] = "user"
    return DIALECTS[head.dialect].sent(prompt)


def bodies_of(state: State, tools: str, keep_thinking: bool = False) -> list[Json]:
    """The prompt in the desk's own shape, without the thinking that is no longer valid."""
    head = state.head
    if not (head.thinks or head.blocks or head.dialect == "anthropic"):
        return _decoded(_arranged(state))
    pieces = pieces_of(state)
    invalid = set() if keep_thinking else thinking.check(pieces, tools)[0]
    return [thinking.removed(each.body) if at in invalid else each.body for at, each in enumerate(pieces)]


def pieces_of(state: State) -> list[Piece]:
    texts = _arranged(state)
    # Two slots may have equal texts, so a text leads back to its slot by its identity.
    slots = {id(slot.shown): slot for slot in state.slots.values() if slot.entry.bound}
    bodies = _decoded(texts)
    mended = anthropic.paired(bodies, dict(state.head.open_calls)) if state.head.spans else bodies
    pieces = []
    for text, body, new in zip(texts, bodies, mended, strict=True):
        slot = slots.get(id(text))
        bound, cut = (slot.entry.bound, slot.view != "whole") if slot else (None, False)
        pieces.append(Piece(new, text if new is body else message.encode(new), bound, cut or new is not body))
    return pieces


def digest_of(state: State, tools: str) -> str:
    return thinking.check(pieces_of(state), tools)[1]


def system_of(state: State) -> Json | None:
    """The one system message that opens the prompt."""
    system = _system([slot.shown for slot in state.slots.values() if slot.leading], pinned_text(state.big))
    return json.loads(system[0]) if system else None


def _decoded(texts: Sequence[str]) -> list[Json]:
    return from_json(f"[{','.join(texts)}]")  # type: ignore[no-any-return]


def _arranged(state: State) -> list[str]:
    """The prompt's messages in order, each as JSON. A call is left out until its results can follow it.

    Some chat templates want user and assistant to alternate, so a short turn stands between two messages of
    one role that an eviction has brought together. The desk's own texts go before a message of the user's, so
    that they are never the user's last turn.
    """
    head = state.head
    results: dict[str, list[str]] = defaultdict(list)
    leading, rest = [], []
    for slot in state.slots.values():
        if slot.call and not slot.late:
            results[slot.call].append(slot.shown)
        elif slot.leading:
            leading.append(slot.shown)
        else:
            rest.append(slot)

    out = list(_system(leading, pinned_text(state.big)))
    # The desk's own texts, by the index in `out` that they go before. `anchor` is the index of the user's
    # latest words.
    own: dict[int, list[str]] = {}
    anchor, last = -1, ""
    waiting = [stored] if (stored := stored_text(head, state.big)) else []
    for slot in rest:
        role = slot.role
        if role == "note":
            waiting.append(note_text(slot.entry, slot.shown))
            continue
        if role == "user":
            if last != "user":
                anchor = len(out)
            elif slot.after != "user":
                out.append(_stand_in(head, message.ARCHIVED))
                waiting, anchor = own.pop(anchor, []) + waiting, len(out)
        elif role == "assistant":
            if slot.unanswered and not slot.abandoned:
                continue
            if waiting and anchor < 0:
                out.append(_said("user", _GAP.join(waiting)))
                waiting = []
            elif last == "assistant" and slot.after != "assistant":
                out.append(_said("user", message.ARCHIVED))
        elif role == "system":
            out.append(slot.shown)
            continue
        if waiting and anchor >= 0:
            own.setdefault(anchor, []).extend(waiting)
            waiting = []
        out.append(slot.shown)
        last = role
        if slot.unanswered or slot.key in results:
            given = results[slot.key]
            out += _answers(slot, given, head.blocks) if head.blocks or slot.unanswered else given
            last = "result"
    if waiting and anchor < 0:
        out.append(_said("user", _GAP.join(waiting)))
    elif waiting:
        own.setdefault(anchor, []).extend(waiting)
    for at in sorted(own, reverse=True):
        out[at:at] = _said("user", _GAP.join(own[at])), _stand_in(head, _NOTED)
    return out


def _said(role: str, text: str) -> str:
    return message.encode({"role": role, "content": text})


def _stand_in(head: Head, text: str) -> str:
    """A filler assistant turn. It has reasoning if the chat's others do, or DeepSeek would refuse it."""
    reasoning = ', "reasoning_content": "-"' if head.reasons else ""
    return f'{{"role": "assistant", "content": "{text}"{reasoning}}}'


def _system(leading: list[str], pinned: str) -> list[str]:
    if len(leading) + bool(pinned) < 2:
        return [_said("system", pinned)] if pinned else leading
    bodies = _decoded(leading)
    if apart := [text for text, body in zip(leading, bodies, strict=True) if body.get(message.APART)]:
        return _system([text for text in leading if text not in apart], pinned) + apart
    contents = [body["content"] for body in bodies] + [pinned] * bool(pinned)
    if all(isinstance(content, str) for content in contents):
        return [message.encode(bodies[0] | {"content": _GAP.join(contents)})]
    kinds = {part["type"] for body in bodies for part in message.parts_of(body)}
    kind = "input_text" if "input_text" in kinds else "text"
    parts = [part for content in contents for part in message.as_parts(content, kind)]
    return [message.encode(bodies[0] | {"content": parts})]


def _answers(call: Slot, given: list[str], blocks: bool) -> list[str]:
    if not call.unanswered and len(given) == 1:
        return given
    blocks = blocks and not json.loads(call.shown).get("tool_calls")
    given = given + [message.encode(message.answer(id, message.NO_RESULT, blocks)) for id in call.unanswered]
    if blocks and len(given) > 1:
        return [message.encode(message.as_one([json.loads(result) for result in given]))]
    return given
