"""What the tools answer with. The model reads these docstrings too."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, Field

from memdesk import Added, DeskHit, Forgotten, Receipt, Row
from memdesk_store.models import Kind, Role
from memdesk_store.records import to_json

# The SDK reads a message of at most 200 levels, and a memory's metadata starts five levels down.
_METADATA_DEPTH = 195

SimilarTags = Annotated[
    list[str], Field(description="If nothing was found, stored tags that differ from yours only in case.")
]


class Cuttable(BaseModel):
    CUTTABLE: ClassVar[tuple[str, ...]]

    cut: list[str] = Field(default_factory=list, description="The fields that are shown only in part.")


class Found(Cuttable):
    """A memory: a fact, or a message as it was said. `merged_from` has the ids of those merged into it.

    It was said at `created_at` and last at `last_seen_at`, and held from `valid_from` until `valid_until`.
    `sources` has the ids of the messages that a fact was drawn from.
    read_memory gives the whole of a field that is `cut`.
    """

    CUTTABLE: ClassVar[tuple[str, ...]] = (
        "text",
        "tags",
        "metadata",
        "merged_from",
        "sources",
        "speaker",
        "session",
    )

    id: str
    text: str
    status: str
    tags: list[str]
    metadata: dict[str, Any]
    created_at: datetime
    merged_from: list[str]
    kind: Kind
    role: Role | None
    speaker: str | None
    session: str | None
    sources: list[str]
    importance: float
    last_seen_at: datetime
    valid_from: datetime | None
    valid_until: datetime | None
    expires_at: datetime | None

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls.model_validate(dict(row) | {"metadata": _within(row.metadata, _METADATA_DEPTH)})


class Match(Found):
    """A memory that a search found. `wordings` has the other texts merged into it, which may add a detail.

    `outdated_by` is the id of a later memory that seems to replace this one.
    """

    CUTTABLE = (*Found.CUTTABLE, "wordings", "scope")

    wordings: list[str] = Field(default_factory=list)
    outdated_by: str | None = None
    scope: str


def _within(value: object, depth: int) -> object:
    """The value, with JSON text in place of each list or dict whose items lie deeper than `depth`."""
    if not value or not isinstance(value, dict | list):
        return value
    if depth == 0:
        return to_json(value)
    if isinstance(value, list):
        return [_within(item, depth - 1) for item in value]
    return {key: _within(item, depth - 1) for key, item in value.items()}


class Remembered(Receipt, Cuttable):
    """What became of one write. `survivor_id` is the memory that answers for it: its own id when active.

    `reactivated` names the shorter memories that the replaced one had absorbed, and that are active again.
    """

    CUTTABLE = ("reactivated",)


class Kept(Added, Cuttable):
    """What became of a conversation. `message_ids` has each user and assistant message that has text.

    If it is `cut`, all were kept nonetheless, and list_memories gives them. `new` counts those that the
    session did not have yet, or all of them if they are `spooled`.
    """

    CUTTABLE = ("message_ids",)


class Part(BaseModel):
    """A stretch of a field that has `length` characters. `next_offset` is null at its end."""

    text: str
    length: int
    next_offset: int | None


class Erasure(Forgotten):
    """`texts` has up to 50 distinct texts of the memories named, by one id each and cut if long.

    The counts cover ids that the lists have no room for. A dry run gives those from `next_offset`.
    """

    texts: dict[str, str] = Field(default_factory=dict)
    erased_count: int
    kept_count: int
    next_offset: int | None


class Memories(BaseModel):
    """`next_offset` is set if hits were left out for lack of room."""

    hits: list[Match]
    next_offset: int | None = None
    similar_tags: SimilarTags


class Listing(BaseModel):
    memories: list[Found]
    next_cursor: str | None
    similar_tags: SimilarTags


class ArchivedItem(DeskHit, Cuttable):
    CUTTABLE = ("label", "snippet")


class Archived(BaseModel):
    """`next_offset` is set if hits were left out for lack of room."""

    hits: list[ArchivedItem]
    next_offset: int | None = None


class Block(BaseModel):
    """`text` is empty if nothing is relevant. `ids` are those of its memories, best match first."""

    text: str
    tokens: int
    ids: list[str]
