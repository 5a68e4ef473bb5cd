import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.docs.pages import ROOT
from tests.providers.mocks import AnthropicMock, ChatMock, ResponsesMock, Script


@pytest.fixture
def providers():
    """One address for all the providers' mocks, since OpenAI's two APIs share a base URL.

    The mocks call no tool. They answer "Answer 1: the flight has seats.", then "Answer 2: ..." and so on.
    """
    mocks = {kind.path: kind(Script(answer_from=1)) for kind in (ChatMock, ResponsesMock, AnthropicMock)}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            mock = mocks.get(self.path.partition("?")[0])
            status, answer = mock.handle(body) if mock else (404, {"error": {"message": "Not found."}})
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.mocks, server.origin = mocks, f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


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
