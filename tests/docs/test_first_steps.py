"""Follows the READMEs and the tutorials as a reader does. Each command is a process of its own."""

import ast
import re
import subprocess

import pytest

from tests.docs.pages import ROOT, blocks_of, check_output, name_of

READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
TUTORIALS = [ROOT / "docs/tutorial.md", ROOT / "docs/tutorial.zh.md"]


def run(command, reader):
    done = subprocess.run(command, shell=True, check=False, **reader)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def commands_of(page):
    """Each command of the console blocks, with the output that the page shows and where it stands."""
    return [
        (command, shown, f"{name_of(page)}, line {block.line}")
        for block in blocks_of(page, "console")
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.code, re.MULTILINE)
    ]


def follow_commands(page, reader):
    commands = commands_of(page)
    assert len(commands) >= 3
    for command, shown, where in commands:
        # A table's columns are as wide as their contents.
        check_output(*(re.sub(" +", " ", text) for text in (shown, run(command, reader))), where)


def parts_of(tutorial):
    """The first try of the memory, the agent's pieces, the real model, and the whole program."""
    try_memory, _, *pieces, real_model, whole = (block.code for block in blocks_of(tutorial, "python"))
    return try_memory, pieces, real_model, whole


@pytest.mark.slow
@pytest.mark.parametrize("page", READMES, ids=name_of)
def test_the_commands_of_the_readme_print_what_it_shows(page, reader):
    (reader["cwd"] / "examples").symlink_to(ROOT / "examples")
    follow_commands(page, reader)


@pytest.mark.slow
@pytest.mark.parametrize(("readme", "page"), list(zip(READMES, TUTORIALS, strict=True)), ids=name_of)
def test_after_the_readme_the_agent_remembers_across_two_runs_and_then_forgets(readme, page, reader):
    (reader["cwd"] / "example.py").write_text(blocks_of(readme, "python")[0].code, encoding="utf-8")
    run("python example.py", reader)
    try_memory, _, _, whole = parts_of(page)
    (reader["cwd"] / "try_memory.py").write_text(try_memory, encoding="utf-8")
    (reader["cwd"] / "agent.py").write_text(whole, encoding="utf-8")
    run("python try_memory.py", reader)
    follow_commands(page, reader)


@pytest.mark.slow
def test_a_real_model_is_sent_the_memory_of_the_first_run(reader, providers):
    _, (imports, _, *rest), real_model, _ = parts_of(TUTORIALS[0])
    (reader["cwd"] / "agent.py").write_text("\n".join([imports, real_model, *rest]), encoding="utf-8")
    replies = [run(command, reader) for command, _, _ in commands_of(TUTORIALS[0])[:2]]
    assert [reply[:8] for reply in replies] == ["Answer 1", "Answer 2"]
    system, user = providers.mocks["/v1/chat/completions"].requests[1]["messages"]
    assert "You are Kim's assistant." in system["content"]
    assert "] user: I'm allergic to shellfish." in user["content"]
    assert user["content"].endswith("</memory>\n\nCan I order the shellfish soup?")


@pytest.mark.parametrize("page", TUTORIALS, ids=name_of)
def test_the_whole_program_is_its_pieces(page):
    _, pieces, _, whole = parts_of(page)
    assert "\n\n".join(pieces) == whole


def without_words(code):
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return ast.unparse(tree)


def outline_of(page):
    """What a translation keeps: code apart from its strings, commands, headings' levels and links."""
    text = page.read_text(encoding="utf-8")
    return {
        "python": [without_words(block.code) for block in blocks_of(page, "python")],
        "sh": [re.sub(r" *#.*", "", block.code) for block in blocks_of(page, "sh")],
        "console": [re.sub(r'"[^"]*"|(?<=--scope )\w+', "", command) for command, _, _ in commands_of(page)],
        "headings": re.findall(r"^#+(?= )", text, re.MULTILINE),
        "links": sorted(link.replace(".zh.md", ".md") for link in re.findall(r"\]\(([^)#]+)", text)),
    }


@pytest.mark.parametrize(("english", "chinese"), [READMES, TUTORIALS], ids=["README", "tutorial"])
def test_the_chinese_page_keeps_step_with_the_english(english, chinese):
    assert outline_of(chinese) == outline_of(english)


def test_both_readmes_give_the_same_percentages_and_times():
    english, chinese = (re.findall(r"[\d.]+(?:%| ms)", page.read_text(encoding="utf-8")) for page in READMES)
    assert english
    assert sorted(chinese) == sorted(english)
