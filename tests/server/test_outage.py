import pytest


@pytest.fixture
def url(server):
    return server.url


def test_a_write_is_spooled_and_the_rest_say_to_try_again(http, server):
    assert http.get("/readyz").json() == {"status": "ok"}
    server.kill()
    receipt = http.post("/v1/memories", json={"text": "Mara keeps bees."}).json()
    assert (receipt["status"], receipt["reason"], receipt["degraded"]) == (
        "spooled",
        "store_unavailable",
        True,
    )
    for path in ("/v1/memories", "/readyz"):
        response = http.get(path)
        assert (response.status_code, response.json()["error"]["code"]) == (503, "unavailable")
        assert response.headers["Retry-After"]
    assert http.get("/healthz").is_success
    assert {"memdesk_store_up 0.0", "memdesk_spool_depth 1.0"} <= set(http.get("/metrics").text.splitlines())

    server.start()
    assert http.post("/v1/spool/drain").is_success
    assert http.get(f"/v1/memories/{receipt['id']}").json()["status"] == "active"


def test_a_token_that_cannot_be_checked_is_neither_let_in_nor_told_where_the_store_is(
    http, server, tokens, memory
):
    http.headers["Authorization"] = f"Bearer {tokens.create('agent')[0]}"
    server.kill()
    for response in (http.post("/v1/memories", json={"text": "Mara keeps bees."}), http.get("/readyz")):
        assert response.status_code == 503
        assert str(server.port) not in response.text
    assert memory.spooled() == 0
