"""The memory that a caller asks to store, and its validation."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AwareDatetime,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    StrictStr,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from memdesk_store import limits
from memdesk_store.errors import InvalidInputError, explain
from memdesk_store.models import Role
from memdesk_store.validation import FailFastModel, check_extent

DEFAULT_IMPORTANCE = 0.5

Tag = Annotated[str, StringConstraints(strict=True, min_length=1, max_length=limits.MAX_TAG_CHARS)]


def to_json(value: object) -> str:
    """Keys are sorted so that equal content gives equal text, which is how a script recognises a retry."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"))


class Origin(NamedTuple):
    """Where in a conversation a row comes from. Only a message has a `role`, and only some a `speaker`."""

    session: str | None = None
    role: Role | None = None
    speaker: str | None = None


NO_ORIGIN = Origin()


class Record(FailFastModel):
    """One memory to store, as an item for `Memory.ingest_many`.

    The fields are the arguments of `Memory.ingest`. A bad value raises `InvalidInputError` when the record is
    made.

    - `text` is the fact, as a sentence that stands on its own.
    - `scope` says whose memory it is. If it is set, it overrides the scope of the call.
    - `tags` and `metadata` are labels and JSON that a search can filter by.
    - `importance`, from 0 to 1, settles near ties in a search.
    - `id` is an id of your own, which makes a retry harmless.
    - `dedupe=False` keeps the write from being merged, for an event that really repeats.
    - `replaces` is the id of a memory that this one corrects. The old memory is kept as history.
    - `ttl` is the number of seconds, or a `timedelta`, after which this write is erased.
    - `created_at` is when it was said, if not now, and `valid_from` is when it began to hold, if not when it
      was said. Both need a time zone.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    text: Annotated[StrictStr, Field(description="The fact, as a sentence that stands on its own.")]
    scope: Annotated[StrictStr | None, Field(description="Whose memory it is.")] = None
    tags: Annotated[
        tuple[Tag, ...], Field(max_length=limits.MAX_TAGS, description="Labels to filter by.")
    ] = ()
    importance: Annotated[
        float, Field(strict=True, ge=0, le=1, description="From 0 to 1. It settles near ties in a search.")
    ] = DEFAULT_IMPORTANCE
    metadata: Annotated[dict[StrictStr, JsonValue] | None, Field(description="JSON to filter by.")] = None
    id: Annotated[StrictStr | None, Field(description="An id of your own, which makes a retry harmless.")] = (
        None
    )
    dedupe: Annotated[StrictBool, Field(description="False for an event that really repeats.")] = True
    replaces: Annotated[StrictStr | None, Field(description="The id of a memory that this one corrects.")] = (
        None
    )
    ttl: Annotated[
        Annotated[float, Field(strict=True, gt=0, le=limits.MAX_TTL_SECONDS)] | None,
        Field(description="Seconds after which this write is erased."),
    ] = None
    created_at: Annotated[AwareDatetime | None, Field(description="When it was said, if not now.")] = None
    valid_from: Annotated[
        AwareDatetime | None, Field(description="When it began to hold, if not when it was said.")
    ] = None

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InvalidInputError(explain(error)) from None

    @classmethod
    def of(cls, item: object) -> Self:
        """Make a record from a text or a dict of fields. A record is returned as it is."""
        if isinstance(item, cls):
            return item
        if isinstance(item, str):
            return cls(text=item)
        if isinstance(item, Mapping) and all(isinstance(key, str) for key in item):
            return cls(**item)
        raise InvalidInputError(f"must be a string, a dict of fields or a Record, not {type(item).__name__}")

    @field_validator("text")
    @classmethod
    def _text(cls, text: str) -> str:
        if len(text) > limits.MAX_TEXT_BYTES or limits.utf8_size(text) > limits.MAX_TEXT_BYTES:
            raise ValueError(f"is over the limit of {limits.MAX_TEXT_BYTES:,} bytes")
        if not limits.is_visible(text):
            raise ValueError("is empty or blank")
        return text

    @field_validator("scope", "id", "replaces")
    @classmethod
    def _name(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is None:
            return None
        try:
            return limits.check_scope(name) if info.field_name == "scope" else limits.check_id(name)
        except InvalidInputError as error:
            raise ValueError(str(error).partition(": ")[2]) from None

    @field_validator("tags", mode="before")
    @classmethod
    def _tags(cls, tags: object) -> object:
        if isinstance(tags, str):
            raise ValueError("must be a list of strings, not one string")
        if isinstance(tags, set | frozenset) and len(tags) <= limits.MAX_TAGS:
            return sorted(tags, key=str)
        return () if tags is None else tags

    @field_validator("metadata", mode="before")
    @classmethod
    def _extent(cls, metadata: object) -> object:
        if metadata and isinstance(metadata, Mapping):
            given = metadata if isinstance(metadata, dict) else dict(metadata)
            check_extent(given, limits.MAX_METADATA_DEPTH, limits.MAX_METADATA_BYTES)
        return metadata

    @field_validator("metadata")
    @classmethod
    def _metadata(cls, metadata: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if metadata and limits.utf8_size(to_json(metadata)) > limits.MAX_METADATA_BYTES:
            raise ValueError(f"is over the limit of {limits.MAX_METADATA_BYTES:,} bytes as JSON")
        return metadata

    @field_validator("ttl", mode="before")
    @classmethod
    def _seconds(cls, ttl: object) -> object:
        return ttl.total_seconds() if isinstance(ttl, timedelta) else ttl

    @field_validator("valid_from")
    @classmethod
    def _in_range(cls, moment: datetime | None) -> datetime | None:
        return moment and limits.zoned_time(moment)

    def attributes(self, origin: Origin = NO_ORIGIN) -> str:
        """The JSON that is stored beside the text.

        It omits defaults, and is empty if there is nothing else.
        """
        given = {
            name: value
            for name, default in _ATTRIBUTES
            if (value := getattr(self, name)) != default and value != {}
        }
        if self.valid_from:
            given["valid_from"] = self.valid_from.astimezone(UTC).isoformat()
        if origin is not NO_ORIGIN:
            given |= {name: value for name, value in origin._asdict().items() if value is not None}
        return to_json(given) if given else ""


# The fields that are stored as JSON beside the text. The others say where and when the row is.
ATTRIBUTES = tuple(name for name in Record.model_fields if name not in ("text", "scope", "id", "created_at"))
_ATTRIBUTES = [(name, Record.model_fields[name].default) for name in ATTRIBUTES]
