"""Every error that memdesk raises on purpose. Messages never quote a memory's text."""

from pydantic import ValidationError

FAULTS_NAMED = 3


class MemdeskError(Exception):
    """The root of the tree: catch this to catch them all."""


class InvalidInputError(MemdeskError, ValueError):
    """An argument is of the wrong type, malformed or past a limit. Nothing was changed."""


class NotFoundError(MemdeskError, LookupError):
    """The id, scope or proposal does not exist. Nothing was changed."""


class ConflictError(MemdeskError):
    """The call does not fit what is stored. Nothing was changed."""


class ErasedError(ConflictError):
    """The write with this id was forgotten, and sending it again must not bring it back."""


class BudgetError(ConflictError):
    """What is pinned and protected does not fit the desk's budget. Nothing was changed."""


class SummariserError(MemdeskError):
    """The summariser raised, or returned nothing usable. No draft was stored."""


class ConfigurationError(MemdeskError):
    """A setting is wrong, the credentials are refused, or a program that memdesk needs is missing."""


class FormatError(MemdeskError):
    """The data was written by a newer memdesk than this one."""


class StoreError(MemdeskError):
    """Redis answered with an error."""


class StoreUnavailableError(StoreError):
    """Redis is away, frozen, full or read-only. A write that timed out may still be applied."""


class SpoolError(MemdeskError):
    """The local spool failed. From `ingest` it means that there is no receipt: send the write again."""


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
