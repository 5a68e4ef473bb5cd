"""Old names, which keep working and give a `DeprecationWarning`. No entry is ever removed.

A method or an argument cannot be listed here. Keep it where it is, and mark a method with
`typing_extensions.deprecated`, which type checkers understand too.
"""

import sys
import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old name in `memdesk`, with the name in `memdesk` that took its place.
RENAMED: dict[str, str] = {}

# Each old module, with where its code is now. An entry covers the modules inside it too.
MOVED = {
    "memdesk.aio": "memdesk._api.aio",
    "memdesk.base": "memdesk._api.base",
    "memdesk.browsing": "memdesk._api.browsing",
    "memdesk.desk": "memdesk._api.desk",
    "memdesk.doctor": "memdesk._api.doctor",
    "memdesk.importing": "memdesk._api.importing",
    "memdesk.memory": "memdesk._api.memory",
    "memdesk.memory_tools": "memdesk._api.memory_tools",
    "memdesk.operating": "memdesk._api.operating",
    "memdesk.purge": "memdesk._api.purge",
    "memdesk.remembering": "memdesk._api.remembering",
    "memdesk.threads": "memdesk._api.threads",
    "memdesk.transfer": "memdesk._api.transfer",
    "memdesk.window": "memdesk._api.window",
    "memdesk.distinct": "memdesk._frontends.distinct",
    "memdesk.runtime": "memdesk._frontends.runtime",
}
# These modules are still public. Only the modules that were inside them have moved.
MOVED_OUT_OF = {
    "memdesk.cli": "memdesk._frontends.cli",
    "memdesk.mcp": "memdesk._frontends.mcp",
    "memdesk.server": "memdesk._frontends.http",
    "memdesk.langgraph": "memdesk._adapters.langgraph",
    "memdesk.openai_agents": "memdesk._adapters.openai_agents",
}


def warn(old: str, new: str) -> None:
    """The warning points at the line that called this function's caller."""
    warnings.warn(f"{old} is deprecated. Use {new} instead.", DeprecationWarning, stacklevel=3)


class MovedModules:
    """An import hook that answers a module's old name with the very module that has its code now.

    It must come first in `sys.meta_path`, or Python would load a moved package's files a second time.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("memdesk."):
            return None
        from importlib.util import find_spec

        top = ".".join(name.split(".")[:2])
        moved = MOVED.get(top) or (name != top and MOVED_OUT_OF.get(top))
        if not moved or not find_spec(new := moved + name.removeprefix(top)):
            return None
        return ModuleSpec(name, self, loader_state=new)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name, spec = module.__name__, module.__spec__
        assert spec is not None
        top = ".".join(name.split(".")[:2])
        warn(f"Importing {name}", f"the names of {top if top in MOVED_OUT_OF else 'memdesk'}")
        sys.modules[name] = import_module(spec.loader_state)
