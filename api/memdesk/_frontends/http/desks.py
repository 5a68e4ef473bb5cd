"""Routes for desks. They count tokens with the default counter."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query

from memdesk import BigDesk, Desk, DeskHit, DeskItem, DeskStats, Draft, Page, Recalled, Rendered
from memdesk._frontends.http import bodies
from memdesk._frontends.http.access import Cursor, Limit, Mem, Name, Reading, Writing, paged
from memdesk._frontends.http.bodies import Json

router = APIRouter(prefix="/desks", tags=["desks"])


def _to_read(memory: Mem, scope: Reading, session: Name) -> Desk:
    return memory.desk(session, scope=scope, create=False)


def _to_change(memory: Mem, scope: Writing, session: Name) -> Desk:
    return memory.desk(session, scope=scope, create=False)


Read = Annotated[Desk, Depends(_to_read)]
Change = Annotated[Desk, Depends(_to_change)]


@router.get("")
def list_desks(
    memory: Mem,
    scope: Reading,
    contains: Annotated[str, Query(description="A part of the name, in any case.")] = "",
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[str]:
    part = contains.casefold()
    return paged([name for name in memory.desks(scope) if part in name.casefold()], cursor, limit)


@router.put("/{session}")
def open_desk(
    memory: Mem, scope: Writing, session: Name, body: bodies.DeskOptions | None = None
) -> DeskStats:
    """Create the desk, or change its budget. The other routes need it to exist."""
    options = body.model_dump(exclude_unset=True) if body else {}
    return memory.desk(session, scope=scope, **options).stats()


@router.get("/{session}")
def desk_stats(desk: Read) -> DeskStats:
    return desk.stats()


@router.delete("/{session}", status_code=204)
def delete_desk(desk: Change) -> None:
    desk.delete()


@router.get("/{session}/big")
def big_desk(desk: Read) -> BigDesk:
    return desk.big_desk()


@router.put("/{session}/big", status_code=204)
def restore_big_desk(desk: Change, body: bodies.NewBigDesk) -> None:
    desk.restore_big_desk(body)


@router.put("/{session}/pins/{name}", status_code=204)
def pin(desk: Change, name: Literal["identity", "index"], body: bodies.Text) -> None:
    desk.pin(name, body.text)


@router.post("/{session}/epochs", status_code=204)
def roll_epoch(desk: Change, body: bodies.Epoch) -> None:
    desk.roll_epoch(**dict(body))


@router.post("/{session}/compress")
def compress(desk: Change) -> Draft:
    """Summarise what was evicted in this epoch, here and now."""
    return desk.compress()


@router.post("/{session}/compress-later", status_code=204)
def compress_later(desk: Change) -> None:
    desk.compress_later()


@router.get("/{session}/draft")
def draft(desk: Read) -> Draft | None:
    return desk.draft()


@router.put("/{session}/focus", status_code=204)
def focus(desk: Change, body: bodies.Focus) -> None:
    desk.focus(**body.model_dump(exclude_unset=True))


@router.post("/{session}/turns", status_code=204)
def next_turn(desk: Change, body: bodies.Once | None = None) -> None:
    desk.next_turn(**dict(body or {}))


@router.get("/{session}/render")
def render(desk: Read) -> Rendered:
    return desk.render()


@router.post("/{session}/items")
def put(desk: Change, body: bodies.NewItem) -> DeskItem:
    return desk.put(**dict(body))


@router.get("/{session}/items")
def items(
    desk: Read,
    evicted: bool | None = None,
    pinned: bool | None = None,
    newest_first: bool = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[DeskItem]:
    found = [
        item for item in desk.items() if evicted in (None, item.evicted) and pinned in (None, item.pinned)
    ]
    return paged(found[::-1] if newest_first else found, cursor, limit)


@router.get("/{session}/items/{ref}")
def read(desk: Read, ref: Name) -> bodies.Text:
    """The item's whole text, leaving the desk as it is."""
    return bodies.Text(text=desk.read(ref))


@router.get("/{session}/items/{ref}/message")
def read_message(desk: Read, ref: Name) -> Json:
    return desk.read_message(ref)


@router.post("/{session}/items/{ref}/recall")
def recall(desk: Change, ref: Name, page: int = 1) -> Recalled:
    return desk.recall(ref, page)


@router.post("/{session}/items/{ref}/release", status_code=204)
def release(desk: Change, ref: Name) -> None:
    desk.release(ref)


@router.post("/{session}/find")
def find(desk: Read, body: bodies.Find) -> list[DeskHit]:
    """It only reads."""
    return desk.find(body.query, body.limit)


@router.post("/{session}/preload")
def preload(desk: Change, body: bodies.Intent) -> list[DeskItem]:
    return desk.preload(body.intent)


@router.post("/{session}/messages")
def append(desk: Change, body: bodies.NewMessages) -> bodies.Messages:
    """Add to the chat, and get what to send."""
    desk.append(*body.messages, id=body.id)
    return bodies.Messages(messages=desk.messages())


@router.get("/{session}/messages")
def messages(desk: Read) -> bodies.Messages:
    return bodies.Messages(messages=desk.messages())


@router.put("/{session}/messages")
def fit(desk: Change, body: bodies.Messages) -> bodies.Messages:
    """Give the whole history, and get what to send."""
    return bodies.Messages(messages=desk.fit(body.messages))


@router.get("/{session}/anthropic-request")
def anthropic_request(desk: Read, older_model: bool = False) -> Json:
    return desk.anthropic_request(older_model=older_model)


@router.get("/{session}/tools")
def tools(desk: Read, style: Literal["openai", "anthropic", "responses"] = "openai") -> list[Json]:
    return desk.tools(style)


@router.get("/{session}/tool-calls")
def waiting_calls(desk: Read) -> list[Json]:
    """The model's latest tool calls that have no result yet."""
    return desk.waiting_calls()


@router.post("/{session}/tool-calls")
def run_tool(desk: Change, call: Json) -> Json:
    """Answer the model's call to one of the desk's tools, with a message to append."""
    return desk.run_tool(call)
