"""Each `memdesk` command line in a shell block names a real command and real options."""

import re
import shlex

import pytest
import typer

from memdesk._frontends.cli.app import app
from tests.docs.pages import PAGES, blocks_of, name_of

MEMDESK = typer.main.get_command(app)
# What may stand before the program: variables, a path, and the commands that run another.
_CALL = re.compile(
    r"(?:\w+=\S* |env |exec |sudo (?:-u \S+ )?|docker compose (?:exec|run) (?:-\S+ )*\S+ |\S*python3? -m )*"
    r"(?:\S*/)?memdesk(?: |$)"
)


def lines_of(block):
    """The block's command lines, with continued lines joined."""
    lines = block.code.replace("\\\n", " ").splitlines()
    return [line[2:] for line in lines if line.startswith("$ ")] if block.language == "console" else lines


def calls_in(line):
    """The arguments of each call of memdesk in a shell line."""
    if "memdesk" not in line:
        return
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    for word in [*lexer, ";"]:
        if not word or word.strip(lexer.punctuation_chars):
            words.append(re.sub(r"\s", "_", word))
            continue
        if found := _CALL.match(command := " ".join(words)):
            yield command[found.end() :].split()
        words = []


def fault_in(arguments):
    command, words = MEMDESK, iter(arguments)
    for word in words:
        if word == "--":
            break
        if re.match(r"--?[a-z]", word):
            name, has_value, _ = word.partition("=")
            options = {spelling: p for p in command.params for spelling in (*p.opts, *p.secondary_opts)}
            if name in ("-h", "--help"):
                break
            if name not in options:
                return f"there is no option {name}"
            if not (options[name].is_flag or has_value) and next(words, None) is None:
                return f"{name} needs a value"
        elif hasattr(command, "commands"):
            if word not in command.commands:
                return f"there is no command {word}"
            command = command.commands[word]
    return None


def faults_of(page):
    return [
        f"{page.name}, block at line {block.line}: in `{line}`, {fault}"
        for block in blocks_of(page, "sh", "bash", "console")
        for line in lines_of(block)
        for arguments in calls_in(line)
        if (fault := fault_in(arguments))
    ]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_commands_exist(page):
    assert faults_of(page) == []


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("memdesk recall Oslo", "there is no command recall"),
        ("memdesk desk open monday", "there is no command open"),
        ("cat notes.txt | memdesk import - --user kim", "there is no option --user"),
        ("A=1 .venv/bin/memdesk list \\\n  --scope  # kim's", "--scope needs a value"),
        ("docker compose exec -T api memdesk export --all > all.jsonl", "there is no option --all"),
    ],
)
def test_a_wrong_command_line_is_found(tmp_path, line, fault):
    (page := tmp_path / "page.md").write_text(f"```sh\ncelery -A memdesk inspect\n{line}\n```\n")
    [found] = faults_of(page)
    assert found.startswith("page.md, block at line 1:")
    assert found.endswith(fault)
