"""What each released format stored must open whole. The folders beside this file are never made again."""

import json
import shutil
from pathlib import Path

import pytest

from memdesk import ErasedError
from memdesk.langgraph import MemdeskStore
from memdesk.tokens import Tokens
from memdesk_store import rows
from memdesk_store.keys import CONTROL, FORMAT, desk_key, digest, scope_keys
from tests.formats.views import as_then, view
from tests.gate.outages import patient
from tests.support.chats import is_valid, say
from tests.support.checks import assert_sound, stored_anywhere
from tests.support.servers import Server


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request):
    return Path(__file__).parent / str(request.param)


@pytest.fixture
def seen(folder):
    return json.loads((folder / "seen.json").read_text(encoding="utf-8"))


@pytest.fixture
def old(folder, tmp_path):
    shutil.copy(folder / "dump.rdb", tmp_path)
    with Server(tmp_path) as server, patient(server.url) as memory:
        yield memory


def assert_whole(memory, seen):
    assert memory.scopes() == list(seen["scopes"])
    assert as_then(view(memory), seen["scopes"]) == seen["scopes"]
    assert MemdeskStore(memory).get(("kim",), "drink").value == {"text": "Kim likes tea."}

    assert memory.ingest("Mara  keeps bees!").survivor_id == "longer"
    assert memory.ingest("周末把发票放进了D盘。", "{小林}:1").survivor_id == "invoice"
    assert memory.ingest("Omar drives a van.").survivor_id == "banned"
    with pytest.raises(ErasedError):
        memory.ingest("The gate code is 4471.", id="forgotten")
    assert memory.review() >= 1
    assert memory.revert("reworded").status == memory.revert("nine").status == "active"
    desk = memory.desk("chat", create=False)
    desk.append(say("user", "And hive 6?"))
    assert is_valid(desk.messages())
    assert "Hive H0 is heavy." in desk.recall(desk.find("H0")[0].ref).text
    if "talks" in seen["scopes"]:
        assert_conversations_go_on(memory)
    for scope in memory.scopes():
        assert_sound(memory, scope)


def assert_conversations_go_on(memory):
    chat = [say("user", "I live in Porto.") | {"name": "Kim"}, say("assistant", "Since when?")]
    assert memory.add([*chat, say("user", "Not long.")], "talks", "winter").new == 0
    assert "partly outdated] Kim: I live in Porto." in memory.context("live", "talks").text
    [then] = memory.search("lives", "talks", as_of="2026-03-01T00:00:00Z", kind="fact")
    assert (then.text, then.sources) == ("Kim lives in Porto.", ["winter:0"])
    assert memory.stats("talks").unextracted == 1
    memory.revert("green", "talks")
    assert [(each.row_id, each.target_id) for each in memory.proposals("talks")] == [("green", "red")]


def test_an_old_store_opens_whole_and_takes_writes(old, seen):
    assert Tokens(old).grant_for(seen["token"]).scopes == ["default"]
    assert_whole(old, seen)


def test_an_old_export_is_restored_whole(folder, seen, memory):
    with (folder / "export.jsonl").open(encoding="utf-8") as lines:
        memory.restore(map(json.loads, lines))
    assert_whole(memory, seen)


def test_an_old_replacement_ends_when_its_successor_was_said(old):
    assert old.get("nine").valid_until == old.get("ten").created_at


def test_an_old_spool_is_replayed(folder, old):
    old.settings.home.mkdir(exist_ok=True)
    shutil.copy(folder / "spool.sqlite3", old.settings.home)
    messages = ["Said in an outage."] * (int(folder.name) >= 3)
    assert old.drain_spool(any_store=True) == 2 + len(messages)
    assert [row.text for row in old.rows("talks", session="autumn")] == messages
    assert (old.get("spooled copy").survivor_id, old.get("ten").status) == ("longer", "superseded")
    assert old.get_many(["unsaid"]) == []


def test_old_desk_files_are_imported(folder, seen, memory, run):
    assert run("desk", "import", str(folder / "desks")).status == 0
    then = seen["scopes"]["default"]["desks"]["chat"]["big"]
    assert as_then(memory.desk("chat", create=False).big_desk().model_dump(), then) == then


@pytest.fixture
def format_1(tmp_path):
    shutil.copy(Path(__file__).parent / "1" / "dump.rdb", tmp_path)
    with Server(tmp_path) as server, patient(server.url) as memory, server.client() as client:
        yield memory, client


def test_format_1_gains_its_versions_and_loses_the_texts_among_a_desks_answers(format_1):
    memory, client = format_1
    scope = scope_keys("default")
    calls, order = (desk_key(scope, digest("chat"), name) for name in ("calls", "call_order"))
    client.hset(calls, "old", json.dumps(["0123456789abcdef", ["The PIN is zebra.", 1]]))
    client.rpush(order, "old")
    assert memory.forget("ten", dry_run=True).kept == ["nine"]
    assert not stored_anywhere(client, "zebra")
    assert (client.hget(CONTROL, "format"), client.hget(scope["meta"], "format")) == (b"%d" % FORMAT,) * 2


def test_format_1_is_read_on_a_server_that_takes_no_writes(format_1):
    memory, client = format_1
    client.replicaof("127.0.0.1", client.get_connection_kwargs()["port"])
    assert memory.get("longer").tags == ["farm", "hobby"]
    assert client.hget(CONTROL, "format") == b"1"


def test_a_large_group_of_format_1_reads_the_same_before_during_and_after_its_migration(memory, client):
    scope = scope_keys("default")
    first, *_ = memory.ingest_many({"text": "The job ran.", "tags": [f"t{n // 300}"]} for n in range(900))
    whole = memory.get(first.id)
    client.delete(scope["copies"]), client.hdel(scope["meta"], "format")
    for id, state in client.hgetall(scope["states"]).items():
        client.hset(
            scope["states"], id, json.dumps({k: v for k, v in json.loads(state).items() if k != "labels"})
        )
    while True:
        [stored] = rows.read_groups(memory._store, scope, [first.id])
        assert rows.to_row(memory._store, "default", stored) == whole
        if not memory._store.run("migrate", scope):
            break
    assert (stored.has_unread_copies, memory.get(first.id)) == (True, whole)
    assert_sound(memory)
