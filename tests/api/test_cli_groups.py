"""The user is told of the other texts that go with a memory."""

import io

import pytest

from tests.support.checks import merge_as_synonym
from tests.support.servers import free_port

NUTS = "User is allergic to nuts."
BOTH = f"User lives in Porto. {NUTS}"


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def ids(memory):
    return [receipt.id for receipt in memory.ingest_many([NUTS, NUTS, BOTH, BOTH])]


def test_the_preview_names_each_other_text_once_and_erases_nothing(memory, ids):
    for longer in ids[2:]:
        assert [row.id for row in memory.forgotten_with(longer)] == ids[:1]
    assert memory.forgotten_with(ids[0]) == []
    assert memory.stats().rows.total == 4


def test_the_preview_covers_history_that_would_be_erased(memory, ids):
    reworded = memory.ingest("User is at home in Porto, with a nut allergy.")
    merge_as_synonym(memory, reworded.id, ids[2])
    moved = memory.ingest("User lives in Faro.", replaces=ids[2])
    memory.discard(ids[0]), memory.discard(ids[1])
    again = memory.ingest(BOTH, replaces=moved.id)
    assert [row.id for row in memory.forgotten_with(again.id)] == [reworded.id]
    assert reworded.id in memory.forget(again.id).erased


def test_forget_shows_what_goes_too_and_its_advice_keeps_it(run, memory, ids, monkeypatch):
    monkeypatch.setattr(io, "TextIOWrapper", Terminal)
    asked = run("forget", ids[2], stdin=b"n\n").err
    assert all(part in asked for part in (f"{ids[0]}  {NUTS}", "memdesk revert", "discard"))
    run("revert", ids[0])
    assert "also erases" not in run("forget", ids[2], stdin=b"y\n").err
    assert [row.text for row in memory.rows()] == [NUTS]


def test_a_replacement_names_what_went_with_it_and_what_came_back(run, memory, ids):
    reworded = memory.ingest(home := "User is at home in Porto, with a nut allergy.")
    merge_as_synonym(memory, reworded.id, ids[2])
    answer = run("ingest", "User lives in Faro.", "--replaces", ids[2], "--json")
    assert f"Superseded with it, 1 other text:\n  {reworded.id}  {home}" in answer.err
    assert f"Active again, 1 shorter memory that it held:\n  {ids[0]}  {NUTS}" in answer.err
    assert answer.json[0]["reactivated"] == ids[:1]
    assert run("ingest", "User lives in Braga.", "--replaces", answer.json[0]["id"]).err == ""


def test_a_dry_run_shows_what_would_go_and_stay_and_everywhere_erases_both(run, memory, ids):
    shown = run("forget", ids[0], "--dry-run")
    assert f"To be erased, 2 memories with 1 distinct text:\n  {ids[0]}  {NUTS}" in shown.out
    assert f"tell the fact, 2 memories with 1 distinct text:\n  {ids[2]}  {BOTH}" in shown.out
    foreseen = run("forget", ids[0], "--dry-run", "--everywhere", "--json").json
    assert (sorted(foreseen["erased"]), memory.stats().rows.total) == (sorted(ids), 4)
    assert run("forget", ids[0], "--everywhere", "--json").json == foreseen | {"dry_run": False}
    assert memory.stats().rows.total == 0
    assert "erased already" in run("forget", ids[0]).err


def test_a_spooled_memory_is_forgotten_on_a_terminal_while_redis_is_away(run, monkeypatch):
    monkeypatch.setenv("MEMDESK_URL", f"redis://127.0.0.1:{free_port()}")
    monkeypatch.setattr(io, "TextIOWrapper", Terminal)
    run("ingest", NUTS, "--id", "nuts")
    assert run("forget", "nuts", "--json", stdin=b"y\n").json["deferred"]


@pytest.mark.parametrize("flag", ["--dry-run", "--everywhere"])
def test_a_whole_scope_takes_neither_flag(run, memory, ids, flag):
    assert run("forget", "--all", "--yes", flag).status == 2
    assert memory.stats().rows.total == 4
