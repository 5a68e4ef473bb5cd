import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.servers import server_binary


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A PATH with this memdesk, and with the tests' server and its client under Valkey's names."""
    folder, server = tmp_path_factory.mktemp("bin"), server_binary()
    search = os.pathsep.join([str(server.parent), os.environ["PATH"]])
    client = shutil.which(server.name.replace("server", "cli"), path=search)
    (folder / "valkey-server").symlink_to(server)
    (folder / "valkey-cli").symlink_to(client or shutil.which("valkey-cli", path=search))
    return os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])


@pytest.fixture(autouse=True)
def _no_models(_own_environment, monkeypatch):
    monkeypatch.setenv("MEMDESK_JUDGE", "none")
    monkeypatch.setenv("MEMDESK_SERVER_BINARY", str(server_binary()))
    monkeypatch.setenv("MEMDESK_GATE_BUDGET_MS", "5000")
