"""All the code and data that a function reaches, in a form that says nothing of where or how it is written.

The walk follows each global name that the code reads, from module to module, and stops at the standard
library. Comments, docstrings, annotations, layout, module names and the style of imports are left out.
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType

_IGNORED_FIELDS = frozenset({"annotation", "returns", "ctx", "kind", "type_comment", "type_params"})


def walk(start: FunctionType) -> Iterator[tuple[str, object]]:
    """Each function and value that `start` depends on, with its name. It comes first itself."""
    pending, seen = [(start.__name__, start)], set()
    while pending:
        name, value = pending.pop()
        if (name, id(value)) not in seen:
            seen.add((name, id(value)))
            yield name, value
            if is_code(value):
                pending += _parse(value)[1]


def is_code(value: object) -> bool:
    return isinstance(value, FunctionType) and not _is_standard(value)


def plain(value: object) -> object:
    """A value as JSON data. One of an unknown type is refused, so that nothing goes unpinned."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case bytes():
            return {"bytes": value.hex()}
        case set() | frozenset():
            return {"set": sorted(map(plain, value), key=ascii)}
        case tuple() | list():
            return [plain(each) for each in value]
        case dict():
            return {"dict": plain(list(value.items()))}
        case re.Pattern():
            return {"pattern": plain(value.pattern), "flags": int(value.flags)}
        case ast.AST():
            # A newer Python adds fields to its nodes, and leaves them empty for older syntax.
            fields = {name: each for name, each in ast.iter_fields(value) if name not in _IGNORED_FIELDS}
            return [type(value).__name__, {k: plain(v) for k, v in fields.items() if v not in (None, [])}]
        case _ if is_code(value):
            return plain(_parse(value)[0])
        case _ if isinstance(getattr(value, "__self__", None), re.Pattern):
            return {"method": value.__name__, "of": plain(value.__self__)}
        case _ if callable(value) and _is_standard(value) and hasattr(value, "__name__"):
            return {"standard": value.__name__}
    raise TypeError(f"A {type(value).__name__} cannot be pinned yet. Add a case for it to `plain`.")


def _is_standard(value: object) -> bool:
    return (getattr(value, "__module__", None) or "").partition(".")[0] in sys.stdlib_module_names


def _parse(function: FunctionType) -> tuple[ast.AST, list[tuple[str, object]]]:
    """A function's syntax tree, and the globals that it reads."""
    tree = ast.parse(inspect.getsource(function)).body[0]
    if ast.get_docstring(tree) is not None:
        del tree.body[0]
    reader = _GlobalReader(function)
    return reader.visit(tree), reader.found


class _GlobalReader(ast.NodeTransformer):
    """Collects the globals that a function reads, and rewrites `module.NAME` as `NAME`."""

    def __init__(self, function: FunctionType) -> None:
        local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self._globals = {name: value for name, value in function.__globals__.items() if name not in local}
        self.found: list[tuple[str, object]] = []

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._globals:
            self.found.append((node.id, self._globals[node.id]))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        module = self._globals.get(node.value.id) if isinstance(node.value, ast.Name) else None
        if not isinstance(module, ModuleType):
            return self.generic_visit(node)
        self.found.append((node.attr, getattr(module, node.attr)))
        return ast.Name(node.attr, node.ctx)
