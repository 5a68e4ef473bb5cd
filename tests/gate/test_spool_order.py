"""A spooled write is dropped if a forget came after it, and in no other case."""

import threading
import time
from contextlib import contextmanager

import pytest

from memdesk import NotFoundError
from memdesk_store import clock
from memdesk_store.keys import scope_keys
from memdesk_store.store import Store
from tests.gate.outages import patient, proxy
from tests.gate.test_spool import on_disk, spool_while_away
from tests.support.checks import assert_sound, end_ttl, stored_anywhere, texts
from tests.support.waiting import eventually

FACT, OTHER = "User is allergic to shellfish.", "Tom has a red bicycle."


@pytest.fixture
def here(server):
    with patient(server.url) as memory:
        yield memory
        assert_sound(memory)


@pytest.fixture
def there(tmp_path):
    """The home of another machine."""
    return tmp_path / "there"


def replay(server, home):
    with patient(server.url, home=home) as memory:
        memory.drain_spool()


@contextmanager
def clock_stepped(seconds, rebooted=False):
    real = time.time_ns
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: real() + seconds * 10**9)
        if rebooted:
            patch.setattr(clock, "boot", lambda: f"after a step of {seconds}")
        yield


@pytest.mark.parametrize("said_before", [True, False])
def test_a_fact_said_again_after_its_forget_outlives_a_long_freeze(server, said_before):
    with patient(server.url, gate_budget_ms=50, commit_grace_ms=300) as memory:
        memory.ingest_many([FACT if said_before else "Mara keeps bees.", OTHER])
        server.freeze()
        assert memory.forget(memory.ingest(FACT).id).deferred
        again = memory.ingest(FACT)
        time.sleep(1)  # The replay of the forget is waiting for the server all this while.
        server.thaw()
        memory.drain_spool()
        assert [row.id for row in memory.rows(status=None) if row.text == FACT] == [again.id]


@pytest.mark.parametrize("step", [120, -120])
@pytest.mark.parametrize("forget_first", [True, False])
def test_a_step_of_the_clock_changes_no_outcome(server, here, there, step, forget_first):
    stored = here.ingest(FACT).id
    if forget_first:
        here.forget(stored)
    spool_while_away(server, FACT, home=there)
    if not forget_first:
        here.forget(stored)
    with clock_stepped(step):
        replay(server, there)
    assert texts(here) == [FACT] * forget_first


@pytest.mark.parametrize("step", [120, -120])
def test_the_order_within_a_spool_holds_across_reboots_and_steps(server, here, there, step):
    here.ingest(FACT)
    server.kill()
    with clock_stepped(step, rebooted=True), patient(server.url, home=there) as memory:
        memory.forget(memory.ingest(FACT).id)
    with clock_stepped(-step, rebooted=True):
        [again] = spool_while_away(server, FACT, home=there)
    replay(server, there)
    assert again in [row.id for row in here.rows(status=None)]


@pytest.mark.parametrize("script", ["forget_begin", "forget_texts", "forget"])
@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("copy", [f"{FACT} {OTHER}", FACT])
def test_an_earlier_copy_that_is_replayed_during_a_forget_goes_too(
    server, here, there, monkeypatch, script, everywhere, copy
):
    _, longer = here.ingest_many([FACT, f"{FACT} {OTHER}"])
    spool_while_away(server, copy, "Mara keeps bees.", home=there)
    run, waiting = Store.run, [there]

    def replay_first(store, name, *arguments, **options):
        if name == script and waiting:
            replay(server, waiting.pop())
        return run(store, name, *arguments, **options)

    monkeypatch.setattr(Store, "run", replay_first)
    here.forget(longer.id, everywhere=everywhere)
    assert [row.text for row in here.rows(status=None)] == ["Mara keeps bees."]


def spool_a_write_and_then_a_forget(server, writer, forgetter):
    server.kill()
    with patient(server.url, home=writer) as early:
        early.ingest(FACT)
    with patient(server.url, home=forgetter) as memory:
        memory.forget(memory.ingest(FACT).id)
    server.start()


def test_a_forget_that_waited_spares_what_another_machine_said_later(server, here, there, tmp_path):
    spool_a_write_and_then_a_forget(server, tmp_path / "early", there)
    replay(server, tmp_path / "early")
    later = here.ingest_many([{"text": FACT, "created_at": "2001-01-01T00:00Z"}])
    replay(server, there)
    assert [row.id for row in here.rows(status=None)] == [later[0].id]


def test_a_forget_that_waited_holds_against_a_spool_that_is_replayed_after_it(server, here, there, tmp_path):
    spool_a_write_and_then_a_forget(server, tmp_path / "early", there)
    replay(server, there), replay(server, tmp_path / "early")
    assert texts(here) == []


def test_a_scope_that_the_store_never_saw_stays_forgotten_and_can_begin_again(server, here, there):
    spool_while_away(server, {"text": FACT, "scope": "kim"}, home=there)
    assert here.forget_scope("kim") == 0
    spool_while_away(server, {"text": OTHER, "scope": "kim"}, home=there)
    replay(server, there)
    assert texts(here, "kim", None) == [OTHER]


@pytest.mark.parametrize("dedupe", [True, False])
def test_an_id_that_the_store_never_saw_stays_forgotten_with_its_copies(server, here, there, dedupe):
    _, named, _, other = spool_while_away(
        server, FACT, {"text": FACT, "dedupe": dedupe}, FACT, OTHER, home=there
    )
    with pytest.raises(NotFoundError, match="spool"):
        here.forget(named)
    replay(server, there)
    assert texts(here, status=None) == ([OTHER] if dedupe else [FACT, FACT, OTHER])
    assert [row.id for row in here.get_many([named, other])] == [other]


@pytest.mark.parametrize("whole_scope", [False, True], ids=["row", "scope"])
def test_an_attempt_that_timed_out_and_lands_after_the_forget_is_erased(server, here, there, whole_scope):
    first, landed = here.ingest(FACT).id, threading.Event()
    with patient(server.url, home=there) as memory:
        admit = memory._backend.intake._gate.admit

        def held_up_in_the_network(batch, started):
            memory._backend.intake._gate.admit = admit
            memory._backend.intake.spool.append(batch)
            here.forget_scope("default") if whole_scope else here.forget(first)
            landed.set()
            return admit(batch, started)

        memory._backend.intake._gate.admit = held_up_in_the_network
        assert memory.ingest(FACT).status == "active"
        memory.drain_spool()
    assert landed.is_set()
    assert texts(here, status=None) == []


@pytest.mark.parametrize("how", ["ttl", "forget", "discard"])
def test_a_new_text_under_an_erased_id_is_kept_under_another(server, here, there, how):
    here.ingest("Kim is in a meeting.", id="status", ttl=60)
    with server.client() as client:
        end_ttl(client, "status") if how == "ttl" else getattr(here, how)("status")
    here.stats()
    spool_while_away(server, {"text": "Kim is on holiday.", "id": "status"}, home=there)
    replay(server, there)
    [row] = here.rows(status=None)
    assert (row.text, row.id[:7]) == ("Kim is on holiday.", "status~")


def test_a_new_text_under_an_id_forgotten_in_the_same_outage_is_kept(server, here):
    server.kill()
    here.forget(here.ingest(FACT, id="note").id)
    here.ingest(OTHER, id="note")
    server.start()
    assert texts(here, status=None) == [OTHER]


@pytest.mark.parametrize("dedupe", [True, False])
def test_a_retry_of_a_forgotten_write_stays_out(server, here, there, dedupe):
    record = {"text": FACT, "id": "note", "dedupe": dedupe}
    here.forget(here.ingest(**record).id)
    spool_while_away(server, record, home=there)
    replay(server, there)
    assert texts(here, status=None) == []


def test_a_text_that_timed_out_and_has_expired_is_not_stored_again(server, tmp_path):
    with proxy(server, "commit", "dropped") as url, patient(url) as memory:
        assert memory.ingest(FACT, ttl=0.2).status == "spooled"
    with patient(server.url) as memory:
        eventually(lambda: not memory.stats().rows.total)
        memory.drain_spool(any_store=True)
        assert [entry.decision for entry in memory.audit()] == ["create", "erase"]


@pytest.mark.parametrize("outage", ["kill", "freeze"])
def test_a_ttl_ends_in_the_spool_and_the_write_still_replaces(server, tmp_path, outage):
    with patient(server.url, gate_budget_ms=50, commit_grace_ms=300) as memory:
        old = memory.ingest("There is no code yet.").id
        getattr(server, outage)()
        memory.ingest(OTHER, ttl=3600)
        code = memory.ingest("The code is zebra.", metadata={"hint": "zebra"}, ttl=0.5, replaces=old).id
        eventually(lambda: b"zebra" not in on_disk(tmp_path / "home"))
        server.thaw(), server.start()
        assert (texts(memory), memory.get(old).superseded_by) == ([OTHER], code)
        assert memory.history(code)[-1].reason == "ttl"
    with server.client() as client:
        assert not stored_anywhere(client, "zebra")


def test_a_forget_on_a_full_server_takes_the_equal_text_out_of_the_spool(server, here, tmp_path):
    stored = here.ingest(FACT).id
    with server.client() as client:
        client.config_set("maxmemory", 1)
        here.ingest_many([FACT, OTHER])
        here.forget(stored)
        assert b"shellfish" not in on_disk(tmp_path / "home")
        client.config_set("maxmemory", 0)
    assert texts(here, status=None) == [OTHER]


def test_a_forget_that_waited_spares_a_later_write_under_the_same_id(server, here, there):
    here.ingest(FACT)
    server.kill()
    with patient(server.url, home=there) as memory:
        memory.forget(memory.ingest(FACT, id="note").id)
    server.start()
    here.ingest(OTHER, id="note")
    replay(server, there)
    assert texts(here, status=None) == [OTHER]


def test_a_retry_of_a_write_forgotten_in_the_same_outage_stays_out(server, here):
    server.kill()
    here.forget(here.ingest(FACT, id="note").id)
    here.ingest(FACT, id="note")
    server.start()
    assert texts(here, status=None) == []


@pytest.mark.parametrize(("text", "stored"), [(FACT, False), (OTHER, True)])
def test_a_tombstone_of_format_1_keeps_out_only_its_own_text(server, here, there, text, stored):
    here.forget(here.ingest(OTHER).id)
    time.sleep(0.05)
    here.forget(here.ingest(FACT, id="note").id)
    with server.client() as client:
        client.hset(scope_keys("default")["erased"], "note", "1000-0")
    spool_while_away(server, {"text": text, "id": "note"}, home=there)
    replay(server, there)
    assert texts(here) == [text] * stored


@pytest.mark.parametrize("dedupe", [True, False])
@pytest.mark.parametrize("everywhere", [True, False])
def test_everywhere_also_drops_the_equal_writes_that_would_be_kept(server, here, there, dedupe, everywhere):
    stored = here.ingest(FACT, dedupe=dedupe).id
    spool_while_away(server, {"text": FACT, "dedupe": not dedupe}, home=there)
    here.forget(stored, everywhere=everywhere)
    replay(server, there)
    assert texts(here) == ([] if everywhere else [FACT])
