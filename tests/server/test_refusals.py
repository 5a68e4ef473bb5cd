import http.client as wire
import json
from contextlib import closing

import pytest

from memdesk._frontends.http.access import MAX_BATCH
from memdesk._frontends.http.request_checks import MAX_BODY_BYTES

JSON = {"Content-Type": "application/json"}


def test_every_error_has_one_shape_and_quotes_no_memory(http, memory):
    memory.ingest("Mara keeps bees.", id="taken")
    memory.desk("s", budget=200)
    for method, path, body, status, code in [
        ("GET", "/nowhere", None, 404, "not_found"),
        ("GET", "/console/nowhere.js", None, 404, "not_found"),
        ("GET", "/v1/memories/unknown", None, 404, "not_found"),
        ("PATCH", "/v1/memories", None, 405, "method_not_allowed"),
        ("GET", "/v1/memories?cursor=x", None, 422, "invalid_input"),
        ("GET", "/v1/memories?limit=1001", None, 422, "invalid_input"),
        ("GET", "/v1/memories?scope=", None, 422, "invalid_input"),
        ("POST", "/v1/memories", '{"text": "secret', 422, "invalid_input"),
        ("POST", "/v1/memories", '{"text": ["secret"]}', 422, "invalid_input"),
        ("POST", "/v1/memories", r'{"text": "secret \ud800"}', 422, "invalid_input"),
        ("POST", "/v1/memories", r'{"text": "secret", "\ud800": 1}', 422, "invalid_input"),
        ("POST", "/v1/memories", '{"text": "secret", "importance": NaN}', 422, "invalid_input"),
        ("POST", "/v1/memories", '{"text": "secret", "ttl": 1e999}', 422, "invalid_input"),
        ("POST", "/v1/memories", '{"text": "secret", "scope": ""}', 422, "invalid_input"),
        ("POST", "/v1/memories?scope=a", '{"text": "secret", "scope": "b"}', 422, "invalid_input"),
        ("POST", "/v1/memories", b'{"text": "secret \xff"}', 400, "bad_request"),
        ("POST", "/v1/memories", "[" * 1_000_000, 400, "bad_request"),
        ("POST", "/v1/memories", '{"text": "secret", "id": "taken"}', 409, "conflict"),
        ("POST", "/v1/memories/taken/revert", None, 409, "conflict"),
        ("PUT", "/v1/desks/s/pins/index", json.dumps({"text": "secret " * 999}), 409, "over_budget"),
    ]:
        response = http.request(method, path, content=body, headers=JSON)
        message = response.json()["error"]["message"]
        assert (response.status_code, response.json()) == (
            status,
            {"error": {"code": code, "message": message}},
        )
        assert "secret" not in message
    assert memory.stats().rows.total == 1


def test_a_bug_has_that_shape_too_and_keeps_its_cause_to_the_log(http, memory, monkeypatch):
    monkeypatch.setattr(memory, "stats", lambda scope: {}["secret"])
    response = http.get("/v1/stats")
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal")
    assert "secret" not in response.text


def test_a_misspelt_or_misplaced_argument_is_refused_and_not_ignored(http, memory):
    memory.ingest("Mara keeps bees.", id="a")
    for response, hint in [
        (http.delete("/v1/memories/a?scop=kim"), "scop: is not a parameter"),
        (http.post("/v1/memories/a/discard", json={"scope": "kim"}), "may have: scope"),
        (http.post("/v1/tidy", json={"dry_run": True}), "dry_run"),
        (http.post("/v1/memories", json={"text": "New.", "scop": "kim"}), "scop"),
        (http.post("/v1/memories", data={"text": "New."}), "Content-Type: application/json"),
    ]:
        assert response.status_code == 422
        assert hint in response.json()["error"]["message"]
    assert http.post("/v1/review", json={}).is_success
    assert [row.id for row in memory.rows()] == ["a"]


def test_scopes_in_another_encoding_do_not_fall_together(http, memory):
    assert http.post("/v1/memories?scope=%D5%C5%C8%FD", json={"text": "GBK."}).status_code == 400
    assert http.get("/v1/memories/%FF").status_code == 400
    assert memory.scopes() == []


def test_a_batch_over_the_limit_stores_nothing(http, memory):
    response = http.post("/v1/memories/batch", json={"memories": [{"text": "a"}] * (MAX_BATCH + 1)})
    assert response.status_code == 422
    assert str(MAX_BATCH) in response.text
    assert memory.scopes() == []


@pytest.mark.parametrize("path", ["/v1/memories", "/v1/review"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused_before_it_has_all_been_sent(address, token, chunked, path):
    size = MAX_BODY_BYTES + 1
    framing = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": str(size)}
    with closing(wire.HTTPConnection(address.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", path, headers={"Authorization": f"Bearer {token}"} | JSON | framing)
        if chunked:
            connection.send(b"%x\r\n%b\r\n" % (size, b" " * size))  # The closing chunk never comes.
        response = connection.getresponse()
        assert (response.status, json.load(response)["error"]["code"]) == (413, "too_large")


def test_json_that_python_reads_but_cannot_always_write_breaks_no_call_then_or_later(http, memory):
    deep = ['{"a":' * depth + "1" + "}" * depth for depth in (60, 150, 240, 300, 900)]
    memory.ingest("Mara keeps bees.")
    memory.desk("s")
    failures = []
    for value in [r'"\ud800"', r'{"\ud800": 1}', "NaN", "1e999", "9" * 400, r'"\u0000"', *deep]:
        for method, path, body in [
            ("POST", "memories", '{"text": "bees", "dedupe": false, "metadata": {"k": ?}}'),
            ("POST", "memories", '{"text": "bees", "tags": [?], "ttl": ?}'),
            ("POST", "search", '{"query": "bees", "where": {"k": ?}}'),
            ("POST", "search", '{"query": "bees", "cursor": ?, "since": ?}'),
            ("POST", "restore?scope=other", '[{"type": ?}]'),
            ("POST", "desks/s/messages", '{"messages": [{"role": "user", "content": "hi", "k": ?}]}'),
            ("POST", "desks/s/tool-calls", '{"id": ?, "function": {"name": "desk_find", "arguments": ?}}'),
            (
                "POST",
                "desks/s/tool-calls",
                '{"type": "tool_use", "id": "c", "name": "desk_find", "input": ?}',
            ),
            ("PUT", "desks/s/big", '{"identity": "a", "epoch": ?}'),
            ("POST", "search", '{"query": "bees", "limit": 1000}'),
            *(("GET", path, "") for path in ("memories", "export", "desks/s", "desks/s/messages")),
        ]:
            # The server closes a connection after a failure.
            headers = JSON | {"Connection": "close"}
            response = http.request(method, f"/v1/{path}", content=body.replace("?", value), headers=headers)
            if response.is_server_error:
                failures.append((path, value[:12], len(value)))
    assert failures == []


def test_a_limited_token_is_told_when_the_default_scope_was_assumed(http, tokens):
    http.headers["Authorization"] = f"Bearer {tokens.create('agent', ['mine'])[0]}"
    for method, path, body in [
        ("GET", "stats", None),
        ("POST", "tidy", None),
        ("POST", "memories", {"text": "a"}),
    ]:
        assert "`default` was assumed. Pass ?scope=" in http.request(method, f"/v1/{path}", json=body).text
        named = http.request(method, f"/v1/{path}?scope=default", json=body)
        assert (named.status_code, "assumed" in named.text) == (403, False)


def test_a_misplaced_scope_and_broken_json_are_explained(http):
    assert "as ?scope=" in http.post("/v1/search", json={"query": "a", "scope": "kim"}).text
    assert "?scope=" not in http.put("/v1/gate", json={"enabled": True, "scope": "kim"}).text
    broken = http.post("/v1/memories", content='{"text": "a",}', headers={"Content-Type": "application/json"})
    assert broken.json()["error"]["message"].startswith("body: is not valid JSON at character 1")
