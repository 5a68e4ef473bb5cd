import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from memdesk._frontends.cli.app import app
from tests.operations.tools import ROOT, tool

UNITS = ROOT / "deploy" / "systemd"


@pytest.mark.deploy
@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_systemd_has_no_complaint(tmp_path):
    shutil.copytree(UNITS, tmp_path, dirs_exist_ok=True)
    for unit in tmp_path.glob("*.service"):
        unit.write_text(unit.read_text().replace("/opt/memdesk/bin", str(Path(sys.executable).parent)))
    wanted = re.findall(r"memdesk-\S+\.service", (UNITS / "memdesk.target").read_text())
    units = [tmp_path / name for name in ("memdesk.target", *wanted)]
    verified = subprocess.run([tool("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    assert verified.returncode == 0, verified.stderr
    assert "memdesk" not in verified.stderr  # An unknown directive is only a warning.


@pytest.mark.parametrize("unit", sorted(UNITS.glob("*.service")), ids=lambda unit: unit.name)
def test_each_unit_runs_a_command_that_exists_as_an_ordinary_user(unit):
    text = unit.read_text()
    line = re.search(r"(?m)^ExecStart=/opt/memdesk/bin/memdesk (.+)$", text)[1]
    variables = dict(re.findall(r"(?m)^Environment=(\w+)=(.*)$", text))
    name, *options = (
        re.sub(r"\$\{(\w+)\}", lambda found: variables[found[1]], line).replace("%i", "tidy").split()
    )
    get_command(app).commands[name].make_context(name, options)
    assert "\nUser=memdesk\n" in text
