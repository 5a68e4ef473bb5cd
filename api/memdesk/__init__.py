"""The memory of an LLM agent, on Redis and Celery."""

from memdesk.aio import AsyncMemory
from memdesk.memory import Memory
from memdesk_store.errors import (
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
)
from memdesk_store.models import (
    AuditEntry,
    Forgotten,
    Merge,
    Proposal,
    Receipt,
    Row,
    RowCounts,
    Stats,
    TidyReport,
)
from memdesk_store.records import Record
from memdesk_store.settings import Settings

__all__ = [
    "AsyncMemory",
    "AuditEntry",
    "ConfigurationError",
    "ConflictError",
    "ErasedError",
    "Forgotten",
    "FormatError",
    "InvalidInputError",
    "MemdeskError",
    "Memory",
    "Merge",
    "NotFoundError",
    "Proposal",
    "Receipt",
    "Record",
    "Row",
    "RowCounts",
    "Settings",
    "SpoolError",
    "Stats",
    "StoreError",
    "StoreUnavailableError",
    "TidyReport",
]
