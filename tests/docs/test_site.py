"""The site builds with no warning, and its API reference is whole."""

import re
import subprocess
import sys
from html import unescape
from importlib import import_module

import pytest
from sphinx.util.inventory import InventoryFile

from memdesk import Desk, Memory
from tests.compat.surface import PUBLIC_MODULES
from tests.docs.pages import ROOT

pytestmark = pytest.mark.slow


def build(source, target):
    """As `make docs` does."""
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "-c", ROOT / "docs/sphinx", source, target]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    done = build(ROOT, target := tmp_path_factory.mktemp("site"))
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)
    return target


@pytest.fixture(scope="module")
def documented(site):
    kinds = InventoryFile.loads((site / "objects.inv").read_bytes(), uri="").data
    return {name for kind, names in kinds.items() if kind.startswith("py:") for name in names}


def public_names(module):
    return getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    ]


def test_every_public_name_is_in_the_reference(documented):
    names = {f"{module}.{name}" for module in PUBLIC_MODULES for name in public_names(import_module(module))}
    assert "memdesk.langgraph.MemdeskStore" in names
    assert names - documented == set()


@pytest.mark.parametrize("kind", [Memory, Desk])
def test_every_public_method_is_in_the_reference(documented, kind):
    names = {f"memdesk.{kind.__name__}.{name}" for name in dir(kind) if not name.startswith("_")}
    assert names - documented == set()


def test_the_reference_shows_docstrings_and_no_private_module(site):
    pages = "".join(page.read_text() for page in (site / "docs/reference/python").glob("*.html"))
    text = " ".join(unescape(re.sub(r"<[^>]+>", "", pages)).split())
    assert " ".join(Memory.add.__doc__.replace("`", "").split()[:8]) in text
    assert re.findall(r"\bmemdesk(?:_[a-z]+|\._[a-z]\w*)\.[\w.]+", text) == []


def test_a_broken_link_a_broken_anchor_and_an_unlisted_page_each_fail_the_build(tmp_path):
    (docs := tmp_path / "source/docs").mkdir(parents=True)
    (docs / "index.md").write_text("# Manual\n\n## Part\n\n- [One](one.md)\n")
    (docs / "unlisted.md").write_text("# Unlisted\n")
    (docs / "one.md").write_text(
        "# One\n\n[Good](index.md#part)\n\n[Page](gone.md)\n\n[Anchor](index.md#lost)\n\n"
        "[Own anchor](#absent)\n\n[File](../examples/missing.py)\n"
    )
    done = build(docs.parent, tmp_path / "site")
    assert done.returncode != 0
    warnings = [line for line in done.stderr.splitlines() if "WARNING" in line]
    assert len(warnings) == 5
    for fault in ("gone", "lost", "absent", "missing.py", "unlisted.md"):
        assert any(fault in warning for warning in warnings), fault
