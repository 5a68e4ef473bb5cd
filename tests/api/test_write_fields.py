"""A write's fields are those of `Record`, whichever way the write comes in or goes out."""

from inspect import signature

import anyio
import typer

from memdesk import Memory, Record
from memdesk._api.transfer.format import RowLine
from memdesk._frontends.cli.app import app
from memdesk.mcp import create_server
from memdesk.server import create_app

CLI_NAMES = {"texts": "text", "no_dedupe": "dedupe"}


def test_every_front_end_has_every_field_of_a_record(memory):
    command = typer.main.get_command(app).commands["ingest"]
    tools = {tool.name: tool for tool in anyio.run(create_server(memory).list_tools)}
    offered = {
        "Memory.ingest": signature(Memory.ingest).parameters,
        "memdesk ingest": [CLI_NAMES.get(each.name, each.name) for each in command.params],
        "POST /v1/memories": create_app(memory).openapi()["components"]["schemas"]["NewMemory"]["properties"],
        "MCP's remember": tools["remember"].input_schema["properties"],
        "RowLine": RowLine.model_fields,
    }
    lacking = {place: Record.model_fields.keys() - set(names) for place, names in offered.items()}
    assert lacking == {place: set() for place in offered}
