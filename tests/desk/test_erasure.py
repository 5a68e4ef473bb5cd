"""No copy of an erased memory stays in a desk's keys, and the deep doctor reads them."""

import json

import pytest

from memdesk_desk.invariants import violations
from memdesk_store.keys import desk_key, digest, scope_keys
from tests.support.checks import end_ttl, stored_anywhere

K = scope_keys("default")


def key(name):
    return desk_key(K, digest("chat"), name)


@pytest.fixture
def desk(memory):
    """Its first item is an archived copy of a memory."""
    memory.ingest("Kim's bank PIN is zebra.", id="pin", ttl=3600)
    desk = memory.desk("chat", 2000)
    assert [item.ref for item in desk.preload("bank PIN")] == ["r1"]
    for n in range(30):
        desk.put(f"filler {n} " * 40)
    return desk


@pytest.mark.parametrize("erasure", ["forget", "ttl"])
@pytest.mark.parametrize("by_tool", [False, True])
def test_a_recalled_memory_leaves_no_text(memory, client, desk, erasure, by_tool):
    call = {"id": "c1", "function": {"name": "desk_recall", "arguments": json.dumps({"ref": "r1"})}}
    assert "zebra" in (desk.run_tool(call)["content"] if by_tool else desk.recall("r1").text)
    desk.compress()
    memory.forget("pin") if erasure == "forget" else end_ttl(client, "pin")
    assert "zebra" not in desk.render().text
    assert not stored_anywhere(client, "zebra")
    assert violations(memory._store, "default", "chat") == []


def test_a_link_left_by_a_deleted_desk_erases_nothing_on_the_next(memory, client, desk):
    links = client.zrange(K["preloads"], 0, -1)
    desk.delete()
    assert not client.exists(K["preloads"])
    client.zadd(K["preloads"], dict.fromkeys(links, 0))  # As if the delete had been cut short.
    assert desk.put("The van is back.").ref == "r1"
    memory.forget("pin")
    assert desk.read("r1") == "The van is back."


def test_a_restore_adds_the_copies_of_memories_that_an_earlier_one_did_not_reach(memory, client, desk):
    records = list(memory.export())
    for name in ("catalogue", "originals"):
        client.hdel(key(name), "r1")
    memory.restore(records)
    assert "zebra" in desk.read("r1")


def test_a_desk_that_shows_thousands_of_items_is_read_whole(memory):
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"Turn {n}"} for n in range(2100)]
    memory.desk("long", 1_000_000).append(*messages)
    assert memory.desk("long").messages()[-2100:] == messages


DAMAGE = {
    "an item has no original: r2": lambda client: client.hdel(key("originals"), "r2"),
    "an original is not in the catalogue: r2": lambda client: client.hdel(key("catalogue"), "r2"),
    "a copy of an erased memory is left: r1": lambda client: client.hdel(K["states"], "pin"),
    "a forget would miss a copy of a memory: r1": lambda client: client.delete(K["preloads"]),
    "the state cannot be read": lambda client: client.hset(key("head"), "head", "{}"),
    "the head is missing": lambda client: client.delete(key("head")),
    "the budget is exceeded": lambda client: client.hset(
        key("head"), "head", json.dumps(json.loads(client.hget(key("head"), "head")) | {"budget": 300})
    ),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_damage_is_named_without_its_text(memory, client, desk, fault):
    DAMAGE[fault](client)
    assert violations(memory._store, "default", "chat") == [f"on the desk 'chat', {fault}"]


def test_forgetting_a_scope_erases_what_a_killed_restore_had_staged(memory, client):
    memory._store.run("desk_stage", K, digest("chat"), "originals", "revision", 1, "r1", "The PIN is zebra.")
    assert stored_anywhere(client, "zebra")
    memory.forget_scope("default")
    assert not stored_anywhere(client, "zebra")
