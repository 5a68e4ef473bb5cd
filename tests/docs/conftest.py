import os
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT
from tests.providers.mocks import AnthropicMock, ChatMock, ResponsesMock, Script
from tests.support.loopback import Loopback


class Providers(Loopback):
    """One address for all the providers' mocks, since OpenAI's two APIs share a base URL.

    The mocks call no tool. They answer "Answer 1: the flight has seats.", then "Answer 2: ..." and so on.
    """

    def __init__(self):
        super().__init__()
        kinds = (ChatMock, ResponsesMock, AnthropicMock)
        self.mocks = {kind.path: kind(Script(answer_from=1)) for kind in kinds}

    def respond(self, request):
        mock = self.mocks.get(request.path.partition("?")[0])
        return mock.respond(request) if mock else (404, {"error": {"message": "Not found."}})


@pytest.fixture
def providers():
    with Providers() as providers:
        yield providers


@pytest.fixture
def reader(url, providers, tmp_path):
    """Arguments for `subprocess.run`: an empty folder, an empty store and the mocks."""
    folder = tmp_path / "reader"
    folder.mkdir()
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)])),
        "MEMDESK_URL": url,
        "MEMDESK_GATE_BUDGET_MS": "5000",  # A busy machine then changes no decision.
        "OPENAI_BASE_URL": f"{providers.origin}/v1",
        "OPENAI_API_KEY": "none",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "ANTHROPIC_BASE_URL": providers.origin,
        "ANTHROPIC_API_KEY": "none",
    }
    return {"cwd": folder, "env": environment, "capture_output": True, "encoding": "utf-8", "input": ""}
