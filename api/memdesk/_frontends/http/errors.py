"""Gives every error response the same JSON form."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from memdesk import (
    BudgetError,
    ConflictError,
    FormatError,
    InvalidInputError,
    MemdeskError,
    NotFoundError,
)
from memdesk_store.errors import FAULTS_NAMED
from memdesk_store.limits import MAX_MESSAGE_DEPTH, MAX_METADATA_DEPTH

TOO_DEEP = (
    f"is nested too deeply. Metadata may have {MAX_METADATA_DEPTH} levels, and a message {MAX_MESSAGE_DEPTH}."
)
_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "invalid_input",
    500: "internal",
    503: "unavailable",
}
# The first match applies. Any other MemdeskError is the server's fault and not the caller's.
_KINDS: tuple[tuple[type[MemdeskError], int, str], ...] = (
    (InvalidInputError, 422, "invalid_input"),
    (NotFoundError, 404, "not_found"),
    (BudgetError, 409, "over_budget"),
    (ConflictError, 409, "conflict"),
    (FormatError, 409, "newer_format"),
    (MemdeskError, 503, "unavailable"),
)


class Problem(BaseModel):
    code: str
    message: str


class ErrorBody(BaseModel):
    error: Problem


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody} for status in (400, 401, 403, 404, 409, 413, 422, 503)
}


def failure(status: int, message: str, code: str = "", headers: Mapping[str, str] | None = None) -> Response:
    if status == 503:
        headers = {"Retry-After": "1"}
    # The JSON is escaped to ASCII, since the message may quote a key that has an unpaired surrogate.
    body = json.dumps({"error": {"code": code or _CODES.get(status, "error"), "message": message}})
    return Response(body, status, headers, "application/json")


def classify(error: MemdeskError) -> tuple[int, str]:
    return next((status, code) for kind, status, code in _KINDS if isinstance(error, kind))


def from_error(error: MemdeskError) -> Response:
    status, code = classify(error)
    return failure(status, str(error), code)


def _in_words(fault: Mapping[str, Any], request: Request) -> str:
    place = fault["loc"][1:] or fault["loc"]
    if fault["type"] == "json_invalid":
        cause = fault.get("ctx", {}).get("error", fault["msg"])
        where = f" at character {place[0] + 1}" if isinstance(place[0], int) else ""
        return f"body: is not valid JSON{where}: {cause}"
    if fault["type"] == "extra_forbidden" and tuple(place) == ("scope",):
        operation = request.app.state.operations[request.scope["route"].name]
        if any(each["name"] == "scope" for each in operation.get("parameters", ())):
            return "scope: this route takes it in the address, as ?scope=, and not in the body"
    return f"{'.'.join(map(str, place))}: {fault['msg'].removeprefix('Value error, ')}"


def install(app: FastAPI) -> None:
    @app.exception_handler(MemdeskError)
    async def ours(_: Request, error: MemdeskError) -> Response:
        return from_error(error)

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> Response:
        message = f"body: {TOO_DEEP}" if isinstance(error.__cause__, RecursionError) else error.detail
        return failure(error.status_code, message, headers=error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return failure(422, "body: must be JSON, sent with `Content-Type: application/json`")
        return failure(422, "; ".join(_in_words(fault, request) for fault in error.errors()[:FAULTS_NAMED]))

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, error: ClientDisconnect) -> Response:
        return failure(400, "The body did not arrive whole.")  # Otherwise it is logged as a bug.

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        return failure(500, "The server failed. Its log has the cause.")
