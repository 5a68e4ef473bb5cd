import time

import pytest

from memdesk import NotFoundError
from tests.support.checks import assert_sound, dump, end_ttl, stored_anywhere, texts

PORTO, BIKES, CHEMISTRY = "User lives in Porto.", "User owns two bicycles.", "User teaches chemistry."


@pytest.fixture(autouse=True)
def _sound_afterwards(memory):
    yield
    assert_sound(memory)


def test_forget_leaves_no_trace_of_the_text_and_it_can_be_said_again(memory, client):
    first = memory.ingest(PORTO, tags=["portotag"], metadata={"city": "Porto"})
    copy = memory.ingest(PORTO.lower())
    memory.ingest("User lives in Porta.")
    memory.review()
    assert memory.proposals()
    assert set(memory.forget(copy.id).erased) == {first.id, copy.id}
    assert not stored_anywhere(client, "porto")
    assert memory.proposals() == []
    assert memory.ingest(PORTO).status == "active"


def test_a_longer_row_stays_and_is_named(memory):
    short, longer = memory.ingest(PORTO), memory.ingest(f"{PORTO} {BIKES}")
    result = memory.forget(short.id)
    assert (result.erased, result.kept) == ([short.id], [longer.id])
    assert memory.get(longer.id).merge_count == 0


def test_what_lies_beneath_goes_too(memory):
    memory.ingest(PORTO)
    memory.forget(memory.ingest(f"{PORTO} {BIKES}").id)
    assert texts(memory, status=None) == []


def test_equal_rows_in_history_or_awaiting_review_go_too(memory):
    memory.ingest(BIKES, replaces=memory.ingest(PORTO).id)
    current = memory.ingest(PORTO)
    memory.set_gate(False)
    memory.ingest(PORTO)
    memory.forget(current.id)
    assert texts(memory, status=None) == [BIKES]


def test_forgetting_history_keeps_todays_fact(memory):
    old = memory.ingest(PORTO)
    current = memory.ingest(PORTO, replaces=memory.ingest(BIKES, replaces=old.id).id)
    assert memory.forget(old.id).kept == [current.id]
    assert texts(memory) == [PORTO]


def test_a_reverted_copy_stays_and_is_named(memory):
    first, copy = memory.ingest(PORTO), memory.ingest(PORTO)
    memory.revert(copy.id)
    assert memory.forget(first.id).kept == [copy.id]


def test_a_ttl_ends_with_no_worker_running(memory, client):
    receipt = memory.ingest(PORTO, ttl=0.05)
    time.sleep(0.1)
    assert memory.ingest(f"{PORTO} {BIKES}").decision == "create"
    with pytest.raises(NotFoundError):
        memory.get(receipt.id)
    assert memory.history(receipt.id)[-1].reason == "ttl"


def test_a_copy_without_a_ttl_outlives_the_first_row(memory, client):
    first = memory.ingest(PORTO, ttl=60, tags=["brief"])
    timed, lasting = memory.ingest(PORTO, ttl=90), memory.ingest(PORTO)
    end_ttl(client, first.id)
    assert [(row.id, row.merged_from, row.tags) for row in memory.rows()] == [(lasting.id, [timed.id], [])]
    assert memory.ingest(PORTO).survivor_id == lasting.id


def test_rows_absorbed_by_one_that_expires_come_back(memory, client):
    memory.ingest(PORTO), memory.ingest(BIKES)
    end_ttl(client, memory.ingest(f"{PORTO} {BIKES}", ttl=60).id)
    assert texts(memory) == [PORTO, BIKES]


def test_rows_beneath_an_expired_middle_row_move_up(memory, client):
    short, middle = memory.ingest(PORTO), memory.ingest(f"{PORTO} {BIKES}", ttl=60)
    top = memory.ingest(f"{PORTO} {BIKES} {CHEMISTRY}")
    end_ttl(client, middle.id)
    assert memory.get(short.id).merged_into == top.id


def test_nothing_crosses_scopes(memory):
    scopes = ["kim_1", "kim-1", "kim*", "{kim}:1", "Kim_1", "kim_1 ", "金", "\n"]
    assert {memory.ingest(PORTO, scope, id="same").status for scope in scopes} == {"active"}
    assert memory.forget_scope("kim*") == 1
    memory.forget("same", "kim_1")
    assert [scope for scope in scopes if texts(memory, scope)] == ["kim-1", *scopes[3:]]
    assert memory.scopes() == sorted(set(scopes) - {"kim*"})


def test_a_forgotten_scope_leaves_only_a_time(memory, client):
    memory.ingest_many([PORTO, PORTO, "User lives in Porta.", {"text": BIKES, "ttl": 60}], "kim")
    memory.review("kim"), memory.tidy("kim")
    assert memory.forget_scope("kim") == 4
    assert {key.rpartition(b":")[2] for key in dump(client)} == {b"wiped", b"totals"}
    assert memory.ingest(PORTO, "kim").reason == "new"
