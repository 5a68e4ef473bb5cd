from types import SimpleNamespace

import pytest

from memdesk import Memory
from memdesk_store.limits import MAX_TEXT_BYTES
from tests.support.servers import free_port

LINES = ["学习", "  Mara keeps bees. ", "用户早上不喝咖啡。", "学习", "用户养了一只橘猫"]
CLEAN = "\n".join(LINES) + "\n"


@pytest.fixture
def load(run, tmp_path):
    def load(content, *options):
        file = tmp_path / "notes.txt"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        result = run("import", str(file), "--json", *options)
        return SimpleNamespace(**vars(result), **result.json or {})

    return load


def texts(memory):
    return [row.text for row in memory.rows(status=None)]


def test_every_line_is_stored_as_typed_and_repeats_are_merged(load, memory):
    result = load(CLEAN)
    assert texts(memory) == LINES
    assert (result.status, result.stored, result.decisions) == (0, 5, {"create": 4, "skip": 1})


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CLEAN, "utf-8"),
        ("\ufeff" + CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("\n", "\n \t\n\n").rstrip(), "utf-8"),
        (CLEAN, "utf-16"),
        (CLEAN, "gbk"),
        (CLEAN.replace("\n", " \n"), "utf-8"),
    ],
)
def test_the_same_lines_saved_another_way_add_nothing(load, memory, content, encoding):
    load(CLEAN)
    result = load(content.encode(encoding), "--encoding", encoding)
    assert (result.read, result.stored, result.already_present, result.decisions) == (5, 0, 5, {})
    assert texts(memory) == LINES


def test_only_line_endings_split_lines(load, memory):
    load("a\u2028b\x0cc\x85d\n")
    assert texts(memory) == ["a\u2028b\x0cc\x85d"]


@pytest.mark.parametrize(
    ("actual", "claimed"),
    [("gbk", "utf-8"), ("utf-16-le", "utf-8"), ("utf-16-be", "utf-8"), ("utf-8", "utf-16"), ("utf-8", "hex")],
)
def test_another_encoding_stores_nothing_and_names_the_flag(load, memory, actual, claimed):
    result = load(CLEAN.encode(actual), "--encoding", claimed)
    assert result.status == 2
    assert "--encoding" in result.err
    assert texts(memory) == []


def test_bad_lines_are_named_and_the_good_ones_kept(load, memory):
    result = load("one\n\n\u200b\n".encode() + b"x" * (2 * MAX_TEXT_BYTES) + "\n第二\n".encode())
    assert (result.status, result.failed) == (1, 2)
    assert [line.partition(":")[0] for line in result.err.splitlines()] == ["Line 3", "Line 4"]
    assert texts(memory) == ["one", "第二"]


def test_a_line_added_at_the_top_is_the_only_one_stored(load):
    load(CLEAN)
    assert load("First.\n" + CLEAN).stored == 1


def test_a_forgotten_line_is_skipped(load, memory):
    load(CLEAN)
    memory.forget(next(memory.rows()).id)
    result = load(CLEAN)
    assert (result.status, result.skipped_forgotten, result.stored) == (0, 2, 0)


def test_an_interrupted_import_goes_on_where_it_stopped(load, memory, monkeypatch):
    def interrupted(self, records, scope):
        self.ingest_many(list(records)[:2], scope)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Memory, "try_ingest_many", interrupted)
        assert load(CLEAN).status == 130
    monkeypatch.setattr("memdesk._api.importing.loader.BATCH_ROWS", 2)
    result = load(CLEAN)
    assert (result.already_present, result.stored) == (2, 3)
    assert texts(memory) == LINES


def test_spooled_lines_are_not_counted_as_stored(load, monkeypatch):
    monkeypatch.setenv("MEMDESK_URL", f"redis://127.0.0.1:{free_port()}")
    result = load(CLEAN)
    assert (result.status, result.spooled, result.stored) == (0, 5, 0)
