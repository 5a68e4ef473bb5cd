import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def tool(name):
    """A missing one fails the test: a skip would go unnoticed."""
    installed = map(str, (ROOT / ".tools" / folder / "bin" for folder in ("compose", "promtool")))
    found = shutil.which(name, path=os.pathsep.join([*installed, os.environ["PATH"]]))
    assert found, f"{name} is missing. Run `make deploy-tools`."
    return found
