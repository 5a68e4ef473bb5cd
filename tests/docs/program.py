"""Runs the Python samples of one page as one program: python -m tests.docs.program PAGE

Sybil is not used, because it runs samples inside pytest, where a `Memory` that a page leaves open would
outlive its test, and because it compares no printed output outside doctests.
"""

import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from types import ModuleType

from tests.docs.pages import blocks_of, check_output


def run(page: Path) -> None:
    # Dataclasses and pydantic look a class's module up by name.
    module = sys.modules["__main__"] = ModuleType("__main__")
    sys.argv = [page.name]
    for block in blocks_of(page, "python"):
        # The padding makes a traceback give the page's own line numbers.
        code = compile("\n" * block.line + block.code, str(page), "exec")
        if block.skipped:
            continue
        with redirect_stdout(StringIO()) as printed:
            exec(code, vars(module))
        if block.output is not None:
            check_output(block.output, printed.getvalue(), f"{page}, line {block.line}")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
