"""The routes' shared parameters. A route gets its scope only from here, once the token may use it."""

from collections.abc import Sequence
from typing import Annotated, TypeVar
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Path, Query, Request
from pydantic import AfterValidator, WithJsonSchema

from memdesk import InvalidInputError, Memory, Page
from memdesk._api.logins import Grant
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk_store.limits import MAX_SEARCH_SCOPES

T = TypeVar("T")

MAX_BATCH = 1_000


async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


async def _grant(request: Request) -> Grant:
    grant: Grant = request.state.grant
    return grant


Mem = Annotated[Memory, Depends(_memory)]
Granted = Annotated[Grant, Depends(_grant)]
ScopeName = Annotated[str, Query(min_length=1, description="A user, an agent or a project.")]
_NAME = {"type": "string", "minLength": 1}
ScopeNames = Annotated[
    str,
    Query(description="A user, an agent or a project. Repeat it to rank several as one collection."),
    WithJsonSchema({"anyOf": [_NAME, {"type": "array", "items": _NAME, "maxItems": MAX_SEARCH_SCOPES}]}),
]


async def no_stray_arguments(request: Request) -> None:
    """Refuse a query parameter or a body that the route does not take.

    If a misspelt or misplaced `scope` or `dry_run` were ignored, the route would do the wrong thing.
    """
    operation = request.app.state.operations[request.scope["route"].name]
    known = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
    takes = f"Its query may have: {', '.join(known)}." if known else "It has no query parameters."
    if stray := [name for name in request.query_params if name not in known]:
        raise InvalidInputError(f"{stray[0]}: is not a parameter of this route. {takes}")
    if "requestBody" not in operation and (await request.body()).strip() not in (b"", b"{}", b"null"):
        raise InvalidInputError(f"body: this route takes none. {takes}")


def allow(grant: Grant, scope: str | None, *, write: bool, assumed: bool = False) -> None:
    """Raise a 403 error unless the grant permits this access.

    A `scope` of None means the whole store. `assumed` means that the request named no scope.
    """
    if grant.scopes is not None and scope not in grant.scopes:
        hint = f" No scope was named, so `{scope}` was assumed. Pass ?scope=." if assumed else ""
        raise HTTPException(403, f"This token is limited to other scopes.{hint}")
    if write and grant.read_only:
        raise HTTPException(403, "This token may only read.")


def one_scope(grant: Grant, *named: str | None) -> str:
    """The scope to write to, for a route that takes it in the URL or in the body."""
    scopes = {scope for scope in named if scope is not None}
    if not scopes:
        allow(grant, DEFAULT_SCOPE, write=True, assumed=True)
        return DEFAULT_SCOPE
    for scope in scopes:
        allow(grant, scope, write=True)
    if len(scopes) > 1:
        raise InvalidInputError("scope: the request names two different scopes")
    return scopes.pop()


async def _to_read(request: Request, grant: Granted, scope: ScopeName = DEFAULT_SCOPE) -> str:
    allow(grant, scope, write=False, assumed="scope" not in request.query_params)
    return scope


async def _several_to_read(request: Request, grant: Granted, scope: ScopeNames = DEFAULT_SCOPE) -> list[str]:
    scopes = request.query_params.getlist("scope") or [scope]
    for each in scopes:
        allow(grant, each, write=False, assumed="scope" not in request.query_params)
    return scopes


async def _to_write(request: Request, grant: Granted, scope: ScopeName = DEFAULT_SCOPE) -> str:
    allow(grant, scope, write=True, assumed="scope" not in request.query_params)
    return scope


async def _named_to_write(grant: Granted, scope: ScopeName) -> str:
    allow(grant, scope, write=True)
    return scope


async def _optional_to_write(
    grant: Granted, scope: Annotated[str | None, Query(min_length=1)] = None
) -> str | None:
    """The scope in the URL, if any, for a route whose body may name the scope instead.

    The route must still call `allow` for the scope that it uses.
    """
    allow(grant, scope or (grant.scopes or [DEFAULT_SCOPE])[0], write=True)
    return scope


async def _all_to_read(grant: Granted) -> None:
    allow(grant, None, write=False)


async def _all_to_write(grant: Granted) -> None:
    allow(grant, None, write=True)


Reading = Annotated[str, Depends(_to_read)]
ReadingSeveral = Annotated[list[str], Depends(_several_to_read)]
Writing = Annotated[str, Depends(_to_write)]
WritingNamed = Annotated[str, Depends(_named_to_write)]
WritingOptionalScope = Annotated[str | None, Depends(_optional_to_write)]
READS_ALL, WRITES_ALL = [Depends(_all_to_read)], [Depends(_all_to_write)]

Name = Annotated[
    str, Path(description="Percent-encoded."), AfterValidator(lambda name: unquote(name, errors="strict"))
]
Limit = Annotated[int, Query(ge=1, le=MAX_BATCH)]
Cursor = Annotated[str | None, Query(description="The last page's `next_cursor`.")]


def offset_of(cursor: str | None) -> int:
    if cursor is not None and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 16):
        raise InvalidInputError("cursor: must be the next_cursor of a page")
    return int(cursor or 0)


def paged(items: Sequence[T], cursor: str | None, limit: int) -> Page[T]:
    start = offset_of(cursor)
    more = start + limit < len(items)
    return Page(items=list(items[start : start + limit]), next_cursor=str(start + limit) if more else None)
