"""What is public, where it says that it lives, and the old names that still work."""

import inspect
import pickle
import pkgutil
import re
import subprocess
import sys
from importlib import import_module, metadata
from pathlib import Path

import pytest

import memdesk
import memdesk_store
from memdesk import AsyncMemory, Desk, Memory, _deprecated
from tests.compat.surface import PUBLIC_MODULES


def run(program, *flags):
    return subprocess.run([sys.executable, *flags, "-c", program], capture_output=True, text=True)


def test_the_modules_without_an_underscore_are_those_that_the_package_calls_public():
    found = {f"memdesk.{each.name}" for each in pkgutil.iter_modules(memdesk.__path__) if each.name[0] != "_"}
    assert found == set(re.findall(r"`(memdesk\.\w+)`", memdesk.__doc__)) == set(PUBLIC_MODULES) - {"memdesk"}


@pytest.mark.parametrize("name", sorted(set(PUBLIC_MODULES) - {"memdesk.celery"}))
def test_each_public_name_has_a_docstring_and_reports_its_public_module(name):
    module = import_module(name)
    exported = [getattr(module, each) for each in module.__all__]
    assert {each.__module__ for each in exported} == {name}
    assert [each.__name__ for each in exported if not each.__doc__] == []


@pytest.mark.parametrize("cls", [Memory, Desk])
def test_each_public_method_has_a_docstring(cls):
    methods = inspect.getmembers(cls, inspect.isfunction)
    assert [name for name, method in methods if name[0] != "_" and not method.__doc__] == []


@pytest.mark.parametrize("cls", [Memory, AsyncMemory])
def test_the_six_calls_that_an_agent_needs_come_first(cls):
    names = [name for name in vars(cls) if name[0] != "_"]
    assert names[:6] == ["add", "context", "ingest", "search", "update", "forget"]


def test_a_traceback_names_the_public_error_though_the_program_never_imported_it(url):
    done = run(f"from memdesk import Memory\nm = Memory({url!r})\nprint(type(m.desk('s')))\nm.get('none')")
    assert done.stdout == "<class 'memdesk.Desk'>\n"
    assert done.stderr.splitlines()[-1].startswith("memdesk.NotFoundError: ")


def test_results_and_errors_survive_pickling_into_a_new_process(memory):
    memory.ingest("Mara keeps bees.")
    values = memory.search("bees"), memory.context("bees"), memdesk.NotFoundError("none")
    done = run(f"import pickle\nprint(repr(pickle.loads({pickle.dumps(values)!r})))")
    assert done.stdout == f"{values!r}\n"


def test_the_version_is_that_of_the_distribution():
    assert memdesk.__version__ == metadata.version("memdesk")


def test_a_renamed_name_works_and_warns_at_the_line_that_uses_it(monkeypatch):
    monkeypatch.setitem(_deprecated.RENAMED, "Found", "Hit")
    with pytest.warns(DeprecationWarning, match="memdesk.Found is deprecated. Use memdesk.Hit") as caught:
        assert memdesk.Found is memdesk.Hit
    assert caught[0].filename == __file__


def test_each_old_module_name_gives_the_module_that_has_its_code_now():
    inner = {"memdesk.importing.formats.mem0": "memdesk._api.importing.formats.mem0"}
    inner |= {
        "memdesk.cli.app": "memdesk._frontends.cli.app",
        "memdesk.server.app": "memdesk._frontends.http.app",
    }
    check = "assert importlib.import_module(old) is importlib.import_module(new), old"
    done = run(f"import importlib\nfor old, new in {_deprecated.MOVED | inner}.items(): {check}")
    assert done.returncode == 0, done.stderr


def test_an_old_import_warns_once_at_its_own_line_and_a_missing_one_fails():
    done = run("import memdesk\nfrom memdesk.aio import AsyncMemory as A\nassert A is memdesk.AsyncMemory")
    assert (done.returncode, done.stderr.count("DeprecationWarning")) == (0, 1)
    assert done.stderr.startswith("<string>:2: DeprecationWarning: Importing memdesk.aio is deprecated.")
    assert "No module named 'memdesk.cli.none'" in run("import memdesk.cli.none").stderr


def test_memdesk_itself_uses_no_old_name():
    only_ours = "import warnings; warnings.filterwarnings('error', '(Importing )?memdesk.* is deprecated')"
    done = run(f"{only_ours}\nimport {', '.join(PUBLIC_MODULES)}\nfrom memdesk import *")
    assert done.returncode == 0, done.stderr


def test_one_lua_file_knows_the_ids_of_keyed_rows():
    scripts = Path(memdesk_store.__file__).with_name("lua").rglob("*.lua")
    assert [file.name for file in scripts if re.search(r"keyed:|K\.keyed", file.read_text())] == ["keyed.lua"]
