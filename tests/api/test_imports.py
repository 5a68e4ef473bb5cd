import ast
import subprocess
import sys
from pathlib import Path

import pytest

import memdesk


def loaded_by(statement):
    program = f"import sys; before = set(sys.modules); {statement}; print(*sys.modules.keys() - before)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_importing_the_package_loads_only_the_standard_library():
    loaded = loaded_by("import memdesk; assert set(memdesk.__all__) <= set(dir(memdesk))")
    others = {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names}
    assert others == {"memdesk", "memdesk._deprecated", "memdesk._home"}


def test_importing_memory_loads_nothing_that_only_some_programs_need():
    libraries = {"celery", "fastapi", "flower", "mcp", "numpy", "rattler", "torch", "typer", "yaml"}
    parts = {"memdesk._api.aio", "memdesk._api.desk", "memdesk_desk.message"}
    assert not loaded_by("from memdesk import Memory") & (libraries | parts)


def test_each_public_name_is_the_one_that_type_checkers_see():
    statements = ast.parse(Path(memdesk.__file__).read_text()).body
    (for_checkers,) = [node.body for node in statements if isinstance(node, ast.If)]
    seen = {}
    imports = [node for node in for_checkers if isinstance(node, ast.ImportFrom)]
    exec(compile(ast.Module(imports, []), memdesk.__file__, "exec"), {}, seen)
    assert seen == {name: getattr(memdesk, name) for name in memdesk.__all__}


def test_an_unknown_name_is_an_import_error():
    with pytest.raises(ImportError, match="Memoir"):
        from memdesk import Memoir  # noqa: F401
