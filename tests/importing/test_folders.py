import asyncio
import io
import json
import os
import zipfile

import pytest

from memdesk import AsyncMemory, InvalidInputError
from memdesk._api.importing import folders

NOTES = {
    "MEMORY.md": "- Bins go out on Monday",
    "people/ruth.md": "- Allergic to sesame",
    "people/tariq/notes.md": "- Allergic to sesame",
    "people/小王.txt": "Allergic to sesame",
    "package.json": '{"name": "site", "description": "A site"}',
    "logo.png": b"\x89PNG\0",
    ".git/HEAD.md": "No memory",
}
TEXTS = [
    "Bins go out on Monday",
    *(f"people > {name}: Allergic to sesame" for name in ("ruth", "tariq", "小王")),
]


def zipped(files, root="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(root + name, content)
    return packed.getvalue()


@pytest.fixture
def notes(tmp_path):
    for name, content in NOTES.items():
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "notes"


def test_a_folder_and_its_zip_are_the_same_notes(run, load, memory, notes):
    result = run("import", str(notes))
    assert (result.status, [row.text for row in memory.rows()]) == (0, TEXTS)
    assert ("other files (3)" in result.out, "package.json" in result.err) == (True, True)
    assert load(zipped(NOTES, "notes/")).already_present == 4


def test_a_file_that_cannot_be_read_fails_alone(memory, notes):
    (notes / "old.md").write_bytes("用户养了猫".encode("gbk"))
    os.mkfifo(notes / "pipe.md")
    (notes / "loop").symlink_to(notes)
    result = memory.import_file(notes)
    assert (result.stored, [error.partition(":")[0] for error in result.errors]) == (4, ["old.md", "pipe.md"])


def test_of_a_data_export_only_the_chats_and_memories_are_read(read, case):
    others = {"message_feedback.json": '[{"content": "{}"}]', "file-1-upload.md": "An attachment"}
    result = read(
        zipped(others | {"conversations-000.json": case("chatgpt.json"), "conversations-001.json": "[]"})
    )
    assert (result.format, len(result.said), len(result.texts), result.errors) == ("chatgpt", 3, 1, {})
    result = read(
        zipped({"conversations.json": case("claude.json"), "memories.json": case("claude-memories.json")})
    )
    assert (result.format, len(result.said), len(result.texts)) == ("claude", 2, 3)


def test_a_zip_that_unpacks_past_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(folders, "MAX_UNPACKED_BYTES", 1_000)
    assert read(zipped({"a.md": "Bees", "film.mp4": "x" * 2_000})).texts == ["a: Bees"]
    packed = zipped({"a.md": "x" * 600, "b.md": "x" * 600})
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(InvalidInputError, match="unpacks to more than"):
        read(packed)


def test_a_damaged_zip_or_a_workbook_is_explained(read):
    with pytest.raises(InvalidInputError, match="cut short"):
        read(zipped(NOTES)[:-30])
    with pytest.raises(InvalidInputError, match="workbook as CSV"):
        read(zipped({"xl/workbook.xml": "<a/>"}))
    with pytest.raises(InvalidInputError, match="by itself"):
        read(zipped({"a.json": "{}", "b.json": "{}"}))
    assert (
        "damaged"
        in read(zipped({"a.md": "Bees"}, "", zipfile.ZIP_STORED).replace(b"Bees", b"Bats")).errors[0]
    )


def test_a_zip_may_come_through_a_pipe(memory):
    reading, writing = os.pipe()
    os.write(writing, zipped({"a.md": "Bees"}))
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert memory.import_file(pipe).stored == 1


def test_the_api_imports_previews_and_restores(memory, notes, url):
    assert (memory.import_file(notes, dry_run=True).active, memory.scopes()) == (4, [])

    async def run():
        async with AsyncMemory(url) as other:
            return await other.import_file(str(notes), "home")

    assert asyncio.run(run()).scopes == {"home": 4}
    saved = "".join(json.dumps(record) + "\n" for record in memory.export()).encode()
    result = memory.import_file(io.BytesIO(saved), "copy")
    assert (result.stored, result.failed, [row.text for row in memory.rows("copy")]) == (4, 0, TEXTS)
    assert "cut short" in memory.import_file(io.BytesIO(saved.rsplit(b"\n", 2)[0]), "copy").errors[-1]


@pytest.mark.parametrize(
    "given",
    [
        {"file": "no such file"},
        {"file": b"Bees"},
        {"file": io.StringIO("Bees")},
        {"format": "xml"},
        {"scope": ""},
        {"encoding": 7},
        {"column": 1},
    ],
)
def test_a_bad_argument_is_refused(memory, notes, given):
    with pytest.raises(InvalidInputError):
        memory.import_file(**{"file": notes} | given)
