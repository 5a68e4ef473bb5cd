"""Facts about modules, classes, models and signatures."""

import ast
import inspect
import json
import textwrap
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import PurePath
from types import ModuleType
from typing import Annotated, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_settings import BaseSettings

from tests.compat.facts import TAKEN, fact, optional, part

# Python calls these itself, so only their presence matters.
_SPECIAL = frozenset(
    f"__{name}__"
    for name in (
        *("enter", "exit", "aenter", "aexit", "iter", "aiter", "next", "anext"),
        *("len", "bool", "contains", "getitem"),
    )
)


def of_module(module: ModuleType) -> Iterator[str]:
    """Without `__all__`, the public names are those of the classes and functions that the module defines."""
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    ]
    for name in names:
        subject, value = f"{module.__name__}.{name}", getattr(module, name)
        if inspect.isclass(value):
            yield from _of_class(subject, value)
        elif inspect.isfunction(value):
            yield fact(subject, _kind("function", value))
            yield from of_signature(subject, value)
        else:
            yield fact(subject, "value")


def of_signature(subject: str, function: Callable[..., object], bound: bool = False) -> Iterator[str]:
    """With `bound`, the first parameter is `self` or `cls`, which no caller passes."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:
        signature = inspect.signature(function)
    for position, each in enumerate(list(signature.parameters.values())[bound:], 1):
        if each.kind is each.VAR_POSITIONAL:
            yield fact(subject, f"takes any number of arguments from position {position}")
            continue
        if each.kind is each.VAR_KEYWORD:
            yield fact(subject, "takes any keyword")
            continue
        parameter = part(subject, each.name)
        if each.kind is not each.KEYWORD_ONLY:
            yield fact(parameter, f"{TAKEN} at position {position}")
        if each.kind is not each.POSITIONAL_ONLY:
            yield fact(parameter, f"{TAKEN} by name")
        if each.default is not each.empty:
            yield optional(parameter, shown(each.default))
        yield from choices(parameter, each.annotation)


def choices(subject: str, annotation: object) -> Iterator[str]:
    """The values of each `Literal` in an annotation."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from (fact(subject, f"may be {shown(value)}") for value in arguments)
    else:
        for argument in arguments[:1] if origin is Annotated else arguments:
            yield from choices(subject, argument)


def shown(value: object) -> str:
    """A value in a form that is the same in every process and version of Python."""
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__name__
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(shown, value)))}}}"
    if isinstance(value, str | PurePath):
        return json.dumps(str(value), ensure_ascii=False)
    return f"<{type(value).__name__}>" if type(value).__repr__ is object.__repr__ else repr(value)


def _kind(noun: str, function: object) -> str:
    return f"async {noun}" if inspect.iscoroutinefunction(function) else noun


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("memdesk")


def _of_class(subject: str, cls: type) -> Iterator[str]:
    yield fact(subject, "class")
    ours = [each for each in cls.__mro__ if _is_ours(each)]
    if issubclass(cls, BaseException):
        bases = list(cls.__mro__[1:])
    else:
        # Which of memdesk's own classes share a base is private, and so is what a library's class is made of.
        bases = [base for each in ours for base in each.__bases__ if not _is_ours(base)]
    yield from (fact(subject, f"subclass of {base.__name__}") for base in bases if base is not object)

    members = {name: member for each in reversed(ours) for name, member in vars(each).items()}
    if issubclass(cls, BaseModel):
        yield from _of_model(subject, cls)
        members = {name: member for name, member in members.items() if not hasattr(BaseModel, name)}
    elif getattr(cls, "_is_protocol", False):
        # The user writes these members, so one more is a break, like one more required argument.
        for name in [*members, *(name for each in ours for name in inspect.get_annotations(each))]:
            if not name.startswith("_") or name == "__call__":
                yield fact(part(subject, name), f"{TAKEN} from each implementation")
    elif constructor := members.get("__init__") or members.get("__new__"):
        yield from of_signature(subject, getattr(constructor, "__func__", constructor), bound=True)
        yield from (fact(f"{subject}.{name}", "attribute") for each in ours for name in _assigned(each))

    for name, member in members.items():
        if name in _SPECIAL:
            yield fact(f"{subject}.{name}", "method")
        elif not name.startswith("_") or name == "__call__":
            yield from _of_member(f"{subject}.{name}", member)


def _of_member(subject: str, member: object) -> Iterator[str]:
    if isinstance(member, classmethod | staticmethod):
        yield fact(subject, _kind("method of the class", member.__func__))
        yield from of_signature(subject, member.__func__, bound=isinstance(member, classmethod))
    elif callable(member) and not isinstance(member, type | cached_property):
        yield fact(subject, _kind("method", member))
        yield from of_signature(subject, member, bound=True)
    else:
        yield fact(subject, "attribute")


def _of_model(subject: str, model: type[BaseModel]) -> Iterator[str]:
    for name, info in model.model_fields.items():
        field = part(subject, name)
        yield fact(field, f"{TAKEN} as a field")
        if info.default_factory in (list, dict, set, tuple):
            yield optional(field, shown(info.default_factory()))
        elif not info.is_required():
            yield optional(field, None if info.default_factory else shown(info.default))
        if issubclass(model, BaseSettings):
            variable = info.validation_alias or model.model_config["env_prefix"] + name
            for each in getattr(variable, "choices", [variable]):
                yield fact(field, f"read from {each.upper()}")
        yield from choices(field, info.annotation)


def _assigned(cls: type) -> Iterator[str]:
    """The public attributes that a class's own constructor sets."""
    try:
        source = textwrap.dedent(inspect.getsource(vars(cls)["__init__"]))
    except (KeyError, OSError):  # There is none, or it was generated, as a dataclass's is.
        yield from getattr(cls, "__dataclass_fields__", ())
        return
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()) if not name.startswith("_"):
                yield name
