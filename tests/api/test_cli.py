import re

import pytest

from tests.support.groups import reworded
from tests.support.servers import free_port

FACT = "Mara keeps bees."
WEDNESDAY = "用户每周三用Python写周报。"


def test_each_argument_is_one_memory(run):
    receipts = run("ingest", FACT, FACT, WEDNESDAY, "--json").json
    assert [receipt["reason"] for receipt in receipts] == ["new", "exact", "new"]


def test_search_passes_on_every_option(run, memory):
    old = memory.ingest(FACT, "kim", tags=["farm"], metadata={"n": 1})
    memory.ingest("Mara sold the bees.", "kim", replaces=old.id)
    assert "Mara sold the bees." in run("search", "mara", "bee", "--scope", "kim").out
    options = '--scope kim --json --history --tag farm --where {"n":1} --since 2020-01-01 --until 2999-01-01'
    assert [hit["id"] for hit in run("search", "bees", *options.split()).json] == [old.id]
    assert run("search", "bees").out == "No memory matches in the scope 'default'.\n"
    assert run("search", "bees", "--since", "yesterday").status == 2


def test_ingest_passes_on_every_option(run, memory):
    memory.ingest("Old.", scope="kim", id="old")
    options = "--id a --tag x --tag y --importance 0.9 --no-dedupe --replaces old --ttl 60 --scope kim"
    assert run("ingest", FACT, "--metadata", '{"n": 1}', *options.split()).status == 0
    row = memory.get("a", "kim")
    assert (row.tags, row.importance, row.metadata, row.dedupe) == (["x", "y"], 0.9, {"n": 1}, False)
    assert row.expires_at
    assert memory.get("old", "kim").status == "superseded"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", FACT, " "], "blank"),
        (["ingest", "caf\udce9"], "UTF-8"),
        (["ingest", FACT, "--metadata", "{"], "--metadata"),
        (["ingest", FACT, "--metadata", "[]"], "metadata"),
        (["ingest", FACT, "--importance", "2"], "importance"),
        (["ingest", FACT, "more", "--id", "a"], "one TEXT"),
        (["ingest", FACT, "--replaces", "nothing"], "nothing"),
        (["show", "nothing"], "no memory with id nothing"),
        (["list", "--scope", "kim", "--json"], "no scope called 'kim'"),
        (["stats", "--scope", ""], "scope"),
        (["forget"], "ID or --all"),
        (["tidy", "--dry-run", "--revert", "a"], "together"),
        (["tidy", "--revert", "a"], "No tidy"),
        (["proposals", "accept", "a"], "no open proposal"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, memory, arguments, cause):
    result = run(*arguments)
    assert result.status != 0
    assert cause in result.err
    assert result.out == ""
    assert memory.scopes() == []


def test_a_bad_setting_is_named(run, monkeypatch):
    monkeypatch.setenv("MEMDESK_TIDY_AT", "soon")
    assert "tidy_at" in run("list").err


@pytest.mark.parametrize("command", ["list", "scopes", "proposals", "audit", "review --dead"])
def test_an_empty_store_gives_an_empty_array_or_says_so(run, command):
    assert run(*command.split(), "--json").json == []
    assert run(*command.split()).out.startswith("No ")


def test_list_filters_and_limits(run, memory):
    memory.ingest_many([FACT, FACT, WEDNESDAY])
    assert WEDNESDAY in run("list", "--json").out
    assert [row["status"] for row in run("list", "--status", "merged", "--json").json] == ["merged"]
    assert [row["text"] for row in run("list", "--status", "all", "--limit", "2", "--json").json] == [
        FACT
    ] * 2


@pytest.mark.parametrize("terminal", [False, True])
def test_text_cannot_act_on_the_terminal(run, memory, terminal):
    text = "[red]a[/] :cat: \x1b[2J\x9b\r\u202e"
    memory.ingest(text, id="a")
    for command in (["list"], ["show", "a"]):
        assert r"[red]a[/] :cat: \x1b[2J\x9b\r\u202e" in run(*command, terminal=terminal).out
    result = run("list", "--json")
    assert result.json[0]["text"] == text
    assert "\x9b" not in result.out


def test_a_narrow_terminal_wraps_the_text_and_keeps_the_id_whole(run, memory, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    id = memory.ingest("猫" * 50).id
    out = run("list", terminal=True).out
    assert id in out
    assert out.count("猫") == 50
    assert "猫" * 16 not in out


def test_show_gives_the_whole_group_and_the_history(run, memory):
    first, copy, longer = memory.ingest_many([FACT, FACT, f"{FACT} She lives in Porto."])
    shown = run("show", copy.id, "--json").json
    assert [row["id"] for row in shown["group"]] == [longer.id, first.id, copy.id]
    assert [entry["reason"] for entry in shown["history"]] == ["exact"]
    assert longer.id in run("show", copy.id).out


def test_revert_and_forget_act_on_one_memory(run, memory):
    _, copy, other = memory.ingest_many([FACT, FACT, WEDNESDAY])
    assert run("revert", copy.id, "--json").json["status"] == "active"
    assert run("forget", other.id, "--json").json["erased"] == [other.id]


def test_erasing_a_scope_needs_a_yes(run, memory):
    memory.ingest_many([{"text": FACT, "scope": scope} for scope in "abc"])
    assert run("forget", "--all", "--scope", "a").status == 1
    assert run("forget", "--all", "--scope", "b", "--json", stdin=b"y\n").json["rows"] == 1
    assert run("forget", "--all", "--scope", "c", "--yes").status == 0
    assert run("scopes", "--json").json == ["a"]


def test_review_merges_what_came_in_while_the_gate_was_off(run):
    assert run("gate", "off", "--json").json == {"enabled": False}
    run("ingest", FACT, FACT)
    assert "off" in run("gate").out
    assert "2 pending" in run("stats").out
    assert run("review", "--json").json["reviewed"] == 2
    assert run("stats", "--json").json["rows"]["active"] == 1


def test_a_tidy_can_be_previewed_and_undone(run, memory):
    memory.set_gate(False)
    memory.ingest_many([FACT, f"{FACT} She lives in Porto."])
    assert "would make 1 merge" in run("tidy", "--dry-run").out
    run_id = run("tidy", "--json").json["run_id"]
    assert len(run("tidy", "--revert", run_id, "--json").json["reverted"]) == 1


@pytest.mark.parametrize(("answer", "active"), [("accept", 1), ("reject", 2)])
def test_a_proposal_is_answered_in_the_scope_given_before_the_verb(run, memory, answer, active):
    memory.ingest_many(
        ["Mara keeps her bees in the old orchard.", "Mara keeps her bees in an old orchard."], "kim"
    )
    memory.review("kim")
    (proposal,) = run("proposals", "--scope", "kim", "--json").json
    assert run("proposals", "--scope", "kim", "--json", answer, proposal["id"]).json
    assert (memory.stats("kim").rows.active, memory.proposals("kim")) == (active, [])


def test_audit_pages_through_everything_or_gives_the_latest(run, memory):
    ids = [receipt.id for receipt in memory.ingest_many([{"text": FACT, "dedupe": False}] * 510)]
    assert [entry["row_id"] for entry in run("audit", "--json").json] == ids
    assert [entry["row_id"] for entry in run("audit", "--limit", "2", "--json").json] == ids[-2:]


def test_while_redis_is_away_writes_are_spooled_and_reads_say_so(run, url, monkeypatch):
    monkeypatch.setenv("MEMDESK_URL", f"redis://127.0.0.1:{free_port()}")
    result = run("ingest", FACT, "--json")
    assert (result.status, result.json[0]["status"]) == (0, "spooled")
    assert result.err.startswith("Warning: Redis is unavailable")
    result = run("list", "--json")
    assert (result.status, result.out) == (1, "")
    monkeypatch.setenv("MEMDESK_URL", url)
    assert re.search("1 write waits for another address.*--any-store", run("drain").err)
    result = run("drain", "--any-store", "--json")
    assert (result.json, result.err) == ({"replayed": 1}, "")


@pytest.mark.parametrize(
    "command", ["proposals", "search bees", "review", "tidy", "list", "audit", "desk list"]
)
def test_an_empty_answer_names_its_scope_and_points_to_the_others(run, memory, command):
    assert run(*command.split()).err == ""
    memory.ingest(FACT, "kim")
    result = run(*command.split())
    assert "in the scope 'default'" in result.out
    assert "1 other scope. Name one with --scope" in result.err
    memory.ingest(FACT)
    assert run(*command.split()).err == ""


def test_proposals_says_when_review_has_yet_to_run(run, memory):
    memory.ingest_many(["User lives in Porto.", "User lives in Lisbon."])
    assert "1 memory still awaits review" in run("proposals").err
    memory.review()
    assert run("proposals").err == ""


def test_search_shows_the_other_wordings(run, memory):
    other = reworded(memory)
    assert re.search(rf"also +{other}", run("search", "budget").out.replace("\n", " "))
    assert run("search", "budget", "--json").json[0]["wordings"] == [other]
