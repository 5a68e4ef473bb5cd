"""Input with very many faults, or very many levels."""

import json
import tracemalloc
from contextlib import contextmanager

import pytest
from mcp import Client
from pydantic import ValidationError
from pydantic_core import from_json

from memdesk import InvalidInputError, Record
from memdesk.mcp import create_server

MANY = 20_000
BAD = [0] * MANY
UNKNOWN = {f"field {n}": 0 for n in range(MANY)}
JSON = {"Content-Type": "application/json", "Accept": "application/json"}


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.fixture
def faults(monkeypatch):
    """The number of faults in each validation error that was looked at."""
    counts, errors = [], ValidationError.errors

    def counting(self, **options):
        counts.append(self.error_count())
        return errors(self, **options)

    monkeypatch.setattr(ValidationError, "errors", counting)
    return counts


@contextmanager
def allocating_under(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


def test_every_body_is_refused_at_its_first_faults(http, memory, app, faults):
    memory.desk("s")
    lists = dict.fromkeys(("tags", "memories", "messages", "directories"), BAD)
    bodies = [lists | UNKNOWN, BAD, {"memories": [{"tags": BAD[:100]}] * 200}, {"memories": [UNKNOWN]}]
    for path, methods in app.openapi()["paths"].items():
        address = path.format(session="s", name="index", id="a", ref="r1", run_id="a")
        for method in (method for method in methods if "requestBody" in methods[method]):
            for body in bodies[: 4 if "batch" in path else 2]:
                query = {} if path == "/v1/gate" else {"scope": "default"}
                assert http.request(method, address, params=query, json=body).status_code == 422, path
    assert 0 < max(faults) < 10


def test_a_restored_record_fails_at_its_first_faults_and_the_rest_go_on(http, memory, faults):
    memory.ingest("Mara keeps bees.")
    memory.desk("s").put("A note.")
    header, *records = memory.export("default")
    by_type = {record["type"]: record for record in records}
    desk = by_type["desk"]["desk"]
    parts = [
        *({name: BAD} for name in ("slots", "catalogue")),
        {"originals": UNKNOWN},
        {"head": desk["head"] | {"pointers": BAD, "lost_calls": BAD}},
        {"big": {"directories": BAD, "drafts": BAD}},
        {"catalogue": [desk["catalogue"][0] | {"cuts": [None] * MANY}]},
    ]
    bad = [
        by_type["row"] | {"tags": BAD},
        by_type["row"] | {"tags": [""] * MANY},
        by_type["scope"] | {"counters": dict.fromkeys(UNKNOWN)},
        *(by_type["desk"] | {"desk": desk | part} for part in parts),
    ]
    restored = http.post("/v1/restore?scope=copy", json=[header, *bad, *records]).json()
    assert (restored["failed"], restored["rows"], restored["desks"]) == (len(bad), 1, 1)
    assert max(faults) < 10


def test_millions_of_lists_are_refused_unparsed_but_a_text_may_be_all_brackets(http):
    broken = '{"metadata": {"a": [' + "[]," * 2_000_000
    for path in ("/v1/memories", "/v1/search"):
        assert "over the limit" in http.post(path, content=broken, headers=JSON).text
    largest = {"text": "[" * 1_048_576, "metadata": {"a": "{" * 262_000}, "tags": ["[" * 200] * 100}
    assert http.post("/v1/memories", json=largest | {"dedupe": False}).is_success


def test_a_restore_of_too_many_records_is_refused(http):
    response = http.post("/v1/restore?scope=a", content="[" + "0," * 700_000 + "0]", headers=JSON)
    assert "limit of 700,000 records" in response.text


@pytest.mark.parametrize(
    "fields",
    [
        {"tags": BAD},
        {"tags": iter(BAD)},
        {"tags": set(range(MANY))},
        {"metadata": dict.fromkeys(range(MANY))},
        {"metadata": {"a": [{"b": [object()] * MANY}]}},
        {"metadata": {"a": dict.fromkeys(range(MANY))}},
        UNKNOWN,
    ],
)
def test_a_record_is_refused_at_its_first_faults(fields, faults):
    with pytest.raises(InvalidInputError):
        Record(text="a", **fields)
    assert max(faults) < 10


def test_metadata_and_filters_past_the_limit_are_refused_without_being_copied(memory):
    memory.search("bees")
    for large in ({"a": [[]] * 1_000_000}, {"a": ["x" * 100_000] * 1_000}):
        with allocating_under(1_000_000):
            with pytest.raises(InvalidInputError, match="metadata: is over the limit"):
                memory.ingest("a", metadata=large)
            with pytest.raises(InvalidInputError, match="where: is over the limit"):
                memory.search("a", where=large)


@pytest.mark.anyio
async def test_a_tool_names_only_the_first_faults(memory):
    async with Client(create_server(memory)) as client:
        for arguments in ({"tags": BAD}, {"tags": [""] * MANY}, {"tags": json.dumps(BAD)}, UNKNOWN):
            result = await client.call_tool("remember", {"text": "a"} | arguments)
            assert result.is_error
            assert len(result.content[0].text) < 1_000


@pytest.mark.parametrize("depth", [195, 196, 255])
def test_the_deepest_metadata_is_read_everywhere_and_restored(http, memory, depth):
    metadata = nested(depth)
    assert http.post("/v1/memories", json={"text": "Bees.", "id": "a", "metadata": metadata}).is_success
    assert http.post("/v1/restore?scope=copy", content=http.get("/v1/export").content).json()["rows"] == 1
    rows = [
        http.get("/v1/memories/a?scope=copy").json(),
        *http.get("/v1/memories").json()["items"],
        *http.post("/v1/search", json={"query": "bees", "where": metadata}).json()["items"],
    ]
    assert [row["metadata"] for row in rows] == [metadata] * 3

    for tool, arguments, field in [("search", {"query": "bees"}, "hits"), ("list_memories", {}, "memories")]:
        call = {"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        answer = http.post("/mcp", json={"jsonrpc": "2.0"} | call, headers=JSON)
        # This is the parser of the SDK's client.
        value = from_json(answer.content)["result"]["structuredContent"][field][0]["metadata"]
        for _ in range(195):
            value = value["a"]
        assert (value if depth == 195 else json.loads(value)) == nested(depth - 195)


def test_the_deepest_message_is_read_everywhere_and_restored(http, memory):
    message = {"role": "user", "content": "Hello."} | nested(199)
    memory.desk("s").append(message)
    assert http.post("/v1/restore?scope=copy", content=http.get("/v1/export").content).json()["desks"] == 1
    for route in ("messages", "anthropic-request"):
        assert http.get(f"/v1/desks/s/{route}?scope=copy").json() == {"messages": [message]}
    assert http.get("/v1/desks/s/items/r1/message").json() == message


def test_what_is_too_deep_is_told_the_limit(http, memory):
    memory.desk("s")
    for path, body, limit in [
        ("memories", '{"text": "a", "metadata": {"a": ?}}', 255),
        ("search", '{"query": "a", "where": {"a": ?}}', 255),
        ("desks/s/messages", '{"messages": [{"role": "user", "content": "a", "a": ?}]}', 199),
    ]:
        for depth in (limit, 900, 5_000):
            content = body.replace("?", '{"a":' * depth + "1" + "}" * depth)
            response = http.post(f"/v1/{path}", content=content, headers=JSON)
            assert response.is_client_error
            assert "nested" in response.text
            assert str(limit) in response.text


def test_a_malformed_part_inside_nested_results_is_refused(memory):
    inner = {"type": "tool_result", "content": [0]}
    outer = {"type": "tool_result", "tool_use_id": "c", "content": [inner]}
    desk = memory.desk("s")
    desk.append({"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}]})
    with pytest.raises(InvalidInputError, match="each part"):
        desk.append({"role": "user", "content": [outer]})
