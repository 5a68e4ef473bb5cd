"""The spool: its order, its owner, its failures, and what is forgotten while in it."""

import stat

import pytest

from memdesk import NotFoundError, SpoolError
from memdesk_gate.spool import Spool
from memdesk_store.keys import scope_keys
from tests.gate.outages import patient, stored
from tests.support.waiting import eventually

SECRET = "The safe's code is kept under the geranium."


def spool_while_away(server, *records, **settings):
    """Leave records in the spool of a producer that has ended, and return their ids."""
    server.kill()
    with patient(server.url, **settings) as producer:
        receipts = producer.ingest_many(records)
    server.start()
    assert {receipt.status for receipt in receipts} == {"spooled"}
    return [receipt.id for receipt in receipts]


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.glob("spool*"))


def test_a_later_process_replays_a_chain_of_replacements_unasked(server, tmp_path):
    spool_while_away(
        server,
        {"text": "Stand-up is at 9.", "id": "a"},
        {"text": "Stand-up is at 10.", "id": "b", "replaces": "a"},
        {"text": "Stand-up is at 9.", "id": "c", "replaces": "b", "tags": ["work"], "metadata": {"n": []}},
    )
    with patient(server.url):
        eventually(lambda: len(stored(server.url, tmp_path)) == 3)
    rows = stored(server.url, tmp_path)
    assert [(row.id, row.status) for row in rows] == [
        ("a", "superseded"),
        ("b", "superseded"),
        ("c", "active"),
    ]
    assert (rows[2].tags, rows[2].metadata) == (["work"], {"n": []})


def test_a_process_that_is_stuck_in_its_replay_holds_up_no_other(server, tmp_path):
    spool_while_away(server, SECRET)
    with Spool(tmp_path / "home", "any").turn() as alone, patient(server.url):
        assert alone
        assert eventually(lambda: stored(server.url, tmp_path))


def test_a_running_process_can_replace_what_another_left_in_the_spool(server):
    with patient(server.url) as memory:
        [old] = spool_while_away(server, "Stand-up is at 9.")
        new = memory.ingest("Stand-up is at 10.", replaces=old)
        assert memory.get(old).superseded_by == new.id
        with pytest.raises(NotFoundError):
            memory.ingest("Stand-up is at 11.", replaces="unknown")


def test_a_write_is_never_replayed_into_another_store(server, memory):
    spool_while_away(server, SECRET)
    with patient(server.url.removesuffix("0") + "1") as other_database:
        assert (memory.drain_spool(), other_database.drain_spool()) == (0, 0)
    with patient(server.url) as owner:
        assert [row.text for row in owner.rows()] == [SECRET]


def test_the_spool_is_private_and_keeps_no_text_after_a_replay(server, tmp_path):
    spool_while_away(server, SECRET)
    assert b"geranium" in on_disk(tmp_path / "home")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "home").glob("spool*")} == {0o600}
    with patient(server.url) as memory:
        memory.drain_spool()
    assert b"geranium" not in on_disk(tmp_path / "home")


def test_a_spooled_write_whose_id_was_taken_is_kept_under_another(server):
    with patient(server.url) as memory:
        memory.ingest("Tom has a red bicycle.", id="a")
        spool_while_away(server, {"text": SECRET, "id": "a"})
        memory.drain_spool()
        assert [row.text for row in memory.rows()] == ["Tom has a red bicycle.", SECRET]


@pytest.mark.parametrize("name", ["home", "home/spool.sqlite3"])
def test_an_unusable_spool_raises_only_when_it_is_needed(server, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("neither a folder nor a database")
    with patient(server.url) as memory:
        assert memory.ingest("Tom has a red bicycle.").status == "active"
        server.kill()
        with pytest.raises(SpoolError):
            memory.ingest(SECRET)


def test_a_spool_damaged_during_an_outage_does_not_stop_later_writes(server, tmp_path, caplog):
    server.kill()
    with patient(server.url) as memory:
        memory.ingest(SECRET)
        (tmp_path / "home" / "spool.sqlite3").write_text("no longer a database")
        server.start()
        assert memory.get(memory.ingest("Tom has a red bicycle.").id).status == "active"
    assert "cannot be replayed" in caplog.text


def test_an_entry_that_the_store_rejects_waits_without_stopping_other_scopes(server):
    damaged = scope_keys("damaged")["states"]
    spool_while_away(server, {"text": SECRET, "scope": "damaged"})
    with server.client() as client:
        client.set(damaged, "not a hash")
        with patient(server.url) as memory:
            assert memory.get(memory.ingest("Tom has a red bicycle.").id).status == "active"
            client.delete(damaged)
            assert [row.text for row in memory.rows("damaged")] == [SECRET]


def test_a_note_forgotten_while_spooled_stays_erased_and_leaves_no_text(server, tmp_path):
    server.kill()
    with patient(server.url) as memory:
        note, copy, other = memory.ingest_many([SECRET, SECRET, "Tom has a red bicycle."])
        forgotten = memory.forget(note.id)
        assert (forgotten.erased, forgotten.deferred) == ([note.id, copy.id], True)
        assert b"geranium" not in on_disk(tmp_path / "home")
        server.start()
        assert [row.id for row in memory.rows(status=None)] == [other.id]
        assert memory.ingest(SECRET).status == "active"


def test_a_note_forgotten_while_spooled_takes_its_stored_equal_along(server):
    with patient(server.url) as memory:
        memory.ingest(SECRET)
        server.kill()
        memory.forget(memory.ingest(SECRET).id)
        server.start()
        assert not list(memory.rows(status=None))


@pytest.mark.parametrize("whole_scope", [False, True], ids=["row", "scope"])
def test_another_machines_spool_does_not_bring_back_what_was_forgotten(server, tmp_path, whole_scope):
    with patient(server.url) as here:
        note = here.ingest(SECRET)
        spool_while_away(server, SECRET, {"text": SECRET, "id": note.id}, home=tmp_path / "there")
        if whole_scope:
            here.forget_scope("default")
        else:
            here.forget(note.id)
        with patient(server.url, home=tmp_path / "there") as there:
            there.drain_spool()
        assert not list(here.rows(status=None))
    assert b"geranium" not in on_disk(tmp_path / "there")
