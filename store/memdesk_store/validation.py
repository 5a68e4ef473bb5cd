"""Validation whose cost does not grow with the number of faults. By default, pydantic describes them all."""

from itertools import islice
from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler, model_validator
from pydantic_core import CoreSchema

from memdesk_store.errors import FAULTS_NAMED

_COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict")
_SIZED = (str, list, dict)


class FailFastModel(BaseModel):
    """A model whose lists and dicts stop at their first bad item, and that names only a few unknown fields.

    A model that is nested in it has a validator of its own, so it must derive from this class too.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler, /) -> CoreSchema:
        # `pydantic.FailFast` marks one collection, and cannot reach those in `JsonValue` or in a dataclass.
        schema = handler(source)
        seen: set[int] = set()
        waiting: list[Any] = [schema]
        while waiting:
            node = waiting.pop()
            if id(node) in seen:
                continue
            seen.add(id(node))
            if isinstance(node, list | tuple):
                waiting += node
            elif isinstance(node, dict) and (node.get("type") != "model" or node["cls"] is cls):
                if node.get("type") in _COLLECTIONS:
                    node["fail_fast"] = True
                elif node.get("type") == "definition-ref":
                    waiting.append(handler.resolve_ref_schema(node))
                waiting += (part for name, part in node.items() if name != "default")
        return schema

    @model_validator(mode="before")
    @classmethod
    def _few_unknown_fields(cls, given: object) -> object:
        known = cls.__pydantic_fields__
        if not isinstance(given, dict) or len(given) <= len(known) + FAULTS_NAMED:
            return given
        unknown = islice((name for name in given if name not in known), FAULTS_NAMED)
        return {name: given[name] for name in (*known, *unknown) if name in given}


def check_extent(value: object, max_depth: int, max_bytes: int) -> None:
    """Raises ValueError as soon as a value is seen to be too deep, or sure to be too long as JSON.

    A value's depth is the number of keys and indexes that lead to it.
    """
    level, size = [value], 0
    for _ in range(max_depth + 1):
        below: list[object] = []
        for part in level:
            if isinstance(part, _SIZED) and (size := size + len(part)) > max_bytes:
                raise ValueError(f"is over the limit of {max_bytes:,} bytes as JSON")
            if isinstance(part, dict):
                below += part
                below += part.values()
            elif isinstance(part, list):
                below += part
        if not below:
            return
        level = below
    raise ValueError(f"is nested more than {max_depth} levels deep")
