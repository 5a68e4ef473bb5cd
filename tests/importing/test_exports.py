import json
import os
import subprocess
import sys

import pytest

from tests.support.chats import filler, say, words
from tests.support.checks import assert_sound, dump


@pytest.fixture
def exported(memory, run):
    memory.ingest("User lives in Porto.", tags=["travel"], metadata={"n": 2**70, "城市": []})
    memory.ingest("User lives in Porto.", ttl=3600)
    memory.revert(memory.ingest("user lives in Porto").id)
    memory.ingest("Stand-up is at 10.", replaces=memory.ingest("Stand-up is at 9.").id)
    memory.ingest("用户养了一只橘猫\u2028\0\r\n\ufeff\x9b", scope="{kim}:1")
    memory.desk("s", 600, counter=words).append(*(say("user", filler(50, f"m{n}x")) for n in range(20)))
    result = run("export")
    assert (result.status, result.err) == (0, "")
    return result.out


def test_an_export_imported_twice_equals_its_source(exported, load, run, client, memory):
    records = [json.loads(line) for line in exported.splitlines()]
    assert {record.get("status") for record in records} == {None, "active", "merged", "superseded"}
    assert {record.get("type") for record in records} >= {"ban", "desk"}
    before = dump(client)
    assert (load(exported).already_present, dump(client)) == (7, before)

    client.flushall()
    first, second = load(exported), load(exported, "--format", "jsonl")
    assert (first.status, first.format, first.rows, first.desks) == (0, "memdesk", 6, 1)
    assert (second.status, second.rows, second.desks) == (0, 0, 0)
    assert run("export").out == exported
    assert_sound(memory)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: [json.loads(line) for line in text.splitlines()],
        lambda text: text + text,
    ],
)
def test_an_export_saved_another_way(exported, load, run, client, save):
    client.flushall()
    assert (load(save(exported)).status, run("export").out) == (0, exported)


def test_a_dry_run_of_an_export_writes_nothing(exported, load, client):
    client.flushall()
    result = load(exported, "--dry-run")
    assert (result.status, result.statuses) == (0, {"active": 4, "merged": 1, "superseded": 1})
    assert dump(client) == {}


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_an_export_cut_short_is_reported(exported, load, flags):
    lines = exported.splitlines(keepends=True)
    half = "".join(lines[:5])
    for cut in (lines[0], lines[0] + "{", half, half[:-9], half + exported, exported.replace(lines[3], "")):
        result = load(cut, *flags)
        assert (result.status, result.complete, "cut short" in result.err) == (1, False, True)
    assert "not a memdesk export" in load("".join(lines[1:]), *flags).err


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_bad_record_is_named_by_its_line(exported, load, flags):
    damaged = "\n\n" + exported.replace("Stand-up is at 10.", "\\ud83d")
    line = damaged[: damaged.index("\\ud83d")].count("\n") + 1
    result = load(damaged, *flags)
    assert (result.status, result.failed, result.err.partition(":")[0]) == (1, 1, f"Line {line}")


def test_scopes_are_renamed_but_never_run_together(exported, load, run, memory):
    assert load(exported, "--scope", "one").status == 2
    load(run("export", "--scope", "{kim}:1").out, "--scope", "kim")
    load(exported, "--scope-prefix", "old/")
    assert memory.scopes() == ["default", "kim", "old/default", "old/{kim}:1", "{kim}:1"]


def test_an_unknown_scope_writes_nothing_and_the_default_always_exists(run, load):
    assert (run("export", "--scope", "nobody").status, run("export", "--scope", "nobody").out) == (1, "")
    assert load(run("export", "--scope", "default", "--json").out).status == 0


def test_an_export_is_utf_8_in_any_locale(exported):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    out = subprocess.check_output([sys.executable, "-m", "memdesk", "export"], env=ascii_only)
    assert out == exported.encode()
