"""What every request passes before a route sees it: the login, the size limit and the safety headers."""

import re
from secrets import compare_digest
from urllib.parse import quote, unquote_to_bytes

from anyio import fail_after
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memdesk import MemdeskError
from memdesk._api.logins import PREFIX, Grant, Tokens
from memdesk._api.threads import TOKEN_CHECKS
from memdesk._frontends.http.errors import failure

MAX_BODY_BYTES = 16 * 1_048_576
OWNER = Grant(id="owner", name="owner")

_GUARDED = ("/v1", "/mcp", "/metrics")
_TOO_LARGE = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."
# Lists and objects are limited in number, because an empty one takes up to 50 times its size once parsed.
_MAX_CONTAINERS = 1_000_000
_TOO_MANY = f"body: is over the limit of {_MAX_CONTAINERS:,} lists and objects"
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_POLICY = "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; default-src 'self'"
# With trusted types, the browser itself refuses to make markup out of a string.
_CONSOLE_POLICY = f"{_POLICY}; require-trusted-types-for 'script'"
_DOCS_POLICY = f"{_POLICY} 'unsafe-inline' data: blob:"  # Swagger UI's page is an inline script.


class RequestChecks:
    """ASGI middleware that checks the token and the body's size, and adds the security headers.

    The token is accepted only in a header and never in a cookie, so a page on another site cannot make
    authenticated requests.
    """

    def __init__(self, app: ASGIApp, owner_token: str, tokens: Tokens, timeout: float | None = None) -> None:
        self._app, self._owner, self._tokens = app, owner_token.encode(), tokens
        self._timeout = timeout

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, body = scope["path"].removeprefix(scope.get("root_path", "")), bytearray()

        async def limited() -> Message:
            message = await receive()
            body.extend(message.get("body", b""))
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            if not message.get("more_body"):
                if (
                    _containers(body) > _MAX_CONTAINERS
                    and _containers(_STRING.sub(b"", body)) > _MAX_CONTAINERS
                ):
                    raise HTTPException(422, _TOO_MANY)
                body.clear()
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"], headers["Referrer-Policy"] = "nosniff", "no-referrer"
                headers["Cache-Control"] = "no-store" if path.startswith(_GUARDED) else "no-cache"
                headers["Content-Security-Policy"] = _DOCS_POLICY if path == "/docs" else _CONSOLE_POLICY
            await send(message)

        refusal = await self._admit(scope) if path.startswith(_GUARDED) else None
        return await (refusal or self._app)(scope, limited, with_headers)

    async def _admit(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        try:
            grant = await self._grant(secret.strip()) if scheme.lower() == "bearer" else None
        except (MemdeskError, TimeoutError):
            # The error is not quoted, since it may name the store's address and the caller is not yet known.
            return failure(503, "The token cannot be checked while the store does not answer.")
        if grant is None:
            return failure(
                401, "Send a valid token as `Authorization: Bearer`.", headers={"WWW-Authenticate": "Bearer"}
            )
        if int(headers.get("content-length") or 0) > MAX_BODY_BYTES:
            return failure(413, _TOO_LARGE)
        try:
            unquote_to_bytes(scope["raw_path"] + b"?" + scope["query_string"]).decode()
        except UnicodeDecodeError:
            # Lenient decoding could turn two different scopes in GBK into the same replacement characters.
            return failure(400, "The address must be percent-encoded UTF-8.")
        scope["query_string"] = quote(scope["query_string"], safe="%&=+").encode()
        scope["state"] = {**scope.get("state", {}), "grant": grant}
        # Routes match the path while it is still encoded, so that an id or a session may hold a slash.
        scope["path"] = quote(scope["raw_path"], safe="/%")
        return None

    async def _grant(self, secret: str) -> Grant | None:
        if compare_digest(secret.encode(), self._owner):
            return OWNER
        if not secret.startswith(PREFIX):
            return None  # It cannot be a stored token, so it need not queue for a look-up.
        with fail_after(self._timeout):
            return await TOKEN_CHECKS.run(self._tokens.grant_for, secret)


def _containers(json: bytes | bytearray) -> int:
    return json.count(b"[") + json.count(b"{")
