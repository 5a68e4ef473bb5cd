"""Every error that memdesk raises on purpose. Messages never quote a memory's text."""

from pydantic import ValidationError

FAULTS_NAMED = 3


class MemdeskError(Exception):
    """The base class of all of memdesk's errors. Catch it to catch any of them."""


class InvalidInputError(MemdeskError, ValueError):
    """An argument has the wrong type, is malformed or exceeds a limit. Nothing was changed."""


class NotFoundError(MemdeskError, LookupError):
    """The memory, proposal or other thing that the call names does not exist. Nothing was changed."""


class ConflictError(MemdeskError):
    """The call conflicts with what is stored. Nothing was changed.

    For example, `Memory.ingest` raises it for an `id` that belongs to a memory with other content.
    """


class ErasedError(ConflictError):
    """A write has the `id` of a memory that was forgotten or has expired.

    The write is refused, so that a retry cannot bring the memory back. To store it anew, use another id.
    """


class BudgetError(ConflictError):
    """A desk's token budget is too small for the items that it may not evict, such as pinned ones.

    Nothing was changed.
    """


class SummariserError(MemdeskError):
    """The summariser of a desk raised an error or returned no usable text, so no draft was stored."""


class ConfigurationError(MemdeskError):
    """A setting is wrong, the credentials were refused, or a program that memdesk needs is missing."""


class FormatError(MemdeskError):
    """The store, the local spool or an export was written by a newer memdesk. Upgrade to read it."""


class StoreError(MemdeskError):
    """Redis answered a command with an error. `StoreUnavailableError`, for outages, is a subclass."""


class StoreUnavailableError(StoreError):
    """Redis cannot be reached, does not answer in time, is full or is read-only.

    A write that timed out may still be applied. `Memory.ingest` and `Memory.add` do not raise this error:
    they keep the write on the local disk until Redis is back.
    """


class SpoolError(MemdeskError):
    """The spool, the local file that holds writes while Redis is unavailable, cannot be used.

    If `Memory.ingest` or `Memory.add` raises it, the write may not have been kept, so send it again.
    """


def explain(error: ValidationError, skip: int = 0) -> str:
    """Name each bad field and its fault, leaving out the value, which may be a memory or a password.

    `skip` passes over the first parts of each location, such as a union's tag.
    """
    faults = []
    for fault in error.errors(include_input=False, include_url=False)[:FAULTS_NAMED]:
        message = fault["msg"].removeprefix("Value error, ")
        place = fault["loc"][skip:]
        faults.append(f"{place[0]}: {message}" if place else message)
    return "; ".join(faults)
