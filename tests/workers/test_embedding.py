"""Real workers against an endpoint with limits."""

from memdesk import Memory, Settings
from memdesk_store.keys import digest, refused_key, scope_keys, vectors_key
from tests.support.models import Endpoint
from tests.support.services import KEY, MODEL, SERVICES, UNEMBEDDABLE, Service
from tests.support.waiting import eventually

NAME = f"openai:{MODEL}"


def test_workers_embed_all_but_the_refused_text_and_resume_after_a_rate_limit_unasked(launch, server):
    def all_limits(*request):
        return next(filter(None, (service.refusal(*request) for service in SERVICES.values())), None)

    texts = [f"Locker {number} holds parcel {7 * number}." for number in range(30)]
    texts[5:5] = "用户说他喜欢喝绿茶。" * 60, f"Tom drew a {UNEMBEDDABLE}."
    scope, model = scope_keys("default"), digest(NAME)
    with (
        Endpoint(429, *[200] * 8, 429, service=Service(all_limits, omits_index_0=True)) as endpoint,
        Memory(server.url, settings=Settings(gate_budget_ms=5000)) as memory,
        server.client() as client,
    ):
        bad = memory.ingest_many(texts)[6]
        settings = {"url": server.url, "embedder": NAME, "sweep_seconds": 0.2}
        settings |= {"openai_base_url": endpoint.url, "openai_api_key": KEY, "openai_retries": 0}
        worker = launch("worker", **settings)
        launch("beat", **settings)
        eventually(lambda: client.hlen(vectors_key(scope, model)) == len(texts) - 1)
        assert client.zrange(refused_key(scope, model), 0, -1) == [bad.id.encode()]
        eventually(lambda: not client.exists(scope["due"], scope["embedding"]))
    assert f"refused the row {bad.id!r}" in worker.logs()
    assert "Tom drew" not in worker.logs()


def test_the_judge_meets_rows_that_only_their_vectors_join_past_a_refused_one(url):
    def both_limits(*request):
        return SERVICES["DashScope"].refusal(*request) or SERVICES["Ollama"].refusal(*request)

    def judge(pairs):
        asked.extend(pairs)
        return ["different"] * len(pairs)

    asked, pair = [], ("She owns a dog.", "She has a puppy.")
    between = [f"Locker {number} holds parcel {7 * number}." for number in range(25)]
    with Endpoint(service=Service(both_limits)) as endpoint:
        settings = Settings(embedder=NAME, openai_base_url=endpoint.url, openai_api_key=KEY, openai_retries=0)
        with Memory(url, settings=settings, judge=judge) as memory:
            memory.ingest_many([f"Tom drew a {UNEMBEDDABLE}.", pair[0], *between, pair[1]])
            memory.tidy()
    assert pair in asked
