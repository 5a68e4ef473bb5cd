"""Routes for memories and proposals."""

import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query

from memdesk import (
    AuditEntry,
    Forgotten,
    Hit,
    InvalidInputError,
    MemdeskError,
    Page,
    Proposal,
    Receipt,
    Row,
    Version,
)
from memdesk._api.threads import BATCHES, WRITES
from memdesk._frontends.http import bodies
from memdesk._frontends.http.access import (
    MAX_BATCH,
    Cursor,
    Granted,
    Limit,
    Mem,
    Name,
    Reading,
    ReadingSeveral,
    Writing,
    WritingOptionalScope,
    offset_of,
    one_scope,
    paged,
)
from memdesk._frontends.http.errors import Problem, classify
from memdesk._frontends.http.forget_preview import ForgetPreview, preview_forget
from memdesk_store.models import Kind

router = APIRouter(tags=["memories"])


@router.post("/memories")
async def ingest(memory: Mem, grant: Granted, scope: WritingOptionalScope, body: bodies.NewMemory) -> Receipt:
    """Store a memory. The receipt says what the gate decided."""
    fields: dict[str, Any] = dict(body) | {"scope": one_scope(grant, scope, body.scope)}
    return await WRITES.run(memory.ingest, **fields)


@router.post("/memories/batch")
async def ingest_many(
    memory: Mem, grant: Granted, scope: WritingOptionalScope, body: bodies.Batch
) -> list[bodies.Outcome]:
    """Store memories in one scope, with an outcome for each. If one is malformed, none is stored."""
    scope = one_scope(grant, scope, body.scope, *(item.scope for item in body.memories))
    return [
        bodies.Outcome(error=Problem(code=classify(outcome)[1], message=str(outcome)))
        if isinstance(outcome, MemdeskError)
        else bodies.Outcome(receipt=outcome)
        for outcome in await BATCHES.run(memory.try_ingest_many, body.memories, scope)
    ]


@router.get("/memories")
def list_rows(
    memory: Mem,
    scope: Reading,
    status: Literal["active", "merged", "superseded", "all"] = "active",
    newest_first: bool = False,
    id: Annotated[
        list[str] | None, Query(max_length=MAX_BATCH, description="Only these, of any status.")
    ] = None,
    tag: Annotated[list[str] | None, Query(description="A tag that a row must have.")] = None,
    where: Annotated[str | None, Query(description="JSON that its metadata must satisfy.")] = None,
    kind: Kind | None = None,
    session: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Row]:
    filters: dict[str, Any] = {"tags": tag, "where": _parse_where(where), "kind": kind, "session": session}
    if id and any(value is not None for value in filters.values()):
        raise InvalidInputError("id: cannot be used with tag, where, kind or session")
    if id:
        return paged(memory.get_many(id, scope), cursor, limit)
    wanted = None if status == "all" else status
    return memory.page(scope, wanted, limit=limit, cursor=cursor, newest_first=newest_first, **filters)


def _parse_where(text: str | None) -> object:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInputError('where: must be JSON, such as {"source": "chat"}') from None


@router.post("/memories/forget")
def forget_where(memory: Mem, scope: Writing, body: bodies.Matching, dry_run: bool = False) -> Forgotten:
    """Erase each write whose own tags, metadata and session match. An empty filter is refused.

    `kept` names the equal writes that do not match. With `dry_run` nothing is erased.
    """
    return memory.forget_where(scope, **dict(body), dry_run=dry_run)


@router.get("/memories/{id}")
def get_row(memory: Mem, scope: Reading, id: Name) -> Row:
    return memory.get(id, scope)


@router.patch("/memories/{id}")
def update(memory: Mem, scope: Writing, id: Name, body: bodies.Changes) -> Row:
    """Change a memory. A new `text` is a replacement, so the row that is returned has a new id."""
    return memory.update(id, scope, **{name: getattr(body, name) for name in body.model_fields_set})


@router.delete("/memories/{id}")
def forget(
    memory: Mem, scope: Writing, id: Name, everywhere: bool = False, dry_run: bool = False
) -> Forgotten:
    """Erase the row, the rows that say the same, and all merged beneath them.

    `kept` names the rows that still tell the fact, and `everywhere` erases those too. With `dry_run` the
    answer is the same and nothing is erased.
    """
    return memory.forget(id, scope, everywhere=everywhere, dry_run=dry_run)


@router.post("/memories/{id}/discard", status_code=204)
def discard(memory: Mem, scope: Writing, id: Name) -> None:
    """Erase this one write alone."""
    memory.discard(id, scope)


@router.get("/memories/{id}/forgotten-with")
def forgotten_with(
    memory: Mem, scope: Reading, id: Name, limit: Limit = 100, cursor: Cursor = None
) -> Page[Row]:
    """A row for each other text that forgetting this one would erase."""
    return paged(memory.forgotten_with(id, scope), cursor, limit)


@router.get("/memories/{id}/forget-preview")
def forget_preview(memory: Mem, scope: Reading, id: Name) -> ForgetPreview:
    """The dry runs of a forget, with and without `everywhere`, by text and not by id."""
    return preview_forget(memory, id, scope)


@router.post("/memories/{id}/revert")
def revert(memory: Mem, scope: Writing, id: Name, body: bodies.Undoing | None = None) -> Row:
    """Undo the row's merge or replacement, and return the row brought back."""
    return memory.revert(id, scope, **dict(body or ()))


@router.get("/memories/{id}/replaced")
def replaced(memory: Mem, scope: Reading, id: Name, limit: Limit = 100, cursor: Cursor = None) -> Page[Row]:
    """The rows that this one replaced directly, and that a revert can bring back."""
    return paged(memory.replaced(id, scope), cursor, limit)


@router.get("/memories/{id}/history")
def history(
    memory: Mem,
    scope: Reading,
    id: Name,
    newest_first: bool = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[AuditEntry]:
    return paged(memory.history(id, scope)[:: -1 if newest_first else 1], cursor, limit)


@router.get("/memories/{id}/versions")
def versions(
    memory: Mem,
    scope: Reading,
    id: Name,
    newest_first: bool = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Version]:
    """The row's survivor with its earlier and later versions, outdated ones included."""
    return paged(memory.versions(id, scope)[:: -1 if newest_first else 1], cursor, limit)


@router.post("/search")
def search(memory: Mem, scopes: ReadingSeveral, body: bodies.Search) -> Page[Hit]:
    """It only reads. It is a POST so that the query stays out of access logs."""
    offset, options = offset_of(body.cursor), dict(body)
    del options["cursor"], options["limit"]
    hits = memory.search(scope=scopes, offset=offset, limit=body.limit + 1, **options)
    return Page(
        items=hits[: body.limit], next_cursor=str(offset + body.limit) if hits[body.limit :] else None
    )


@router.get("/proposals")
def proposals(memory: Mem, scope: Reading, limit: Limit = 100, cursor: Cursor = None) -> Page[Proposal]:
    return paged(memory.proposals(scope), cursor, limit)


@router.post("/proposals/{id}/accept")
def accept(memory: Mem, scope: Writing, id: Name, body: bodies.Acceptance | None = None) -> Row:
    """Returns the row left active. Reverting the other row undoes it."""
    return memory.accept(id, scope, **dict(body or ()))


@router.post("/proposals/{id}/reject", status_code=204)
def reject(memory: Mem, scope: Writing, id: Name, body: bodies.Answer | None = None) -> None:
    memory.reject(id, scope, **dict(body or ()))


@router.post("/proposals/reopen", status_code=204)
def reopen(memory: Mem, scope: Writing, body: bodies.Pair) -> None:
    """Undo the rejection of two rows: the ban is lifted, and their proposal is open again."""
    memory.reopen(body.row_id, body.target_id, scope)
