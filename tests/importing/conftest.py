import json
from collections import Counter
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from memdesk import MemdeskError, Record
from memdesk._api.importing.folders import open_input
from memdesk._api.importing.options import LeftOut, Options
from memdesk._api.importing.reading import Message, Reading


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
        with open_input(file, options, encoding) as files:
            reading = Reading(files, options, warnings.append)
            entries = list(reading.entries())
        records = [content for _, content in entries if isinstance(content, Record)]
        messages = [content for _, content in entries if isinstance(content, Message)]
        left_out = sum((Counter(dict([each])) for _, each in entries if isinstance(each, LeftOut)), Counter())
        return SimpleNamespace(
            format=reading.format,
            messages=messages,
            said=[(each.turn.role, each.record.text) for each in messages],
            left_out=left_out,
            records=records,
            texts=[record.text for record in records],
            scopes=[record.scope for record in records],
            errors={place.line: str(error) for place, error in entries if isinstance(error, MemdeskError)},
            warnings=warnings,
        )

    return read


@pytest.fixture
def load(run, tmp_path):
    """Runs `memdesk import --json` on some content."""

    def load(content, *options):
        file = tmp_path / "file"
        file.write_bytes(as_bytes(content))
        result = run("import", str(file), "--json", *options)
        return SimpleNamespace(**vars(result), **result.json or {})

    return load
