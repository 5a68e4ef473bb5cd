"""Audit entries and tombstones older than the retention period are removed, if one is set."""

import time

import pytest

from memdesk import ErasedError, NotFoundError
from memdesk_store import retention
from memdesk_store.keys import scope_keys
from memdesk_workers.schedule import begin_night_if_due
from tests.gate.outages import patient
from tests.support.checks import assert_sound, dump, texts

PORTO, FARO = "User lives in Porto.", "User lives in Faro."
A_MOMENT = 0.2 / 86_400


@pytest.fixture
def trimming(url):
    with patient(url, retention_days=A_MOMENT) as memory:
        yield memory
        assert_sound(memory)


def age():
    time.sleep(0.25)


def test_by_default_everything_is_kept(memory):
    memory.forget(memory.ingest(PORTO, id="gone").id)
    age(), memory.tidy()
    assert len(memory.history("gone")) == 2
    with pytest.raises(ErasedError):
        memory.ingest(PORTO, id="gone")


def test_a_tidy_leaves_nothing_of_rows_erased_before_the_period(trimming, client):
    last = None
    for n in range(300):
        last = trimming.ingest((PORTO, FARO)[n % 2], id=f"gone {n}", replaces=last).id
    trimming.forget(last, everywhere=True)
    age()
    trimming.tidy(dry_run=True)
    assert trimming.history(last)
    trimming.tidy()
    assert "gone" not in repr(dump(client))
    assert not client.exists(scope_keys("default")["erased_prints"])
    with pytest.raises(NotFoundError):
        trimming.history(last)
    assert trimming.ingest(PORTO, id=last).status == "active"


def test_what_is_newer_than_the_period_stays(url, memory):
    memory.ingest(PORTO, id="gone")
    age()
    began = time.monotonic()
    memory.forget("gone")
    # The cutoff falls between the two, however long the forget took.
    days = (time.monotonic() - began + 0.2) / 86_400
    list(retention.trim_scope(memory._store, scope_keys("default"), days))
    assert memory.history("gone")[-1].action == "memory.forget"
    with pytest.raises(ErasedError):
        memory.ingest(PORTO, id="gone")


def test_stored_rows_lose_their_history_and_nothing_else(trimming):
    records = [{"text": PORTO, "id": id} for id in ("first", "heir", "copy")]
    trimming.ingest_many([*records, {"text": "Stand-up is at 9.", "id": "old"}])
    trimming.ingest("Stand-up is at 10.", id="new", replaces="old")
    trimming.discard("first")
    age(), trimming.tidy()
    assert trimming.audit() == trimming.history("copy") == []
    assert (trimming.ingest(**records[2]).reason, trimming.get("copy").merged_into) == ("exact", "heir")
    assert trimming.forget("new", dry_run=True).kept == ["old"]
    with pytest.raises(ErasedError):  # Its copies are still linked under its id.
        trimming.ingest(FARO, id="first")
    assert trimming.restore(trimming.export("default"), "elsewhere").rows == 4
    assert trimming.revert("old").status == trimming.revert("copy").status == "active"
    assert texts(trimming, "elsewhere") == [PORTO, "Stand-up is at 10."]


def test_the_times_of_forgotten_scopes_and_unseen_ids_go_with_the_next_night(memory, trimming, client):
    memory.forget_scope("kim")
    with pytest.raises(NotFoundError):
        memory.forget("missing", "lee")
    retention.trim_shards(memory._store, 1)
    assert len(dump(client)) == 2
    age()
    begin_night_if_due(trimming._store, trimming.settings)
    assert dump(client) == {}


def test_a_tombstone_from_an_export_is_kept_for_the_period(memory):
    memory.forget(memory.ingest(PORTO, "source", id="gone").id, "source")
    memory.ingest(FARO)
    memory.restore(memory.export("source"), "default")
    list(retention.trim_scope(memory._store, scope_keys("default"), 90))
    with pytest.raises(ErasedError):
        memory.ingest(PORTO, id="gone")
