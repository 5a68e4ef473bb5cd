import json
import shutil

import pytest

from memdesk import BigDesk
from memdesk._frontends.cli.demo import desk as scene

BIG = BigDesk(
    identity="You help Mara.\n\n你好 🐝\n",
    index="\ufeffbees\r\nhoney\r",
    summary="  The van is booked.",
    directories=["r1-r9 van", "", "\n\n"],
    epoch=7,
)


@pytest.fixture
def desk(memory):
    desk = memory.desk("s", 1000, reserve=50)
    desk.restore_big_desk(BIG)
    return desk


@pytest.fixture
def exported(run, desk, tmp_path):
    assert run("desk", "export", str(tmp_path / "out")).status == 0
    desk.delete()
    return tmp_path / "out"


def test_looking_shows_the_desk_and_changes_nothing(run, memory, client):
    desk = memory.desk("s\x1b[2J", 1000, counter=len, auto_epochs=False)
    desk.put("first\n\x1b[31m" + "x" * 400, label="\x1b[1mlog")
    desk.put("y" * 400, "tool_result", awaited=True)
    before = {key: client.dump(key) for key in client.scan_iter()}
    listed, shown = run("desk", "list").out, run("desk", "show", desk.session, "--all").out
    assert "s\\x1b[2J" in listed
    assert f"[{'t' * 23}{'.' * 27}]  45%\n{' ' * 30}^60%      ^80%" in shown
    assert "archive  \\x1b[1mlog" in shown
    assert run("desk", "recall", desk.session, "r1").out == "first\n\\x1b[31m" + "x" * 400 + "\n"
    assert run("desk", "recall", desk.session, "r1", "--json").json["text"] == desk.read("r1")
    assert [item["ref"] for item in run("desk", "show", desk.session, "--json").json["items"]] == ["r2"]
    assert run("desk", "list", "--json").json[0]["evicted_count"] == 1
    assert {key: client.dump(key) for key in client.scan_iter()} == before


@pytest.mark.parametrize("command", ["show x", "recall x r1", "delete x", "export out --session x"])
def test_an_unknown_desk_is_an_error_and_is_not_created(run, memory, command):
    answer = run("desk", *command.split())
    assert (answer.status, memory.desks()) == (1, [])
    assert "no desk" in answer.err


def test_delete_erases_one_desk(run, memory, desk):
    memory.desk("other")
    assert run("desk", "delete", "s", "--yes", "--json").json == {"deleted": "s"}
    assert memory.desks() == ["other"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data + b"\n",
        lambda data: data.rstrip(b"\n"),
    ],
)
def test_files_come_back_exactly_however_they_were_saved(run, memory, exported, resave):
    for path in (exported / "s").iterdir():
        path.write_bytes(resave(path.read_bytes()))
    assert run("desk", "import", str(exported), "--json").json == {"imported": ["s"], "unchanged": []}
    desk = memory.desk("s")
    assert (desk.big_desk(), desk.stats().budget, desk.stats().reserve) == (BIG, 1000, 50)
    assert run("desk", "import", str(exported / "s"), "--json").json == {"imported": [], "unchanged": ["s"]}


def test_an_edited_file_wins_and_the_old_text_is_archived(run, memory, exported):
    run("desk", "import", str(exported))
    (exported / "s" / "index.md").write_text("wax\n")
    run("desk", "import", str(exported))
    assert memory.desk("s").big_desk().index == "wax"
    assert memory.desk("s").read("r1") == BIG.index


def test_any_session_name_has_a_folder_of_its_own(run, memory, tmp_path):
    names = ["..", "../up", "/", "a/b", "a-b", "A-B", ".git", "con", "a\0\n", "会话" * 400, "é", "e\u0301"]
    for name in names:
        memory.desk(name).pin("identity", ascii(name))
    run("desk", "export", str(tmp_path / "out"))
    assert len({path.name.casefold() for path in (tmp_path / "out").glob("[!.]*")}) == len(names)
    run("desk", "import", str(tmp_path / "out"), "--scope", "copy", "--session", "..")
    assert memory.desks("copy") == [".."]
    run("desk", "import", str(tmp_path / "out"), "--scope", "copy")
    assert all(memory.desk(name, scope="copy").big_desk().identity == ascii(name) for name in names)


def test_exporting_again_drops_old_directories_and_keeps_other_files(run, desk, tmp_path):
    run("desk", "export", str(tmp_path))
    (tmp_path / "s" / "directory-notes.md").touch()
    desk.roll_epoch("Next.", "r10 wax")
    run("desk", "export", str(tmp_path))
    assert sorted(path.stem[10:] for path in tmp_path.glob("s/directory-*")) == ["6", "7", "8", "notes"]


@pytest.mark.parametrize("name", ["identity.md", "directory-5.md", "desk.json"])
def test_an_export_overwrites_an_edit_only_by_force(run, memory, desk, tmp_path, name):
    run("desk", "export", str(tmp_path))
    (file := tmp_path / "s" / name).write_text("By hand.\n")
    desk.roll_epoch("Next.", "r10 wax")
    memory.desk("a")
    answer = run("desk", "export", str(tmp_path))
    assert (answer.status, file.read_text(), (tmp_path / "a").exists()) == (1, "By hand.\n", False)
    assert [line.strip() for line in answer.err.splitlines()[1:-1]] == [str(file)]
    assert run("desk", "export", str(tmp_path), "--force").status == 0
    assert not file.exists() or file.read_text() != "By hand.\n"


def test_an_edit_may_be_overwritten_once_this_scope_has_imported_it(run, desk, tmp_path):
    run("desk", "export", str(tmp_path))
    (tmp_path / "s" / "index.md").write_text("wax\n")
    run("desk", "import", str(tmp_path), "--scope", "trial")
    assert run("desk", "export", str(tmp_path)).status == 1
    run("desk", "import", str(tmp_path))
    desk.pin("index", "honey")
    assert run("desk", "export", str(tmp_path)).status == 0
    assert (tmp_path / "s" / "index.md").read_text() == "honey\n"


def test_with_no_record_only_a_file_that_differs_counts_as_edited(run, desk, tmp_path):
    run("desk", "export", str(tmp_path))
    for status, identity in ((0, BIG.identity), (1, "Changed.")):
        (tmp_path / "s" / ".synced").unlink()
        desk.pin("identity", identity)
        assert run("desk", "export", str(tmp_path)).status == status


def test_a_folder_whose_desk_is_gone_gets_a_warning(run, exported):
    answer = run("desk", "export", str(exported))
    assert (answer.status, f"{exported / 's'} is of the desk 's'" in answer.err) == (0, True)


def link(folder):
    (folder / "index.md").unlink()
    (folder / "index.md").symlink_to("summary.md")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "index.md").unlink(), "index.md is missing"),
        (lambda folder: (folder / "index.md").write_text("é", "cp1252"), "not UTF-8"),
        (lambda folder: (folder / "index.md").write_text("wax " * 2000), "budget"),
        (lambda folder: (folder / "desk.json").write_text("<<<<<<< HEAD"), "desk.json: Invalid JSON"),
        (lambda folder: (folder / "desk.json").write_text(json.dumps({"format": 2})), "format"),
        (lambda folder: (folder / "desk.json").unlink(), "holds no desk"),
        (lambda folder: shutil.copytree(folder, folder.with_name("t")), "also holds"),
        (link, "symbolic link"),
    ],
)
def test_bad_files_are_named_and_make_no_desk(run, memory, exported, damage, cause):
    damage(exported / "s")
    answer = run("desk", "import", str(exported))
    assert answer.status
    assert cause in answer.err
    assert memory.desks() == []


def test_the_demo_recalls_the_plan_that_was_evicted(memory, capsys):
    scene.play(memory)
    out = capsys.readouterr().out
    assert " evicted\n" in out
    assert "book the van" in out
