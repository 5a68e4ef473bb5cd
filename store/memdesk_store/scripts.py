"""Builds each Lua script from its file, the libraries that it includes and the key names that it uses."""

import re
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import NamedTuple

from memdesk_store import keys, limits

_INCLUDE = re.compile(r"^-- include: (.+)$", re.MULTILINE)
_FUNCTION = re.compile(r"^local function (\w+).*?^end$", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"^ *--.*\n", re.MULTILINE)

# KEYS[1] is the scope's prefix. All keys below are in its slot.
_PRELUDE = f"""
local call = redis.call
local SHARD, SCOPE = string.match(KEYS[1], '^(.*}}:)(.*):$')
local FORMAT, MAX_GROUP_TEXTS = {keys.FORMAT}, {limits.MAX_GROUP_TEXTS}
local RECENT_ROWS, MAX_PROPOSALS = {limits.RECENT_ROWS}, {limits.MAX_PROPOSALS}
"""


class Script(NamedTuple):
    source: str
    sha: str


def _read(name: str) -> str:
    return (files("memdesk_store") / "lua" / f"{name}.lua").read_text(encoding="utf-8")


def _libraries(source: str, found: dict[str, str]) -> dict[str, str]:
    for line in _INCLUDE.findall(source):
        for name in line.split(", "):
            if name not in found:
                library = _read(f"lib/{name}")
                _libraries(library, found)
                found[name] = library
    return found


def _without_unused(code: str) -> str:
    """Lua makes every function and key name anew at each call, which a write would otherwise pay for."""
    code = _COMMENT.sub("", code)
    for function in reversed(list(_FUNCTION.finditer(code))):
        if not re.search(rf"\b{function[1]}\b", code[function.end() :]):
            code = code[: function.start()] + code[function.end() :]
    return code


def _key_table(table: str, prefix: str, known: tuple[str, ...], code: str) -> str:
    used = sorted(set(re.findall(rf"\b{table}\.(\w+)", code)))
    if unknown := set(used).difference(known):
        raise KeyError(f"keys.py does not name {sorted(unknown)}")
    return f"local {table} = {{{', '.join(f'{name} = {prefix} .. {name!r}' for name in used)}}}\n"


@cache
def script(name: str) -> Script:
    # The "#!lua" line makes a full or read-only server refuse the script before its first write.
    shebang, _, body = _read(name).partition("\n")
    code = _without_unused("\n".join([*_libraries(body, {}).values(), body]))
    source = (
        shebang
        + _PRELUDE
        + _key_table("K", "KEYS[1]", keys.SCOPE_KEYS, code)
        + _key_table("S", "SHARD", keys.SHARD_KEYS, code)
        + (f"local DESK_KEYS = {{{', '.join(map(repr, keys.DESK_KEYS))}}}\n" if "DESK_KEYS" in code else "")
        + code
    )
    return Script(source, sha1(source.encode(), usedforsecurity=False).hexdigest())
