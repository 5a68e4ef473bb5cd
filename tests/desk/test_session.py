import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from memdesk import (
    AsyncMemory,
    ConflictError,
    InvalidInputError,
    Memory,
    NotFoundError,
    Settings,
    StoreUnavailableError,
    estimate_tokens,
)
from tests.support.chats import filler, say, words
from tests.support.checks import dump, stored_anywhere


def test_a_desk_resumes_in_another_client_after_the_server_is_killed(server):
    with Memory(server.url) as memory:
        desk = memory.desk("s", 600, counter=words)
        desk.pin("identity", "You are Ada.")
        desk.append(*(say("user", filler(50, f"m{n}x")) for n in range(20)))
        desk.recall("r1")
        before = desk.messages(), desk.stats(), desk.items()
    server.kill(), server.restart()
    with Memory(server.url) as memory:
        desk = memory.desk("s")
        assert (desk.messages(), desk.stats(), desk.items()) == before


def test_a_new_counter_or_budget_takes_effect_on_opening(memory):
    memory.desk("s", 2000, counter=words).append(*(say("user", filler(50)) for _ in range(20)))
    assert memory.desk("s", counter=len).render().tokens <= 2000
    assert memory.desk("s", 500, counter=len).render().tokens <= 500


def test_a_write_with_another_counter_recounts_first(memory):
    ours, theirs = memory.desk("s", 2000, counter=words), memory.desk("s")
    ours.append(*(say("user", filler(50)) for _ in range(20)))
    assert theirs.render().tokens <= 2000
    theirs.next_turn()
    assert estimate_tokens(theirs.render().text) <= 2000


def test_writers_at_once_lose_nothing_and_never_overflow(memory):
    def write(writer):
        desk = memory.desk("s", 800, counter=words)
        for n in range(25):
            desk.put(filler(40, f"{writer}-{n}x"))
            assert desk.render().tokens <= 800

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    desk = memory.desk("s")
    texts = sorted(desk.read(item.ref) for item in desk.items())
    assert texts == sorted(filler(40, f"{writer}-{n}x") for writer in range(6) for n in range(25))


def test_a_call_retried_after_a_timeout_acts_once(server, monkeypatch):
    with Memory(server.url, settings=Settings(timeout_seconds=0.5)) as memory:
        desk = memory.desk("s")
        commit = desk._session.stored.commit

        def freeze_then_commit(*args):
            server.freeze()
            return commit(*args)

        monkeypatch.setattr(desk._session.stored, "commit", freeze_then_commit)
        with pytest.raises(StoreUnavailableError):
            desk.put("once")
        monkeypatch.undo()
        server.thaw()
        assert [desk.put("once").ref, desk.put("once").ref] == ["r1", "r2"]


def test_a_call_with_an_id_acts_once_across_sessions(memory):
    for _ in range(2):
        memory.desk("s").append(say("user", "Hello"), id="m1")
    assert len(memory.desk("s").messages()) == 1
    with pytest.raises(ConflictError, match="m1"):
        memory.desk("s").append(say("user", "Other"), id="m1")


def test_desks_are_apart_and_are_erased_alone_or_with_their_scope(memory, client):
    desks = {(scope, name): memory.desk(name, scope=scope) for scope in ("a", "b") for name in ("s", "s*")}
    for (scope, name), desk in desks.items():
        desk.put(f"secret-{scope}-{name}.")
    desks["a", "s*"].delete()
    memory.forget_scope("b")
    assert [key for key in desks if stored_anywhere(client, "secret-{}-{}.".format(*key))] == [("a", "s")]
    assert (memory.desks("a"), desks["b", "s"].render().text) == (["s"], "")
    assert desks["b", "s"].put("anew").ref == "r1"
    assert desks["b", "s"].find("secret") == []


def test_opening_can_fail_without_creating_anything(memory, client):
    with pytest.raises(NotFoundError):
        memory.desk("s", create=False)
    for bad in ({"budget": 0}, {"budget": "big"}, {"counter": str.split}, {"counter": 4}, {"scope": ""}):
        with pytest.raises(InvalidInputError, match=next(iter(bad))):
            memory.desk("s", **bad)
    assert dump(client) == {}


def test_the_async_desk_has_the_same_calls(url):
    async def use():
        async with AsyncMemory(url) as memory:
            desk = await memory.desk("s", budget=1000)
            assert {name for name in dir(type(desk.sync)) if not name.startswith("_")} <= set(dir(desk))
            return await desk.read((await desk.put("")).ref)

    assert asyncio.run(use()) == ""
