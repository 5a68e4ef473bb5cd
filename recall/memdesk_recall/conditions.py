"""Parses and tests the `where` of a filter: conditions on a write's metadata. It does no I/O."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from memdesk_store.errors import InvalidInputError
from memdesk_store.records import to_json

MAX_DEPTH, MAX_TESTS = 20, 1_000

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_ON_A_KEY = ("$eq", "$ne", *_ORDERS, "$in")
_JOINS = ("$and", "$or")


class Test(NamedTuple):
    """One comparison of a metadata value with an operand.

    For `$eq`, `$ne` and `$in`, the `operand` is a set of values as `canonical` writes them.
    """

    key: str
    operator: str
    operand: Any

    def holds(self, metadata: Mapping[str, Any]) -> bool:
        if self.operator in _ORDERS:
            value = metadata.get(self.key)
            return _order_of(value) == _order_of(self.operand) and _ORDERS[self.operator](value, self.operand)
        among = self.key in metadata and canonical(metadata[self.key]) in self.operand
        return among != (self.operator == "$ne")

    def needs(self) -> list[set[str]]:
        pairs = self.operand if self.operator in ("$eq", "$in") else None
        return [] if pairs is None else [{f"[{to_json(self.key)},{value}]" for value in pairs}]


class Joined(NamedTuple):
    """Conditions joined by `$and` if `every` is set, or else by `$or`."""

    every: bool
    parts: tuple["Test | Joined", ...]

    def holds(self, metadata: Mapping[str, Any]) -> bool:
        return (all if self.every else any)(part.holds(metadata) for part in self.parts)

    def needs(self) -> list[set[str]]:
        """Sets of key-value pairs for the index to look up. Metadata that passes has a pair from each."""
        needed = [part.needs() for part in self.parts]
        if self.every:
            return [pairs for some in needed for pairs in some]
        return [{pair for some in needed for pair in some[0]}] if all(needed) else []


def parse(where: Mapping[str, Any]) -> Joined:
    """Parse `where`, which must be JSON. A value with no operator is a test for equality."""
    condition = _all_of(where, 0)
    if _size(condition) > MAX_TESTS:
        raise InvalidInputError(f"where: has more than {MAX_TESTS:,} conditions")
    return condition


def canonical(value: object) -> str:
    """A value as JSON text that is the same for equal values: 1 equals 1.0, and neither equals true."""

    def plain(part: object) -> object:
        if isinstance(part, dict):
            return {key: plain(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [plain(item) for item in part]
        return int(part) if isinstance(part, float) and part.is_integer() else part

    return to_json(plain(value))


def _all_of(where: Mapping[str, Any], depth: int) -> Joined:
    if depth > MAX_DEPTH:
        raise InvalidInputError(f"where: $and and $or are nested more than {MAX_DEPTH} levels deep")
    parts: list[Test | Joined] = []
    for key, value in where.items():
        if key in _JOINS:
            # An empty condition holds for every row, which must never be erased by a slip.
            if not (
                isinstance(value, list) and value and all(each and isinstance(each, dict) for each in value)
            ):
                raise InvalidInputError(f"where: {key} takes a list of one or more conditions")
            parts.append(Joined(key == "$and", tuple(_all_of(each, depth + 1) for each in value)))
        elif key.startswith("$"):
            raise _unknown(key)
        elif isinstance(value, dict) and any(name.startswith("$") for name in value):
            parts += (_test(key, name, operand) for name, operand in value.items())
        elif nested := next((name for name in _keys_within(value) if name.startswith("$")), None):
            raise _unknown(nested)
        else:
            parts.append(_test(key, "$eq", value))
    return Joined(True, tuple(parts))


def _test(key: str, name: str, operand: object) -> Test:
    if name not in _ON_A_KEY:
        raise _unknown(name)
    if name in _ORDERS:
        if _order_of(operand) is None:
            raise InvalidInputError(f"where: {name} takes a number or a string")
        return Test(key, name, operand)
    if name != "$in":
        operand = [operand]
    if not isinstance(operand, list):
        raise InvalidInputError("where: $in takes a list")
    return Test(key, name, frozenset(map(canonical, operand)))


def _unknown(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"where: {name[:40]!r} is not an operator here. Under a key there are {', '.join(_ON_A_KEY)}; "
        f"in place of a key, {' and '.join(_JOINS)}."
    )


def _order_of(value: object) -> type | None:
    """Numbers compare with numbers, and strings with strings."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float
    return str if isinstance(value, str) else None


def _keys_within(value: object) -> Iterator[str]:
    waiting = [value]
    for part in waiting:
        if isinstance(part, dict):
            yield from part
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part


def _size(condition: Test | Joined) -> int:
    return sum(map(_size, condition.parts)) if isinstance(condition, Joined) else 1
