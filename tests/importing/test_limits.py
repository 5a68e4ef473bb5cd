import io
import json
import tracemalloc

import pytest

from memdesk import InvalidInputError
from memdesk._api.importing import json_values, source
from memdesk._api.importing.formats import choose_reader
from memdesk._api.importing.options import Options
from memdesk._api.importing.reading import Reading
from memdesk_store.limits import MAX_TEXT_BYTES


def peak_reading(path):
    tracemalloc.start()
    try:
        with path.open("rb") as file, source.open_source(file) as text:
            count = sum(1 for _ in Reading(choose_reader(text, Options()), Options(), print).entries())
        return count, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_overlong_line_is_never_held_whole(tmp_path):
    (file := tmp_path / "long.txt").write_bytes(b"x" * 30 * MAX_TEXT_BYTES)
    count, peak = peak_reading(file)
    assert (count, peak < 10 * MAX_TEXT_BYTES) == (1, True)


@pytest.mark.parametrize(("header", "row"), [("", "{}"), ("text,user\n", "{},kim"), ("", '{{"text": "{}"}}')])
def test_a_file_of_lines_is_never_held_whole(tmp_path, header, row):
    (file := tmp_path / "file").write_text(header + (row.format("x" * 10_000) + "\n") * 2_000)
    count, peak = peak_reading(file)
    assert (count, peak < file.stat().st_size / 4) == (2_000, True)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "sparse").open("w+b") as file:
        file.truncate(source.MAX_FILE_BYTES + 1)
        with pytest.raises(InvalidInputError, match="over the limit"), source.open_source(file):
            pass
        assert file.tell() < 2**20


def test_a_binary_file_is_refused_at_its_start():
    file = io.BytesIO(bytes(2**24))
    with pytest.raises(InvalidInputError, match="--encoding"), source.open_source(file):
        pass
    assert file.tell() < 2**20


def test_a_record_over_the_limit_is_refused_and_many_small_ones_are_not(read, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_DOCUMENT_CHARS", 50)
    assert len(read(["Mara keeps bees."] * 10).texts) == 10
    with pytest.raises(InvalidInputError, match="over the limit of 50"):
        read(["Mara keeps bees." * 10])


@pytest.mark.parametrize("wrap", [lambda chats: chats, lambda chats: {"conversations": chats}])
def test_a_chat_export_is_never_held_whole(tmp_path, wrap):
    chats = [{"uuid": n, "chat_messages": [{"sender": "human", "text": "x" * 40_000}]} for n in range(500)]
    (file := tmp_path / "file").write_text(json.dumps(wrap(chats)))
    count, peak = peak_reading(file)
    assert (count, peak < file.stat().st_size / 4) == (500, True)


def test_deep_nesting_and_endless_numbers_are_refused(read):
    for content, name in (
        ("[" * 100_000 + "]" * 100_000, "a.json"),
        (f"[{'9' * 5_000}]", "a.json"),
        ("> " * 200 + "Deep", "a.md"),
    ):
        with pytest.raises(InvalidInputError, match="too deeply"):
            read(content, name)


def test_another_encoding_late_in_a_file_stores_nothing(load, memory):
    result = load(b"Plain enough.\n" * 30_000 + "学习\n用户养了猫\n用户不喝咖啡\n".encode("gbk"))
    assert (result.status, "--encoding" in result.err, memory.scopes()) == (2, True, [])


@pytest.mark.parametrize(
    "content", ["一\n\ud83d二\n".encode("utf-16", "surrogatepass"), b"a\n\xff\n", b"a\n\0\n"]
)
def test_a_file_that_does_not_decode_is_refused_by_its_line(read, content):
    with pytest.raises(InvalidInputError, match=r"line 2.*--encoding"):
        read(content)
