"""Facts about HTTP routes and MCP tools, read from their JSON schemas.

A schema's name never travels, so its fields are listed under each route or tool that uses it.
"""

import asyncio
import json
from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from mcp.server import MCPServer

from tests.compat.facts import TAKEN, fact, optional, part

Schema = dict[str, Any]

# Only the page at /docs calls these, and a library makes both it and them.
_NOT_OURS = ("/static-offline-docs", "/docs/oauth2-redirect")


def of_http(app: FastAPI) -> Iterator[str]:
    # The document leaves out some routes, such as /metrics and /mcp.
    for route in iter_route_contexts(app.routes):
        if route.path not in _NOT_OURS:
            yield from (fact(f"{method} {route.path}", "route") for method in route.methods or ["ANY"])
    document = app.openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield from _of_operation(f"{method.upper()} {path}", operation, document)


def of_mcp(server: MCPServer[Any]) -> Iterator[str]:
    for tool in asyncio.run(server.list_tools()):
        yield fact(tool.name, "tool")
        yield from _of_input(tool.name, tool.input_schema, tool.input_schema)
        if tool.output_schema:
            yield from _of_output(part(tool.name, "result"), tool.output_schema, tool.output_schema)


def _of_operation(route: str, operation: Schema, document: Schema) -> Iterator[str]:
    yield fact(route, f"operation {operation['operationId']}")
    for each in operation.get("parameters", ()):
        parameter = part(route, f"{each['in']} {each['name']}")
        yield from _of_field(parameter, each["schema"], each.get("required", False), document)
    if body := operation.get("requestBody"):
        for media, content in body["content"].items():
            yield fact(part(route, "body"), f"may be sent as {media}")
            yield from _of_field(
                part(route, "body"), content["schema"], body.get("required", False), document
            )
    for status, response in operation["responses"].items():
        # Every route has the same errors, so their fields are listed once.
        subject = part(route, status) if status < "400" else "any error"
        yield fact(subject, "response")
        for content in response.get("content", {}).values():
            yield from _of_output(subject, content.get("schema", {}), document)


def _of_field(
    subject: str, schema: Schema, required: bool, root: Schema, within: tuple[Schema, ...] = ()
) -> Iterator[str]:
    """An input has a line for each type, since it may come to accept more."""
    yield from (fact(subject, f"{TAKEN} as {name}") for name in _types(schema, root))
    if not required:
        yield optional(subject, _json(schema["default"]) if "default" in schema else None)
    yield from _of_input(subject, schema, root, within)


def _of_input(subject: str, schema: Schema, root: Schema, within: tuple[Schema, ...] = ()) -> Iterator[str]:
    for form in _forms(schema, root):
        if form in within:
            continue
        yield from _values(subject, form)
        for name, inner in form.get("properties", {}).items():
            required = name in form.get("required", ())
            yield from _of_field(part(subject, name), inner, required, root, (*within, form))
        for inner in _elements(form):
            yield from (fact(subject, f"may hold {name}") for name in _types(inner, root))
            yield from _of_input(subject, inner, root, (*within, form))


def _of_output(subject: str, schema: Schema, root: Schema, within: tuple[Schema, ...] = ()) -> Iterator[str]:
    """An output has one line for all its types, since a reader would not expect another."""
    yield fact(subject, f"given as {' or '.join(_types(schema, root))}")
    for form in _forms(schema, root):
        if form in within:
            continue
        yield from _values(subject, form)
        for name, inner in form.get("properties", {}).items():
            yield from _of_output(part(subject, name), inner, root, (*within, form))
        for inner in _elements(form):
            yield from _of_output(part(subject, "each"), inner, root, (*within, form))


def _forms(schema: Schema, root: Schema) -> Iterator[Schema]:
    """The alternatives that a schema allows, with references followed."""
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        yield from _forms(target, root)
    elif alternatives := schema.get("anyOf") or schema.get("oneOf"):
        for each in alternatives:
            yield from _forms(each, root)
    else:
        yield schema


def _types(schema: Schema, root: Schema) -> list[str]:
    return sorted({form.get("type", "anything") for form in _forms(schema, root)})


def _elements(form: Schema) -> list[Schema]:
    return [inner for key in ("items", "additionalProperties") if isinstance(inner := form.get(key), dict)]


def _values(subject: str, form: Schema) -> Iterator[str]:
    for value in [form["const"]] if "const" in form else form.get("enum", ()):
        yield fact(subject, f"may be {_json(value)}")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
