"""The tools. Their docstrings and the descriptions of their arguments are what the model reads."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Self

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from memdesk import Desk, DeskHit, Forgotten, Memory, Recalled, Receipt, Row
from memdesk.distinct import distinct_rows
from memdesk.memory import DEFAULT_SCOPE
from memdesk.tokens import Grant
from memdesk_store.records import DEFAULT_IMPORTANCE, to_json

_SESSIONS_NAMED = 20
_TEXTS_SHOWN, _CHARS_SHOWN = 50, 500
# The SDK reads a message of 200 levels at most, and five of them lead to a memory's metadata.
_METADATA_DEPTH = 195

Scope = Annotated[
    str | None,
    Field(
        description="Whose memories: a user, an agent or a project. Leave it out unless you were told one."
    ),
]
MemoryId = Annotated[str, Field(description="A memory's id, from search, list_memories or remember.")]
Session = Annotated[str | None, Field(description="The desk's session. Leave it out if there is only one.")]
Limit = Annotated[int, Field(ge=1, le=100, description="The most to return.")]


class Found(BaseModel):
    """A memory. `merged_from` has the ids of those merged into it."""

    id: str
    text: str
    status: str
    tags: list[str]
    metadata: dict[str, Any]
    created_at: datetime
    merged_from: list[str]

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls.model_validate(dict(row) | {"metadata": _within(row.metadata, _METADATA_DEPTH)})


class Match(Found):
    """A memory that a search found. `wordings` has the other texts merged into it, which may add a detail."""

    wordings: list[str] = Field(default_factory=list)


def _within(value: object, depth: int) -> object:
    """The value, with JSON text in place of each list or dict whose items lie deeper than `depth`."""
    if not value or not isinstance(value, dict | list):
        return value
    if depth == 0:
        return to_json(value)
    if isinstance(value, list):
        return [_within(item, depth - 1) for item in value]
    return {key: _within(item, depth - 1) for key, item in value.items()}


class Erasure(Forgotten):
    """`texts` has the first 50 distinct texts of the memories named, by one id each and cut if long."""

    texts: dict[str, str] = Field(default_factory=dict)


class Memories(BaseModel):
    hits: list[Match]


class Listing(BaseModel):
    memories: list[Found]
    next_cursor: str | None


class Archived(BaseModel):
    hits: list[DeskHit]


class Tools:
    def __init__(self, memory: Memory, grant_of: Callable[[Context[Any, Any]], Grant]) -> None:
        self._memory, self._grant_of = memory, grant_of

    def remember(
        self,
        context: Context[Any, Any],
        text: Annotated[
            str, Field(description="One fact that stands alone, with names for pronouns, in any language.")
        ],
        tags: Annotated[list[str] | None, Field(description="Labels that a search can filter by.")] = None,
        importance: Annotated[float, Field(ge=0, le=1)] = DEFAULT_IMPORTANCE,
        metadata: Annotated[dict[str, Any] | None, Field(description="Any JSON to keep with it.")] = None,
        replaces: Annotated[
            str | None, Field(description="The id of a memory that this one makes out of date.")
        ] = None,
        dedupe: Annotated[
            bool, Field(description="False for an event that really repeats, such as a dose taken.")
        ] = True,
        ttl: Annotated[float | None, Field(gt=0, description="Seconds until this write is erased.")] = None,
        scope: Scope = None,
    ) -> Receipt:
        """Store a fact, preference or decision for later conversations.

        If a fact has changed, search for the old memory and pass its id as `replaces`; it is kept as history.
        Say again any part of the old memory that still holds. A part that was also stored on its own is
        active again, and is named in the receipt's `reactivated`: replace that too if it is out of date.
        The receipt's status is `active` for a new memory, `merged` if `survivor_id` says it already, or
        `spooled` if it is safe on disk until the store is back. All three are success: do not send it again.
        """
        scope = self._scope(context, scope, write=True)
        return self._memory.ingest(
            text, scope, tags or (), importance, metadata, dedupe=dedupe, replaces=replaces, ttl=ttl
        )

    def search(
        self,
        context: Context[Any, Any],
        query: Annotated[str, Field(description="A question, or words that the memory is likely to hold.")],
        limit: Limit = 10,
        tags: Annotated[list[str] | None, Field(description="Only memories with all these tags.")] = None,
        where: Annotated[
            dict[str, Any] | None, Field(description="Only memories with these values in their metadata.")
        ] = None,
        history: Annotated[bool, Field(description="Also find memories that were replaced.")] = False,
        scope: Scope = None,
    ) -> Memories:
        """Find stored memories, best match first. If none fits, try other words or the other language."""
        scope = self._scope(context, scope, write=False)
        hits = self._memory.search(query, scope, limit, tags, where, history=history)
        return Memories(hits=[Match.of(hit) for hit in hits])

    def list_memories(
        self,
        context: Context[Any, Any],
        limit: Limit = 20,
        cursor: Annotated[str | None, Field(description="The last page's `next_cursor`.")] = None,
        scope: Scope = None,
    ) -> Listing:
        """List what is stored, newest first, such as when asked what you remember. For one topic, use search.

        If `next_cursor` is not null there is more: pass it as `cursor`.
        """
        scope = self._scope(context, scope, write=False)
        page = self._memory.page(scope, limit=limit, cursor=cursor, newest_first=True)
        return Listing(memories=[Found.of(row) for row in page.items], next_cursor=page.next_cursor)

    def forget(
        self,
        context: Context[Any, Any],
        id: MemoryId,
        scope: Scope = None,
        everywhere: Annotated[
            bool, Field(description="Also erase the longer memories and earlier versions that tell the fact.")
        ] = False,
        dry_run: Annotated[
            bool, Field(description="Erase nothing, and show what would go and stay.")
        ] = False,
    ) -> Erasure:
        """Erase a memory, its duplicates and all that was merged into it. This cannot be undone.

        That includes any shorter memory that it contains, even one stored separately: forgetting "Lives in
        Porto. Is allergic to nuts." also erases "Is allergic to nuts." To keep one, first call revert with
        its id, from `merged_from`.
        Use it only when the user asks you to forget. To correct a memory, call remember with `replaces`.
        `kept` in the result names other memories that still tell the fact. Call with `dry_run` first to read
        them, since `everywhere` erases each of them whole, with whatever else it says.
        """
        scope = self._scope(context, scope, write=True)
        result = self._memory.forget(id, scope, everywhere=everywhere, dry_run=dry_run)
        named = (*(result.erased if dry_run else ()), *result.kept)
        texts = {
            row.id: row.text[:_CHARS_SHOWN] + "…" * (len(row.text) > _CHARS_SHOWN)
            for row in distinct_rows(self._memory, named, scope)[:_TEXTS_SHOWN]
        }
        return Erasure(**dict(result), texts=texts)

    def revert(self, context: Context[Any, Any], id: MemoryId, scope: Scope = None) -> Found:
        """Undo a wrong merge or replacement, and return the memory that is active again.

        For a merge, pass the id of the memory that was absorbed: a `merged` receipt's `id`, or one from a
        hit's `merged_from`. For a replacement, pass either id. The two texts are never merged again.
        """
        return Found.of(self._memory.revert(id, self._scope(context, scope, write=True)))

    def desk_find(
        self,
        context: Context[Any, Any],
        query: Annotated[str, Field(description="Words that the item holds: a name, a code, a topic.")],
        session: Session = None,
        limit: Limit = 5,
        scope: Scope = None,
    ) -> Archived:
        """Search the messages, tool results and notes that have left an agent session's desk, which is its
        context window. Returns refs to read with desk_recall. For lasting facts, use search instead."""
        return Archived(hits=self._desk(session, self._scope(context, scope, write=False)).find(query, limit))

    def desk_recall(
        self,
        context: Context[Any, Any],
        ref: Annotated[str, Field(description="The item's ref, such as r12, from desk_find or a pointer.")],
        session: Session = None,
        page: Annotated[int, Field(ge=1, description="The page of a long item.")] = 1,
        scope: Scope = None,
    ) -> Recalled:
        """Read an archived item word for word, and put it back on its desk. If `pages` is more than 1,
        call again for the other pages."""
        return self._desk(session, self._scope(context, scope, write=True)).recall(ref, page)

    def _scope(self, context: Context[Any, Any], named: str | None, *, write: bool) -> str:
        """Every tool gets its scope from here, and from nowhere else."""
        grant = self._grant_of(context)
        if write and grant.read_only:
            raise ToolError("This connection may only read.")
        if grant.scopes is None:
            return DEFAULT_SCOPE if named is None else named
        if named is None:
            named = grant.scopes[0] if len(set(grant.scopes)) == 1 else DEFAULT_SCOPE
        if named not in grant.scopes:
            raise ToolError(f"This connection is limited to the scope {_either(grant.scopes)}.")
        return named

    def _desk(self, session: str | None, scope: str) -> Desk:
        sessions = self._memory.desks(scope)
        if not sessions:
            raise ToolError("This scope has no desk. To find memories, use search.")
        if session is None and len(sessions) == 1:
            session = sessions[0]
        if session not in sessions:
            more = f" (the first of {len(sessions):,})" if len(sessions) > _SESSIONS_NAMED else ""
            raise ToolError(f"session: must be {_either(sessions[:_SESSIONS_NAMED])}{more}.")
        return self._memory.desk(session, scope=scope, create=False)


def _either(names: list[str]) -> str:
    return " or ".join(map(repr, names))
