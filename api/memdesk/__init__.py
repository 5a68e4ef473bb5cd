"""The memory of an LLM agent, on Redis and Celery. Begin with `Memory`.

What is public is the names in `__all__` of this module and of the seven beside it:

- `memdesk.langgraph` and `memdesk.openai_agents`, the adapters for agent frameworks;
- `memdesk.cli`, `memdesk.server` and `memdesk.mcp`, the front ends;
- `memdesk.tokens`, the logins of the HTTP server, and `memdesk.celery`, the workers' app.

A program that uses only those keeps working in every later release. Any name that begins with an
underscore, and every `memdesk_*` package, is private and may change.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from memdesk import _deprecated
from memdesk._home import set_home as _set_home

# A name is imported when it is first used, so that a program loads only the parts that it needs.
_NAMES_BY_MODULE = {
    "memdesk._api.aio": "AsyncDesk AsyncMemory",
    "memdesk._api.desk": "Desk",
    "memdesk._api.importing.summary": "Imported",
    "memdesk._api.memory": "Memory",
    "memdesk._api.remembering.options": "RememberOptions",
    "memdesk_desk.counters": "huggingface_counter tiktoken_counter",
    "memdesk_desk.models": "BigDesk DeskHit DeskItem DeskStats Draft Recalled Rendered",
    "memdesk_desk.tokens": "estimate_tokens",
    "memdesk_recall.embedders": "Embedder",
    "memdesk_store.errors": """
        BudgetError ConfigurationError ConflictError ErasedError FormatError InvalidInputError
        MemdeskError NotFoundError SpoolError StoreError StoreUnavailableError SummariserError
    """,
    "memdesk_store.models": """
        Activity Added AuditEntry Context Extracted Forgotten Hit Interval Merge Metrics Page Proposal
        Receipt Restored Row RowCounts SessionSummary Stats TidyReport TranscriptMessage Version
    """,
    "memdesk_store.records": "Record",
    "memdesk_store.settings": "Settings",
    "memdesk_workers.extraction.interface": "Fact",
    "memdesk_workers.judge.interface": "Judge Judgement",
}

if TYPE_CHECKING:
    from memdesk._api.aio import AsyncDesk, AsyncMemory
    from memdesk._api.desk import Desk
    from memdesk._api.importing.summary import Imported
    from memdesk._api.memory import Memory
    from memdesk._api.remembering.options import RememberOptions
    from memdesk_desk.counters import huggingface_counter, tiktoken_counter
    from memdesk_desk.models import BigDesk, DeskHit, DeskItem, DeskStats, Draft, Recalled, Rendered
    from memdesk_desk.tokens import estimate_tokens
    from memdesk_recall.embedders import Embedder
    from memdesk_store.errors import (
        BudgetError,
        ConfigurationError,
        ConflictError,
        ErasedError,
        FormatError,
        InvalidInputError,
        MemdeskError,
        NotFoundError,
        SpoolError,
        StoreError,
        StoreUnavailableError,
        SummariserError,
    )
    from memdesk_store.models import (
        Activity,
        Added,
        AuditEntry,
        Context,
        Extracted,
        Forgotten,
        Hit,
        Interval,
        Merge,
        Metrics,
        Page,
        Proposal,
        Receipt,
        Restored,
        Row,
        RowCounts,
        SessionSummary,
        Stats,
        TidyReport,
        TranscriptMessage,
        Version,
    )
    from memdesk_store.records import Record
    from memdesk_store.settings import Settings
    from memdesk_workers.extraction.interface import Fact
    from memdesk_workers.judge.interface import Judge, Judgement

    __version__: str
else:  # A type checker that saw `__getattr__` would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if new := _deprecated.RENAMED.get(name):
            _deprecated.warn(f"{__name__}.{name}", f"{__name__}.{new}")
            return __getattr__(new)
        if moved := _deprecated.MOVED.get(f"{__name__}.{name}"):
            _deprecated.warn(f"{__name__}.{name}", f"the names of {__name__}")
            return import_module(moved)
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                value = getattr(import_module(module), name)
                _export_what_is_loaded()
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, "__version__"})


def _export_what_is_loaded() -> None:
    """Loading one name loads others, such as the errors that `Memory` raises. They need their home too."""
    for module, names in _NAMES_BY_MODULE.items():
        for name in names.split():
            if value := getattr(sys.modules.get(module), name, None):
                _set_home(__name__, value)
                globals()[name] = value


sys.meta_path.insert(0, _deprecated.MovedModules())

__all__ = [
    "Activity",
    "Added",
    "AsyncDesk",
    "AsyncMemory",
    "AuditEntry",
    "BigDesk",
    "BudgetError",
    "ConfigurationError",
    "ConflictError",
    "Context",
    "Desk",
    "DeskHit",
    "DeskItem",
    "DeskStats",
    "Draft",
    "Embedder",
    "ErasedError",
    "Extracted",
    "Fact",
    "Forgotten",
    "FormatError",
    "Hit",
    "Imported",
    "Interval",
    "InvalidInputError",
    "Judge",
    "Judgement",
    "MemdeskError",
    "Memory",
    "Merge",
    "Metrics",
    "NotFoundError",
    "Page",
    "Proposal",
    "Recalled",
    "Receipt",
    "Record",
    "RememberOptions",
    "Rendered",
    "Restored",
    "Row",
    "RowCounts",
    "SessionSummary",
    "Settings",
    "SpoolError",
    "Stats",
    "StoreError",
    "StoreUnavailableError",
    "SummariserError",
    "TidyReport",
    "TranscriptMessage",
    "Version",
    "estimate_tokens",
    "huggingface_counter",
    "tiktoken_counter",
]
