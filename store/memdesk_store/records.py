"""What a caller asks to store."""

import json
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Self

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
from memdesk_store.validation import FailFastModel, check_extent

DEFAULT_IMPORTANCE = 0.5

_VISIBLE = re.compile(r"[^\s\u200b-\u200d\u2060\ufeff]").search

Tag = Annotated[str, StringConstraints(strict=True, min_length=1, max_length=limits.MAX_TAG_CHARS)]


def to_json(value: object) -> str:
    """Keys are sorted so that equal content is equal text, which is how a script tells a replay."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"))


class Record(FailFastModel):
    """One memory to ingest. The fields are the arguments of `Memory.ingest`."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    text: StrictStr
    scope: StrictStr | None = None
    tags: Annotated[tuple[Tag, ...], Field(max_length=limits.MAX_TAGS)] = ()
    importance: Annotated[float, Field(strict=True, ge=0, le=1)] = DEFAULT_IMPORTANCE
    metadata: dict[StrictStr, JsonValue] | None = None
    id: StrictStr | None = None
    dedupe: StrictBool = True
    replaces: StrictStr | None = None
    ttl: Annotated[float, Field(strict=True, gt=0, le=limits.MAX_TTL_SECONDS)] | None = None
    created_at: AwareDatetime | None = None

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InvalidInputError(explain(error)) from None

    @classmethod
    def of(cls, item: object) -> Self:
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
        if not _VISIBLE(text):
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

    def attributes(self) -> str:
        """All content but the text, as stored: JSON of what differs from the defaults, or nothing."""
        given: dict[str, object] = {}
        if self.tags:
            given["tags"] = self.tags
        if self.importance != DEFAULT_IMPORTANCE:
            given["importance"] = self.importance
        if self.metadata:
            given["metadata"] = self.metadata
        if not self.dedupe:
            given["dedupe"] = False
        if self.replaces:
            given["replaces"] = self.replaces
        if self.ttl:
            given["ttl"] = self.ttl
        return to_json(given) if given else ""
