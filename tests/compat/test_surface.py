"""The public surface may grow and never shrink."""

import re
from importlib.util import find_spec

import pytest

from tests.compat import facts
from tests.compat.surface import AREAS, PUBLIC_MODULES, ROOT


@pytest.mark.parametrize("area", AREAS)
def test_the_surface_is_as_recorded(area, memory):
    recorded, current = facts.read(area), set(AREAS[area](memory))
    if found := facts.breaks(recorded, current):
        pytest.fail(facts.explain_breaks(found), pytrace=False)
    if found := facts.additions(recorded, current):
        pytest.fail(facts.explain_additions(found), pytrace=False)


def test_every_module_that_the_docs_and_examples_use_is_recorded():
    files = [*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.py")]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    imported = set(re.findall(r"^\s*(?:from|import) (memdesk[\w.]*)", text, re.MULTILINE))
    called = {name for name in re.findall(r"`(memdesk\.\w+)\.\w+\(", text) if find_spec(name)}
    assert {"memdesk.langgraph", "memdesk.server"} <= imported | called
    assert (imported | called) - set(PUBLIC_MODULES) == set()


def test_recording_adds_lines_in_order(tmp_path):
    facts.record({"cli": {"b: command"}}, tmp_path)
    grown = {"b: command", "a > --all: taken without a value", "a: command"}
    assert facts.record({"cli": grown}, tmp_path) == ["a: command", "a > --all: taken without a value"]
    assert (tmp_path / "cli.txt").read_text() == "a: command\na > --all: taken without a value\nb: command\n"


@pytest.mark.parametrize(
    ("changed", "named"),
    [(set(), "no longer true: a: tool"), ({"a: tool", "a > b: taken as string"}, "new and required: a > b")],
)
def test_recording_a_break_writes_nothing_in_any_area(tmp_path, changed, named):
    facts.record({"cli": {"a: command"}, "mcp": {"a: tool"}}, tmp_path)
    with pytest.raises(SystemExit, match=named):
        facts.record({"cli": {"a: command", "b: command"}, "mcp": changed}, tmp_path)
    assert (facts.read("cli", tmp_path), facts.read("mcp", tmp_path)) == ({"a: command"}, {"a: tool"})
