"""Routes that take conversations in, list them, and give a block for a prompt."""

from typing import Annotated

from fastapi import APIRouter, Query

from memdesk import Added, Context, Extracted, Page, SessionSummary, TranscriptMessage
from memdesk._api.threads import WRITES
from memdesk._frontends.http import bodies
from memdesk._frontends.http.access import (
    Cursor,
    Granted,
    Limit,
    Mem,
    Reading,
    ReadingSeveral,
    Writing,
    WritingOptionalScope,
    one_scope,
)

router = APIRouter(tags=["conversations"])


@router.post("/messages")
async def add(memory: Mem, grant: Granted, scope: WritingOptionalScope, body: bodies.Conversation) -> Added:
    """Keep what user and assistant said, word for word. It calls no model."""
    body.scope = one_scope(grant, scope, body.scope)
    return await WRITES.run(memory.add, **dict(body))


@router.get("/sessions")
def sessions(memory: Mem, scope: Reading, limit: Limit = 100, cursor: Cursor = None) -> Page[SessionSummary]:
    """The sessions that have messages, beginning with the one that spoke last."""
    return memory.sessions(scope, limit=limit, cursor=cursor)


@router.get("/transcript")
def transcript(
    memory: Mem,
    scope: Reading,
    session: Annotated[str | None, Query(description="Left out, the messages that have no session.")] = None,
    around: Annotated[str | None, Query(description="A message for the middle of the first page.")] = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[TranscriptMessage]:
    """A session's messages in order of arrival, each with the facts drawn from it."""
    return memory.transcript(session, scope, limit=limit, cursor=cursor, around=around)


@router.post("/context")
def context(memory: Mem, scopes: ReadingSeveral, body: bodies.ContextQuery) -> Context:
    """What is remembered that bears on the query, as a block for a prompt. It only reads."""
    return memory.context(scope=scopes, **dict(body))


@router.post("/extract")
def extract(memory: Mem, scope: Writing) -> Extracted:
    """Draw facts from the waiting messages here and now, with this server's extractor."""
    return memory.extract(scope)
