"""The user is told of the other texts that go with a memory."""

import io

import pytest

from tests.api.test_cli import run  # noqa: F401

# ruff: noqa: F811

NUTS = "User is allergic to nuts."
BOTH = f"User lives in Porto. {NUTS}"


@pytest.fixture
def ids(memory):
    return [receipt.id for receipt in memory.ingest_many([NUTS, NUTS, BOTH, BOTH])]


def test_the_preview_names_each_other_text_once_and_erases_nothing(memory, ids):
    for longer in ids[2:]:
        assert [row.id for row in memory.forgotten_with(longer)] == ids[:1]
    assert memory.forgotten_with(ids[0]) == []
    assert memory.stats().rows.total == 4


def test_the_preview_covers_history_that_would_be_erased(memory, ids):
    moved = memory.ingest("User lives in Faro.", replaces=ids[2])
    again = memory.ingest(BOTH, replaces=moved.id)
    assert [row.text for row in memory.forgotten_with(again.id)] == [NUTS]
    assert ids[0] in memory.forget(again.id).erased


def test_forget_shows_what_goes_too_and_its_advice_keeps_it(run, memory, ids, monkeypatch):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return True

    monkeypatch.setattr(io, "TextIOWrapper", Terminal)
    asked = run("forget", ids[2], stdin=b"n\n").err
    assert all(part in asked for part in (f"{ids[0]}  {NUTS}", "memdesk revert", "discard"))
    run("revert", ids[0])
    assert "also erases" not in run("forget", ids[2], stdin=b"y\n").err
    assert [row.text for row in memory.rows()] == [NUTS]


def test_a_replacement_names_what_was_superseded_with_it(run, ids):
    answer = run("ingest", "User lives in Faro.", "--replaces", ids[2], "--json")
    assert f"1 other text:\n  {ids[0]}  {NUTS}" in answer.err
    assert run("ingest", "User lives in Braga.", "--replaces", answer.json[0]["id"]).err == ""
