"""Fixtures that run the `memdesk` command in this process. `tests/conftest.py` gives them to every test."""

import io
import json
import sys
from types import SimpleNamespace

import pytest

from memdesk.cli import main


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command with whatever settings the environment holds.

    The result has `status`, `out` and `err`. With `--json`, its `json` is the parsed output.
    """

    def cli(*arguments, stdin=b"", terminal=False):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            patch.setattr(sys.stdout, "isatty", lambda: terminal)
            with pytest.raises(SystemExit) as exit:
                main(list(arguments))
        out, err = capsys.readouterr()
        is_one_document = "--json" in arguments and arguments[0] != "export"  # An export is JSON Lines.
        data = json.loads(out) if out and is_one_document else None
        return SimpleNamespace(status=exit.value.code, out=out, err=err, json=data)

    return cli


@pytest.fixture
def run(cli, url, monkeypatch):
    """`cli` on the test's empty store. Its budget is long, so that a busy machine changes no decision."""
    monkeypatch.setenv("MEMDESK_URL", url)
    monkeypatch.setenv("MEMDESK_GATE_BUDGET_MS", "5000")
    return cli
