import json
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from memdesk import MemdeskError, Record
from memdesk.cli import main
from memdesk.importing.formats import choose_reader
from memdesk.importing.options import Options
from memdesk.importing.reading import Reading
from memdesk.importing.source import open_source


def as_bytes(content):
    if isinstance(content, list | dict):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


@pytest.fixture
def case():
    return lambda name: (Path(__file__).parent / "cases" / name).read_text("utf-8")


@pytest.fixture
def read():
    """What a file's content is read as. With no name it is as if on standard input."""

    def read(content, name="", encoding="utf-8", **given):
        file, options, warnings = BytesIO(as_bytes(content)), Options(**given), []
        file.name = name
        with open_source(file, encoding) as source:
            reading = Reading(choose_reader(source, options), options, warnings.append)
            entries = list(reading.entries())
        records = [content for _, content in entries if isinstance(content, Record)]
        return SimpleNamespace(
            format=reading.format,
            records=records,
            texts=[record.text for record in records],
            scopes=[record.scope for record in records],
            errors={place.line: str(error) for place, error in entries if isinstance(error, MemdeskError)},
            warnings=warnings,
        )

    return read


@pytest.fixture
def cli(url, monkeypatch, capsys):
    monkeypatch.setenv("MEMDESK_URL", url)

    def cli(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit.value.code, out=out, err=err)

    return cli


@pytest.fixture
def load(cli, tmp_path):
    """Runs `memdesk import --json` on some content."""

    def load(content, *options):
        file = tmp_path / "file"
        file.write_bytes(as_bytes(content))
        result = cli("import", str(file), "--json", *options)
        return SimpleNamespace(**vars(result), **json.loads(result.out or "{}"))

    return load
