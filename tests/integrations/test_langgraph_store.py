import json
import multiprocessing
import random
from datetime import date

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from memdesk import AsyncMemory, InvalidInputError, Memory, StoreUnavailableError
from memdesk._api.keyed import KeyedRows
from memdesk.langgraph import MemdeskStore
from memdesk_store.keys import scope_keys
from tests.integrations.langgraph_items import BEES, KIM, TEA, keys
from tests.support.checks import assert_sound, end_ttl, stored_anywhere

NAMESPACES = [("users",), KIM, ("users", "kim", "work"), ("users", "kimberly"), ("用户", "kim")]
# Each text, with the facts that it states.
TEXTS = {
    TEA: {"tea"},
    "Kim likes green tea": {"tea"},
    BEES: {"bees"},
    f"{TEA} {BEES}": {"tea", "bees"},
    "Kim does not like green tea.": {"no tea"},
    "用户对贝类过敏。": {"shellfish"},
    "用户对贝类过敏": {"shellfish"},
}
FILTERS = [
    None,
    {"n": 1},
    {"n": {"$gt": 0}},
    {"n": {"$gte": 0, "$lt": 1}},
    {"n": {"$lte": "0.5"}},
    {"text": {"$ne": TEA}},
    {"text": {"$eq": BEES}},
    {"text": "Kim likes green tea"},
    {"more": {"tags": ["a"]}},
    {"more": None},
]


@pytest.fixture
def store(memory):
    return MemdeskStore(memory)


def contents(items):
    return sorted((item.namespace, item.key, json.dumps(item.value)) for item in items)


def stands_for(shown, item):
    rest, other = ({**each.value, "text": None} for each in (shown, item))
    says = TEXTS[shown.value["text"]] >= TEXTS[item.value["text"]]
    return shown.namespace == item.namespace and rest == other and says


@pytest.mark.parametrize("dedupe", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_the_in_memory_store(memory, seed, dedupe):
    rng, model, store = (
        random.Random(seed),
        InMemoryStore(),
        MemdeskStore(memory, fields=["text"], dedupe=dedupe),
    )
    hidden, every_key = 0, MemdeskStore(memory, dedupe=False)
    left_out = {}  # (namespace, key) -> the keys that a search may have shown in its place
    withheld = set()
    for _ in range(300):
        namespace, key, roll = rng.choice([KIM] * 4 + NAMESPACES), rng.choice("abcdefg"), rng.random()
        if roll < 0.4:
            value = {"text": rng.choice(list(TEXTS)), "n": rng.choice([0, 0, 0, 1])}
            value |= {"more": {"tags": [rng.choice("ab")]}} if rng.random() < 0.15 else {}
            for each in (model, store):
                each.put(namespace, key, value)
            withheld.discard((namespace, key))
            left_out.pop((namespace, key), None)
        elif roll < 0.55:
            for each in (model, store):
                each.delete(namespace, key)
            withheld |= {each for each, shown in left_out.items() if each[0] == namespace and key in shown}
        elif roll < 0.7:
            assert contents(filter(None, [store.get(namespace, key)])) == contents(
                filter(None, [model.get(namespace, key)])
            )
        elif roll < 0.92:
            prefix, wanted = namespace[: rng.randint(0, 3)], rng.choice([None] * 4 + FILTERS)
            found, expected = (each.search(prefix, filter=wanted, limit=99) for each in (store, model))
            assert store.search(prefix, filter=wanted, offset=1, limit=2) == found[1:3]
            assert set(contents(found)) <= set(contents(expected))
            assert contents(every_key.search(prefix, filter=wanted, limit=99)) == contents(expected)
            for item in expected:
                place, shown = (
                    (item.namespace, item.key),
                    {each.key for each in found if stands_for(each, item)},
                )
                assert shown or place in withheld
                if item.key not in shown:
                    left_out.setdefault(place, set()).update(shown)
            hidden += len(expected) - len(found)
            if dedupe:
                pairs = [(a, b) for a in found for b in found if a is not b]
                assert not any(stands_for(a, b) and stands_for(b, a) for a, b in pairs)
        else:
            # It lists a namespace that was only read from, or whose keys have gone.
            tidy = InMemoryStore()
            tidy.batch([PutOp(item.namespace, item.key, item.value) for item in model.search((), limit=99)])
            options = {
                "prefix": rng.choice([None, ("users",), ("*", "kim")]),
                "suffix": rng.choice([None, None, ("kim",), ("kim", "*")]),
                "max_depth": rng.choice([None, 1, 2]),
                "offset": rng.randint(0, 1),
                "limit": rng.choice([1, 9]),
            }
            assert store.list_namespaces(**options) == tidy.list_namespaces(**options)
    assert bool(hidden) == dedupe
    for namespace in NAMESPACES:
        scope, held = store.scope(namespace), model.search(namespace, limit=99)
        assert memory.stats(scope).rows.total == sum(item.namespace == namespace for item in held)
        assert_sound(memory, scope)


def test_all_of_a_users_namespaces_are_erased(memory, store, client):
    kims, others = (
        [("notes", "kim", "work"), KIM],
        [("users",), ("users", "kimberly"), ("users", "lee", "kim")],
    )
    for namespace in kims + others:
        for key in "ab":
            store.put(namespace, key, {"text": TEA if namespace in kims else BEES})
    MemdeskStore(memory, prefix="other").put(KIM, "a", {"text": BEES})
    for prefix in ((), (...,), "users", ("users", "*"), ("users", ""), ("users", None), ("users.kim",)):
        with pytest.raises(InvalidNamespaceError):
            store.delete_namespaces(prefix)
    assert store.delete_namespaces((..., "kim")) == kims
    assert store.list_namespaces() == others
    assert not stored_anywhere(client, "green tea")
    assert "other.users.kim" in memory.scopes()


@pytest.mark.parametrize(
    "value", [{}, {"text": " "}, {"z": 1, "a": [1.0, 2**70, None, True, {}, []]}, {"text": "\x00 \u200b 😀"}]
)
@pytest.mark.parametrize("key", ["", "a\nb" * 200])
def test_any_json_comes_back_exactly(store, key, value):
    store.put(KIM, key, value)
    assert repr(store.get(KIM, key).value) == repr(value)
    assert keys(store.search(KIM)) == [key]


@pytest.mark.parametrize(
    "op",
    [
        PutOp(KIM, "a", {"day": date(2024, 1, 1)}),
        PutOp(KIM, "a", {1: "one"}),
        PutOp(KIM, "a", {"n": float("nan")}),
        PutOp(KIM, "a", {"text": "\ud800"}),
        PutOp(KIM, "a", {"other": "\ud800"}, index=False),
        PutOp(KIM, "a", {"text": "x" * 300_000}),
        PutOp(KIM, "a", "text"),
        PutOp(KIM, "a", {"text": BEES}, ttl=0),
        PutOp(KIM, "a", {"text": BEES}, index="text"),
        PutOp(("a.b",), "a", {"text": BEES}),
        GetOp("users", "a"),
    ],
)
def test_a_batch_with_a_bad_op_changes_nothing(store, op):
    store.put(KIM, "a", {"text": TEA})
    with pytest.raises((InvalidInputError, InvalidNamespaceError)):
        store.batch([PutOp(KIM, "a", None), op])
    assert store.get(KIM, "a").value == {"text": TEA}


def test_overwriting_keeps_the_time_of_creation_and_erases_the_old_value(store, client):
    store.put(KIM, "a", {"text": TEA})
    first = store.get(KIM, "a")
    store.put(KIM, "a", {"text": BEES})
    store.put(KIM, "a", {"text": "Kim rows."})
    last = store.get(KIM, "a")
    assert first.created_at == last.created_at == first.updated_at < last.updated_at
    assert not stored_anywhere(client, "green tea")


def test_a_ttl_is_in_minutes_is_renewed_by_reads_and_ends_one_key(memory, client):
    store = MemdeskStore(memory, ttl={"default_ttl": 2})
    scope = store.scope(KIM)
    store.put(KIM, "brief", {"text": TEA})
    store.put(KIM, "lasting", {"text": TEA}, ttl=None)
    [row] = memory.rows(scope)
    assert (row.expires_at - row.created_at).total_seconds() == pytest.approx(120, abs=30)

    expiry = scope_keys(scope)["expiry"]
    soon = client.zscore(expiry, row.id) - 10_000
    for read in (lambda **how: store.get(KIM, "brief", **how), lambda **how: store.search(KIM, **how)):
        client.zadd(expiry, {row.id: soon})
        read(refresh_ttl=False)
        assert client.zscore(expiry, row.id) == soon
        read()
        assert client.zscore(expiry, row.id) > soon
    end_ttl(client, row.id, scope)
    assert store.get(KIM, "brief") is None
    assert keys(store.search(KIM)) == ["lasting"]


@pytest.mark.parametrize("ending", ["delete", "ttl", "both ttls"])
def test_a_writer_that_dies_half_way_brings_no_old_value_back(memory, store, client, monkeypatch, ending):
    scope = store.scope(KIM)
    store.put(KIM, "a", {"text": TEA}, ttl=5)
    with monkeypatch.context() as patch:
        patch.setattr(KeyedRows, "discard", lambda self, id: None)
        store.put(KIM, "a", {"text": BEES}, ttl=5)
    old, new = memory.rows(scope)
    for query in (None, "Kim"):
        assert [item.value for item in store.search(KIM, query=query)] == [{"text": BEES}]
    if ending == "delete":
        store.delete(KIM, "a")
    else:
        end_ttl(client, new.id, scope)
        if ending == "both ttls":
            client.zadd(scope_keys(scope)["expiry"], {old.id: 2})
    assert store.get(KIM, "a") is None
    assert store.list_namespaces() == list(memory.rows(scope, None)) == []
    assert_sound(memory, scope)


def test_a_slow_clock_still_overwrites(store, monkeypatch):
    store.put(KIM, "a", {"text": TEA})
    monkeypatch.setattr("memdesk_store.keyed.time_ns", lambda: 1)
    store.put(KIM, "a", {"text": BEES})
    assert store.get(KIM, "a").value == {"text": BEES}


def write_and_read(url, name):
    with Memory(url) as memory:
        store = MemdeskStore(memory)
        for n in range(60):
            store.put(KIM, "shared", {"text": f"{name} wrote {n}."})
            store.put(KIM, name, {"text": [TEA, BEES][n % 2]})
            assert store.get(KIM, name).value == {"text": [TEA, BEES][n % 2]}
            assert store.get(KIM, "shared") is not None
            assert keys(store.search(KIM)).count("shared") == 1


def test_processes_that_write_at_once_lose_nothing(memory, store, url):
    names = ["Ana", "Bo", "Cy"]
    with multiprocessing.get_context("fork").Pool(3) as pool:
        pool.starmap(write_and_read, [(url, name) for name in names])
    assert store.get(KIM, "shared").value["text"].endswith("wrote 59.")
    assert [store.get(KIM, name).value for name in names] == [{"text": BEES}] * 3
    assert memory.stats(store.scope(KIM)).rows.total == 4
    assert_sound(memory, store.scope(KIM))


def test_it_survives_an_export_and_goes_with_its_scope(memory, store, client):
    for key, text in [("a", BEES), ("a", TEA), ("b", TEA), ("c", BEES)]:
        store.put(KIM, key, {"text": text})
    store.delete(KIM, "c")
    before, export = [store.get(KIM, key) for key in "abc"], json.loads(json.dumps(list(memory.export())))

    memory.forget_scope(store.scope(KIM))
    assert client.keys(scope_keys(store.scope(KIM)).prefix + "*") == store.list_namespaces() == []
    memory.restore(export)
    assert [store.get(KIM, key) for key in "abc"] == before
    store.put(KIM, "a", {"text": BEES})
    memory.restore(export)
    assert {item.key: item.value["text"] for item in store.search(KIM)} == {"a": BEES, "b": TEA}


def test_other_memories_and_other_prefixes_stay_apart(memory, store):
    memory.ingest(TEA, store.scope(KIM))
    memory.ingest(TEA, "langgraphs.users")
    MemdeskStore(memory, prefix="other").put(("users", "lee"), "b", {"text": TEA})
    store.put(KIM, "a", {"text": TEA})
    assert keys(store.search(())) == keys(store.search((), query="tea")) == ["a"]
    assert store.list_namespaces() == [KIM]


def test_an_outage_raises_and_spools_nothing(server):
    with Memory(server.url) as memory, server.client() as client:
        store = MemdeskStore(memory)
        store.put(KIM, "a", {"text": TEA})
        client.config_set("maxmemory", 1)
        with pytest.raises(StoreUnavailableError):
            store.put(KIM, "a", {"text": BEES})
        server.kill()
        for op in (PutOp(KIM, "a", {"text": BEES}), PutOp(KIM, "a", None), GetOp(KIM, "a")):
            with pytest.raises(StoreUnavailableError):
                store.batch([op])
        assert memory.spooled() == 0
        server.start()
        assert store.get(KIM, "a").value == {"text": TEA}


@pytest.mark.anyio
async def test_an_async_graph_uses_it(url):
    async def note(state, runtime):
        await runtime.store.aput(KIM, state["key"], {"text": TEA})
        return {"found": keys(await runtime.store.asearch(KIM, query="tea"))}

    async with AsyncMemory(url) as memory:
        store = MemdeskStore(memory)
        graph = StateGraph(dict).add_node(note).add_edge(START, "note").compile(store=store)
        assert [await graph.ainvoke({"key": key}) for key in "ab"] == [{"found": ["a"]}] * 2
        await store.adelete(KIM, "a")
        assert (await store.aget(KIM, "b")).value == {"text": TEA}
        assert await store.alist_namespaces() == await store.adelete_namespaces(("users",)) == [KIM]
        assert await store.aget(KIM, "b") is None


def test_a_callers_own_ids_are_not_taken_for_versions(memory):
    memory.ingest_many([{"text": TEA, "id": "keyed:doc:1"}, {"text": BEES, "id": "keyed:doc:2"}])
    memory.forget("keyed:doc:2")
    assert memory.get("keyed:doc:1").text == TEA
