"""Every row gets its own vector from an endpoint with limits, and an outage is blamed on no text."""

import sys
import zlib
from types import SimpleNamespace

import numpy as np
import openai
import pytest

from memdesk import Memory, Settings
from memdesk_recall import batching, embedders, nearest, outage, refused, vectors
from memdesk_recall.batching import CONTROL, Batcher
from memdesk_recall.failures import ModelError, by_status
from memdesk_store.keys import digest, scope_keys
from tests.support.checks import assert_sound
from tests.support.models import Endpoint, by_topic
from tests.support.services import KEY, MODEL, SERVICES, UNEMBEDDABLE, Service

SCOPE, NAME = scope_keys("default"), f"openai:{MODEL}"
LONG = "用户说他喜欢喝绿茶。" * 60
BAD = f"Mira's dog is called {UNEMBEDDABLE}."


def facts(count, start=0):
    return [f"Locker {number} holds parcel {7 * number}." for number in range(start, start + count)]


def by_opening(texts):
    """A vector of its own for each text, which stays the same if the text's end is cut off."""
    return [np.random.default_rng(zlib.crc32(text[:24].encode())).normal(size=16).tolist() for text in texts]


def remote(url, endpoint, **settings):
    usual = {"embedder": NAME, "openai_api_key": KEY, "openai_retries": 0}
    return Memory(url, settings=Settings(openai_base_url=endpoint.url, **usual | settings))


def embedded(memory):
    """The texts of the rows that have a vector, having checked that each has its own."""
    texts = [row.text for row in memory.rows()]
    if not (known := memory._backend.vectors.state(memory._store, SCOPE)).rows:
        return []
    space = nearest.fetch(memory._store, known, range(1, len(texts) + 1))
    found = [texts[seq - 1] for seq in space.seqs]
    assert np.allclose(space.matrix, embedders.unit_rows(by_opening(found), len(found)), atol=0.001)
    return found


def refusals(memory):
    return refused.listed(memory._store, SCOPE, digest(memory._backend.vectors.name))


def sizes(endpoint):
    return [len(request["input"]) for request in endpoint.requests]


@pytest.mark.parametrize(
    ("service", "taken", "breaking", "status"),
    [
        ("OpenAI", ["a"] * 2048, ["a"] * 2049, 400),
        ("OpenAI", ["字" * 8000] * 37, ["字" * 8000] * 38, 400),
        ("OpenAI", ["字" * 8190], ["字" * 8191], 400),
        ("DashScope", ["a"] * 10, ["a"] * 11, 400),
        ("DashScope", ["a"], [""], 400),
        ("TEI", ["a"] * 32, ["a"] * 33, 422),
        ("TEI", ["字" * 510], ["字" * 511], 422),
        ("llama.cpp", ["字" * 510] * 2, ["a", "字" * 511], 500),
        ("Gemini", ["a"] * 100, ["a"] * 101, 400),
        ("Ollama", ["字" * 510], ["字" * 511], 400),
        ("Ollama", ["a"], ["a", BAD], 500),
        ("vLLM", ["字" * 510], ["字" * 511], 400),
    ],
)
def test_the_mock_refuses_what_the_service_does(service, taken, breaking, status):
    with (
        Endpoint(service=SERVICES[service]) as endpoint,
        openai.OpenAI(base_url=endpoint.url, api_key=KEY, max_retries=0) as client,
    ):
        data = client.embeddings.create(model=MODEL, input=taken, encoding_format="float").data
        assert (len(data), data[-1].index) == (len(taken), None if service == "Gemini" else 0)
        with pytest.raises(openai.APIStatusError) as caught:
            client.embeddings.create(model=MODEL, input=breaking)
    assert caught.value.status_code == status


@pytest.mark.parametrize("service", SERVICES)
def test_every_row_gets_its_vector_and_a_long_query_is_answered(url, service, caplog):
    texts = [*facts(20), LONG, *facts(20, 20)]
    with Endpoint(service=SERVICES[service], embed=by_opening) as endpoint, remote(url, endpoint) as memory:
        memory.ingest_many(texts)
        memory.index()
        assert embedded(memory) == texts
        assert memory._backend.vectors.embed_query(LONG * 5) is not None
    assert not caplog.records


def test_the_size_that_worked_is_remembered_for_a_while(url, monkeypatch):
    with Endpoint(service=SERVICES["DashScope"]) as endpoint, remote(url, endpoint) as memory:
        for start, refused_so_far in ((0, 1), (20, 1), (40, 2)):
            memory.ingest_many(facts(20, start))
            memory.index()
            assert len(endpoint.refusals) == refused_so_far
            if start == 20:
                monkeypatch.setattr(batching, "_REMEMBERED_SECONDS", 0)
    assert sizes(endpoint)[:6] == [20, 1, 10, 10, 10, 10]


def test_a_length_that_was_refused_is_not_sent_again(url):
    with (
        Endpoint(service=SERVICES["llama.cpp"]) as endpoint,
        remote(url, endpoint, openai_retries=2) as memory,
    ):
        for _ in range(2):
            assert memory._backend.vectors.embed([LONG]) is not None
    assert [request["input"] for request in endpoint.requests] == [[LONG], [CONTROL], *[[LONG[:300]]] * 2]


def numbered(*indexes):
    return lambda data: [each | {"index": indexes[at % len(indexes)]} for at, each in enumerate(data)][::-1]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: [{"embedding": each["embedding"]} for each in data[::-1]],
        numbered(None),
        numbered(0),
        numbered(0, 1),
        numbered(1, 2, 3, 4, 5),
        numbered(None, 0),
        numbered("0", -1, 2.5),
        lambda data: data[1:] or data,
        lambda data: data + data[1:],
    ],
    ids=["missing", "null", "zeros", "repeated", "from one", "null and 0", "odd", "too few", "too many"],
)
def test_a_reply_in_doubtful_order_gives_no_row_another_s_vector(url, spoil):
    def answer(request):
        found = enumerate(by_opening(request["input"]))
        return {"data": spoil([{"index": at, "embedding": vector} for at, vector in found])}

    with Endpoint(answer=answer) as endpoint, remote(url, endpoint) as memory:
        memory.ingest_many(facts(5))
        memory.index()
        assert embedded(memory) == facts(5)


def test_a_text_that_is_always_refused_blocks_nothing_and_is_tried_again(url, caplog, monkeypatch):
    with Endpoint(service=SERVICES["Ollama"]) as endpoint, remote(url, endpoint) as memory:
        bad, *_ = memory.ingest_many([BAD, "Tom likes tea.", *facts(6)])
        assert [hit.text for hit in memory.search("drink")] == ["Tom likes tea."]
        assert BAD in [hit.text for hit in memory.search("Mira")]
        assert refusals(memory) == [bad.id]
        [record] = caplog.records
        assert (bad.id in record.message, "Mira" in record.message) == (True, False)

        endpoint.requests.clear()
        memory.ingest_many(facts(8, 6))
        memory._backend.vectors.catch_up(memory._store, SCOPE)
        assert sizes(endpoint) == [8]

        assert memory.search("puppy") == []
        endpoint.service = Service()
        monkeypatch.setattr(refused, "_RETRY_MS", 0)
        memory._backend.vectors.catch_up(memory._store, SCOPE)
        assert ([hit.text for hit in memory.search("puppy")], refusals(memory)) == ([BAD], [])
        assert_sound(memory)


def test_a_refused_row_leaves_nothing_when_it_or_its_scope_is_forgotten(url, client):
    with Endpoint(service=SERVICES["Ollama"]) as endpoint, remote(url, endpoint) as memory:
        first, second = memory.ingest_many([BAD, f"Tom drew a {UNEMBEDDABLE}."])
        memory.index()
        memory.forget(first.id)
        [key] = client.keys("*:refused")
        assert client.zrange(key, 0, -1) == [second.id.encode()]
        memory.forget_scope("default")
    assert not client.exists(key)


def test_a_refused_query_goes_by_keywords_and_starts_no_rest(url):
    with Endpoint(service=SERVICES["Ollama"]) as endpoint, remote(url, endpoint) as memory:
        memory.ingest("Tom likes tea.")
        assert len(memory.search(f"Tom {UNEMBEDDABLE}")) == len(memory.search("drink")) == 1


@pytest.mark.parametrize(
    ("service", "faults", "settings", "requests", "cause"),
    [
        ("OpenAI", [], {"openai_api_key": "sk-wrong"}, 1, "refused the key"),
        ("Gemini", [], {"openai_api_key": "sk-wrong"}, 2, "refused the key"),
        ("Ollama", [], {"embedder": "openai:smal"}, 1, "no such model"),
        ("OpenAI", [429] * 9, {}, 1, "rate limit"),
        ("OpenAI", [503] * 9, {}, 1, "overloaded"),
        ("OpenAI", [502] * 9, {}, 1, "no answer"),
        ("OpenAI", [500] * 9, {}, 2, "status 500"),
        ("OpenAI", [400] * 9, {}, 2, "refused the request"),
        ("OpenAI", ["trickle"], {"openai_timeout_seconds": 0.5}, 1, "in time"),
    ],
)
def test_an_outage_costs_two_requests_at_most_and_no_text(
    url, caplog, service, faults, settings, requests, cause
):
    with (
        Endpoint(*faults, service=SERVICES[service]) as endpoint,
        remote(url, endpoint, **settings) as memory,
    ):
        memory.ingest_many(facts(70))
        memory.index(), memory.index()
        assert memory.search("parcel 14")
        assert (len(endpoint.requests), refusals(memory)) == (requests, [])
        assert memory._backend.vectors.backlog(memory._store, SCOPE) == 70
    [record] = caplog.records
    assert (cause in record.message, "Locker" in record.message, "sk-" in record.message) == (
        True,
        False,
        False,
    )


def test_under_a_rate_limit_each_turn_keeps_what_it_got(url):
    with (
        Endpoint(service=SERVICES["DashScope"], embed=by_opening) as endpoint,
        remote(url, endpoint) as memory,
    ):
        memory.ingest_many(facts(40))
        for _ in range(3):
            endpoint.faults = [200, 200, 200, 429]
            memory._backend.vectors.outage.end_rest()
            memory.index()
            assert memory._backend.vectors.outage.rest_left < outage.REST_SECONDS / 2  # It heeds Retry-After.
        assert embedded(memory) == facts(40)


def test_a_note_that_takes_more_requests_than_a_rate_limit_allows_is_finished(url):
    with (
        Endpoint(service=SERVICES["DashScope"], embed=by_opening) as endpoint,
        remote(url, endpoint) as memory,
    ):
        memory.ingest(note := " ".join(facts(100)))
        for _ in range(4):
            endpoint.faults = [200, 200, 429]
            memory._backend.vectors.outage.end_rest()
            memory.index()
        assert embedded(memory) == [note]


def test_a_passing_fault_neither_shortens_nor_refuses_a_text(url):
    with Endpoint(500) as endpoint, remote(url, endpoint) as memory:
        assert memory._backend.vectors.embed([LONG]) is not None
    assert [request["input"] for request in endpoint.requests] == [[LONG], [CONTROL], [LONG]]


def test_a_model_that_refuses_row_after_row_is_given_a_rest(url, monkeypatch):
    monkeypatch.setattr(vectors, "_REFUSED_ON_END", 2)
    with Endpoint(service=SERVICES["Ollama"], embed=by_opening) as endpoint, remote(url, endpoint) as memory:
        memory.ingest_many([f"{fact} {UNEMBEDDABLE}" for fact in facts(3)] + facts(1, 3))
        memory._backend.vectors.catch_up(memory._store, SCOPE)
        assert (len(refusals(memory)), memory._backend.vectors.resting) == (2, True)
        memory._backend.vectors.outage.end_rest()
        memory._backend.vectors.catch_up(memory._store, SCOPE)
        assert (len(refusals(memory)), embedded(memory)) == (3, facts(1, 3))


def test_an_own_model_that_keeps_raising_on_one_text_embeds_the_rest(url):
    def model(texts):
        if BAD in texts:
            raise ValueError(texts)
        return by_opening(texts)

    with Memory(url, embedder=model) as memory:
        bad, *_ = memory.ingest_many([BAD, *facts(3)])
        memory.index()
        assert (memory._backend.vectors.resting, refusals(memory)) == (True, [])
        memory._backend.vectors.outage.end_rest()
        memory.index()
        assert (embedded(memory), refusals(memory)) == (facts(3), [bad.id])


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_limits_and_outages_ends_with_each_text_s_own_vector(seed):
    random = np.random.default_rng(seed)
    most, longest, window = random.integers(1, 40), random.integers(130, 600), random.integers(3, 20)
    texts = [f"{at:<24}{'!' * (random.random() < 0.05)}{'x' * random.integers(900)}" for at in range(80)]
    calls = []

    def embed(batch):
        calls.append(batch)
        if len(calls) % window == 0:
            raise by_status(429)
        if len(batch) > most or any("!" in text for text in batch):
            raise by_status(400)
        if max(map(len, batch)) > longest:
            raise by_status(413, "over the context length" if seed % 2 else "")
        return np.array(by_opening(batch))

    batcher, found = Batcher(embed, 64), []
    while len(found) < len(texts) and len(calls) < 3_000:
        try:
            for outcome in batcher.outcomes(texts[len(found) :]):
                found.append(None if isinstance(outcome, ModelError) else outcome.tolist())
        except ModelError:
            continue
    assert found == [None if "!" in text else by_opening([text])[0] for text in texts]


@pytest.mark.parametrize(
    ("platform", "chosen", "used"), [("darwin", None, "cpu"), ("darwin", "mps", "mps"), ("linux", None, None)]
)
def test_on_a_mac_a_local_embedder_uses_the_cpu_unless_told_otherwise(monkeypatch, platform, chosen, used):
    devices = set()
    model = SimpleNamespace(prompts={}, encode=lambda texts, **_: by_topic(texts))
    monkeypatch.setattr(embedders, "_load", lambda name, device: devices.add(device) or model)
    monkeypatch.setattr(sys, "platform", platform)
    embedders.choose(Settings(embedder="local", device=chosen)).embed(["tea"])
    assert devices == {used}
