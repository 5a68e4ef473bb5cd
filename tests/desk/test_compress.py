import asyncio

import pytest

from memdesk import (
    AsyncMemory,
    ConfigurationError,
    ConflictError,
    InvalidInputError,
    Memory,
    NotFoundError,
    Settings,
    StoreUnavailableError,
    SummariserError,
    estimate_tokens,
)
from tests.support.chats import calls, result, say
from tests.support.completions import completion
from tests.support.models import Endpoint
from tests.support.servers import free_port
from tests.support.services import MODEL
from tests.support.waiting import eventually
from tests.workers.conftest import launch  # noqa: F401

CHATTER = "Thank you for waiting. I am looking into that for you now. It should not take long. " * 2


def fill(desk, count=40, text=CHATTER):
    for _ in range(count):
        desk.put(text)
    return desk


def shown_to(desk):
    """What a summariser is given."""
    seen = []
    desk.compress(lambda text, tokens: seen.append(text) or "A summary.")
    return seen[0]


def brief(text, tokens):
    return f"About {tokens} tokens."


def broken(text, tokens):
    raise RuntimeError(text)


@pytest.fixture
def desk(memory):
    return fill(memory.desk("s", 1500))


def remote(url, endpoint, **settings):
    usual = {"summariser": f"openai:{MODEL}", "openai_base_url": endpoint.url, "openai_retries": 0}
    return Memory(url, settings=Settings(**usual | settings))


@pytest.mark.parametrize(
    ("item", "fact", "topic"),
    [
        (
            CHATTER + "The van is booked under KV7731 for Saturday.",
            "The van is booked under KV7731",
            "KV7731",
        ),
        ("请稍等。" * 9 + "货车已经订好，周六去果园。", "货车已经订好，周六去果园。", "果园"),
        (
            '{"vans": [{"code": "KV7731", "price": 12.50, "note": null}]}',
            "vans(code=KV7731, price=12.50)",
            "KV7731",
        ),
    ],
)
def test_the_local_draft_keeps_the_fact_among_the_chatter(memory, item, fact, topic):
    desk = fill(memory.desk("s", 3000), 10)
    ref = desk.put(item).ref
    draft = fill(desk, 50).compress()
    assert fact in next(line for line in draft.summary.splitlines() if line.startswith(f"[{ref}]"))
    assert topic in draft.directory
    assert draft.directory.startswith("r1-")


def test_a_summary_is_about_a_tenth_of_its_stretch(memory):
    desk = memory.desk("s", 8000)
    for n in range(120):
        desk.put(f"Hive H{n} weighs {n * 7} kilos. {CHATTER}")
    before = desk.render()
    draft = desk.compress()
    size = sum(estimate_tokens(desk.read(item.ref)) for item in desk.items() if item.evicted)
    assert 0.07 <= estimate_tokens(draft.summary) / size <= 0.1
    assert (desk.draft(), desk.render()) == (draft, before)


@pytest.mark.parametrize("counter", [None, len])
@pytest.mark.parametrize("summariser", [None, lambda text, tokens: text])
def test_any_draft_fits_a_crowded_desk_even_from_a_process_with_another_counter(memory, counter, summariser):
    desk = memory.desk("s", 4000, counter=counter)
    desk.put("keep this " * 100, awaited=True)
    for epoch in range(5):
        for n in range(100):
            desk.put(f"Hive H{epoch}x{n} weighs {n * 7} kilos. {CHATTER}")
        draft = memory.desk("s").compress(summariser)
        desk.roll_epoch(draft.summary, draft.directory)
        assert desk.render().tokens <= 4000


@pytest.mark.parametrize("text", ["x" * 50_000, "[" * 50_000, '["\\ud83d half"]' + " " * 50_000, "🎻" * 9000])
def test_an_odd_item_still_gives_a_draft(memory, text):
    desk = memory.desk("s", 1000)
    ref = desk.put(text, label="odd").ref
    draft = desk.compress()
    assert draft.summary.strip()
    assert draft.directory.startswith(ref)
    assert desk.draft() == draft
    desk.roll_epoch(draft.summary, draft.directory)
    assert desk.big_desk().summary == draft.summary
    assert desk.render().tokens <= 1000


@pytest.mark.parametrize("edit", ["", " And a word of my own."])
def test_what_is_evicted_after_a_draft_falls_into_the_next_stretch(desk, edit):
    draft = desk.compress()
    desk.put("The van is red.")
    fill(desk).compress(brief)
    desk.roll_epoch(draft.summary + edit, draft.directory)
    assert desk.draft() is None
    stretch = shown_to(desk)
    assert "The van is red." in stretch
    assert "[r1 " not in stretch


def test_memories_echoes_and_what_was_pinned_stay_out(memory):
    memory.ingest("Mara is allergic to penicillin.")
    desk = memory.desk("s", 2000)
    desk.pin("identity", "You are a pirate.")
    desk.pin("identity", "You are a clerk.")
    assert desk.preload("Mara allergic")
    desk.append(say("user", "Look."), calls("a", name="desk_find"), result("a", "An echo."))
    desk.append(say("assistant", "Found."), say("user", "Go on."), say("assistant", "Yes."))
    for _ in range(6):
        desk.next_turn()
    stretch = shown_to(fill(desk))
    assert "Found." in stretch
    assert not any(word in stretch for word in ("penicillin", "pirate", "echo", "desk_find"))


@pytest.mark.parametrize("summariser", [broken, lambda *_: " ", lambda *_: None, lambda *_: "\ud83d"])
def test_a_failed_summariser_leaves_the_originals_and_no_draft(desk, summariser):
    before = desk.items()
    with pytest.raises(SummariserError) as caught:
        desk.compress(summariser)
    assert "waiting" not in str(caught.value)
    assert (desk.draft(), desk.items(), desk.read("r1")) == (None, before, CHATTER)


@pytest.mark.parametrize("event", ["delete", "forget_scope", "begin again", "roll"])
def test_a_draft_outlives_neither_its_desk_nor_its_epoch(memory, desk, event):
    def meanwhile(text, tokens):
        if event == "roll":
            desk.roll_epoch("Mine.", "")
        elif event == "forget_scope":
            memory.forget_scope("default")
        else:
            desk.delete()
        if event == "begin again":
            fill(memory.desk("s", 1500))
        return "Too late."

    with pytest.raises(ConflictError):
        memory.desk("s").compress(meanwhile)
    assert memory.desks() == (["s"] if event in ("roll", "begin again") else [])
    assert desk.draft() is None


def test_nothing_to_summarise_and_a_wrong_summariser_are_named(memory, url):
    with pytest.raises(NotFoundError, match="Nothing has been evicted"):
        memory.desk("s").compress()
    with pytest.raises(InvalidInputError, match="summariser"):
        memory.desk("s").compress("brief")
    with Memory(url, settings=Settings(summariser="json:nothing")) as other:  # noqa: SIM117
        with pytest.raises(ConfigurationError, match="MEMDESK_SUMMARISER"):
            other.desk("s").compress()


def test_an_endpoint_gets_a_bounded_text_apart_from_its_instructions(url):
    with (
        Endpoint(answer=lambda _: completion("From the model.")) as endpoint,
        remote(url, endpoint) as memory,
    ):
        desk = fill(memory.desk("s", 1500), 40, CHATTER * 20)
        assert desk.compress().summary == "From the model."
    system, user = endpoint.requests[0]["messages"]
    assert "waiting" in user["content"]
    assert "waiting" not in system["content"]
    assert estimate_tokens(user["content"]) <= 24_000


@pytest.mark.parametrize(
    "reply",
    [
        500,
        "trickle",
        {"error": {"message": "Overloaded"}},
        {"choices": [{"message": {"content": None, "refusal": "No."}}]},
    ],
)
def test_an_endpoint_that_fails_or_never_finishes_gives_no_draft(desk, url, reply):
    with (
        Endpoint(answer=lambda _: reply) as endpoint,
        remote(url, endpoint, openai_timeout_seconds=1) as memory,
        pytest.raises(SummariserError),
    ):
        memory.desk("s").compress()
    assert (len(endpoint.requests), endpoint.refusals) == (1, [])
    assert desk.draft() is None


def test_a_tidy_worker_drafts_with_the_function_that_its_setting_names(server, launch, request):  # noqa: F811
    with Memory(server.url) as memory:
        gone, desk = fill(memory.desk("gone", 1500)), fill(memory.desk("secret-name", 1500))
        gone.compress_later()
        gone.delete()
        desk.compress_later()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(request.config.rootpath))
            worker = launch(
                "worker", "-Q", "memdesk.tidy", url=server.url, summariser="tests.desk.test_compress:brief"
            )
        eventually(desk.draft)
        assert desk.draft().summary.startswith("About ")
        assert memory.desks() == ["secret-name"]
    assert "secret-name" not in worker.logs()
    assert "Thank you" not in worker.logs()


def test_compress_later_raises_if_the_broker_is_away(url):
    with Memory(url, settings=Settings(broker_url=f"redis://127.0.0.1:{free_port()}")) as memory:  # noqa: SIM117
        with pytest.raises(StoreUnavailableError, match="broker"):
            memory.desk("s").compress_later()


def test_the_async_desk_compresses(desk, url):
    async def run():
        async with AsyncMemory(url) as memory:
            opened = await memory.desk("s")
            await opened.compress_later()
            assert await opened.compress() == await opened.draft()

    asyncio.run(run())
