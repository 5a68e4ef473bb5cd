"""Evaluates LangGraph's filters on values and its conditions on namespaces. It does no I/O."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

from memdesk import InvalidInputError
from memdesk._adapters.langgraph.values import plain

Test = Callable[[Any], bool]


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """Make a test that compares two values as numbers if it can, and otherwise as strings.

    Comparing strings suits ISO dates. A missing field fails the test.
    """

    def test(found: Any, bound: Any) -> bool:
        try:
            return compare(*(float(each) if isinstance(each, str) else each + 0 for each in (found, bound)))
        except (TypeError, ValueError):
            return isinstance(found, str) and isinstance(bound, str) and compare(found, bound)

    return test


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": _ordered(operator.gt),
    "$gte": _ordered(operator.ge),
    "$lt": _ordered(operator.lt),
    "$lte": _ordered(operator.le),
}


def value_test(filter: object) -> Test:
    if filter is not None and not isinstance(filter, Mapping):
        raise InvalidInputError(f"filter: must be a dict, not {type(filter).__name__}")
    return _fields_test(plain(filter or {}, "filter", finite=False))


def _fields_test(wanted: dict[str, Any]) -> Test:
    tests = {name: _test(each) for name, each in wanted.items()}
    return lambda found: (
        isinstance(found, dict) and all(test(_field(found, name)) for name, test in tests.items())
    )


def _field(value: dict[str, Any], name: str) -> Any:
    """The field with exactly this name, or else the nested one at this dotted path. None if it is missing."""
    if name in value:
        return value[name]
    for key, inner in value.items():
        leads_on = isinstance(inner, dict) and name.startswith(f"{key}.")
        if leads_on and (found := _field(inner, name[len(key) + 1 :])) is not None:
            return found
    return None


def _test(wanted: Any) -> Test:
    if isinstance(wanted, list):
        tests = [_test(each) for each in wanted]
        return lambda found: (
            isinstance(found, list)
            and len(found) == len(tests)
            and all(test(each) for test, each in zip(tests, found, strict=True))
        )
    if not isinstance(wanted, dict):
        return lambda found: bool(found == wanted)
    if not any(name.startswith("$") for name in wanted):
        return _fields_test(wanted)
    if unknown := [name for name in wanted if name not in _OPERATORS]:
        raise InvalidInputError(f"filter: {unknown[0]} is not one of {', '.join(_OPERATORS)}")
    return lambda found: all(_OPERATORS[name](found, bound) for name, bound in wanted.items())


def meets(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    if size > len(namespace):
        return False
    end = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, end, strict=True))
