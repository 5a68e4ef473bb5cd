"""What is erased while an export runs does not come back with it."""

import pytest

from tests.support.checks import assert_sound, stored_anywhere, texts

SECRET, BEES = "User has zebra fever.", "Mara keeps bees."

ERASURES = {
    "forget": lambda memory: memory.forget("secret", "kim"),
    "discard": lambda memory: [memory.discard(id, "kim") for id in ("secret", "copy")],
    "forget_scope": lambda memory: memory.forget_scope("kim"),
}


def exported(memory, when, erase):
    records = []
    for record in memory.export():
        records.append(record)
        if erase and when(record):
            erase(memory)
            erase = None
    assert not erase
    return records


@pytest.fixture
def filled(memory):
    memory.ingest_many([{"text": SECRET, "id": "secret"}, {"text": SECRET, "id": "copy"}, BEES], "kim")
    memory.desk("chat", 2000, "kim").preload("zebra fever")
    memory.ingest(BEES, "lee")
    return memory


@pytest.mark.parametrize(
    "when",
    [
        lambda record: record.get("id") == "secret",
        lambda record: record.get("type") == "desk",
        lambda record: record.get("scope") == "lee",
    ],
    ids=["among the rows", "at the desk", "in the next scope"],
)
@pytest.mark.parametrize("how", ERASURES)
def test_a_row_stays_erased(filled, client, how, when):
    records = exported(filled, when, ERASURES[how])
    left = texts(filled, "kim", None)
    client.flushall()
    for rows in (len(left) + 1, 0):
        restored = filled.restore(records)
        assert (restored.complete, restored.rows, restored.failed) == (True, rows, 0)
        assert texts(filled, "kim", None) == left
    assert not stored_anywhere(client, "zebra")
    assert_sound(filled, "kim")


def test_a_desk_stays_deleted(filled, client):
    desk = filled.desk("chat", scope="kim")
    records = exported(filled, lambda record: record.get("scope") == "lee", lambda _: desk.delete())
    client.flushall()
    assert (filled.restore(records).desks, filled.desks("kim")) == (0, [])


def test_an_export_erases_no_row_that_it_did_not_carry(filled, client):
    filled.forget("secret", "kim")
    records = list(filled.export())
    client.flushall()
    filled.ingest("Another store's note.", "kim", id="secret")
    filled.restore(records)
    assert filled.get("secret", "kim").text == "Another store's note."
    assert "secret" not in [record["id"] for record in filled.export() if record.get("type") == "forgotten"]


def test_an_export_does_not_take_back_an_equal_write_that_was_made_since(memory):
    record = {"text": BEES, "id": "bees", "created_at": "2020-01-01T00:00Z"}
    memory.ingest_many([record])
    records = exported(
        memory, lambda record: record.get("id") == "bees", lambda _: memory.forget_scope("default")
    )
    memory.ingest_many([record])
    assert (memory.restore(records).already_present, texts(memory)) == (1, [BEES])
