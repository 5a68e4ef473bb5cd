"""The JSON bodies that routes take and return, where the library has no model for them.

The values are mostly checked by the library and not here.
"""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, StrictBool
from pydantic.fields import FieldInfo

from memdesk import BigDesk, Receipt, Record
from memdesk._api.logins import Grant
from memdesk._frontends.http.access import MAX_BATCH
from memdesk._frontends.http.errors import Problem
from memdesk_desk.notes import EPOCHS_SHOWN
from memdesk_desk.state import Kind
from memdesk_store.limits import MAX_MESSAGES, zoned_time
from memdesk_store.models import Kind as RowKind
from memdesk_store.validation import FailFastModel

Json = dict[str, Any]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Count = Annotated[int, Field(strict=True)]

# Without the validator, pydantic would read a number, even "2026", as seconds since 1970.
Time = Annotated[AwareDatetime, BeforeValidator(zoned_time)]


class Body(FailFastModel):
    model_config = ConfigDict(extra="forbid")


def _as_in_record(name: str) -> FieldInfo:
    """Copy a field's description from `Record`, which checks the value when the library is called."""
    return FieldInfo(description=Record.model_fields[name].description)


class NewMemory(Record):
    """The arguments of `ingest`."""

    model_config = ConfigDict(json_schema_extra=lambda schema: schema["properties"]["tags"].pop("default"))

    # `Record.__init__` raises the library's own error, which cannot say where in the body the fault is.
    # Pydantic's error can.
    __init__ = BaseModel.__init__


class Changes(Body):
    """A field that is left out is kept, and null clears `tags`, `metadata` or `ttl`."""

    text: Annotated[str, _as_in_record("text")] = Field(default_factory=str)
    tags: Annotated[list[str] | None, _as_in_record("tags")] = None
    importance: Annotated[Share, _as_in_record("importance")] = Field(default_factory=float)
    metadata: Annotated[Json | None, _as_in_record("metadata")] = None
    ttl: Annotated[Annotated[float, Field(strict=True, gt=0)] | None, _as_in_record("ttl")] = None
    add_tags: list[str] = Field(default_factory=list, description="Tags to give it beside those that it has.")
    remove_tags: list[str] = Field(default_factory=list, description="Tags to take away.")
    expected: Annotated[
        Json | None,
        Field(description="Any of `id`, `status`, `tags` and `importance` as read. If one has changed, 409."),
    ] = None


class Conversation(Body):
    """The arguments of `add`."""

    messages: Annotated[
        list[Json] | str,
        SkipValidation,  # The library names the message that is at fault.
        Field(description=f"Up to {MAX_MESSAGES:,} of OpenAI's, Anthropic's or LangChain's, or one string."),
    ]
    scope: Annotated[str | None, _as_in_record("scope")] = None
    session: Annotated[str | None, Field(description="Sent again, its history adds only new turns.")] = None
    at: Annotated[Time | None, _as_in_record("created_at")] = None
    id: Annotated[str | None, _as_in_record("id")] = None
    tags: Annotated[list[str], _as_in_record("tags")] = Field(default_factory=list)
    metadata: Annotated[Json | None, _as_in_record("metadata")] = None


class Batch(Body):
    memories: Annotated[list[NewMemory], Field(max_length=MAX_BATCH)]
    scope: str | None = None


class Outcome(BaseModel):
    """One of the two is set."""

    receipt: Receipt | None = None
    error: Problem | None = None


class Matching(Body):
    """A row must have all the `tags`, have metadata that satisfies `where`, and be from the `session`."""

    tags: list[str] | None = None
    where: Json | None = None
    session: str | None = None


class Question(Matching):
    query: str
    as_of: Annotated[Time | None, Field(description="Answer with what held at that time.")] = None
    kind: RowKind | None = None


class ContextQuery(Question):
    budget: Annotated[Count, Field(description="The most tokens that the block may take.")] = 2_000
    since: Time | None = None
    until: Time | None = None
    shown: list[str] = Field(default_factory=list, description="Texts that the prompt has already.")


class Search(Question):
    limit: Annotated[Count, Field(ge=1, le=MAX_BATCH)] = 10
    cursor: str | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    history: StrictBool = False


class Answer(Body):
    shown: Annotated[
        list[str] | None,
        Field(
            description="The `target_text` and `text` that a person saw. If they differ now, it is refused."
        ),
    ] = None


class Acceptance(Answer):
    kind: Literal["merge", "replace"] | None = None


class Pair(Body):
    row_id: str
    target_id: str


class Undoing(Body):
    """The link to undo, as it was read. If the row no longer has it, the call is refused."""

    merged_into: str | None = None
    superseded_by: str | None = None


class Switch(Body):
    enabled: StrictBool


class Counted(BaseModel):
    count: int


class Me(BaseModel):
    grant: Grant
    version: str
    flower_url: str
    timezone: str


class DeskOptions(Body):
    """A field that is left out keeps its stored value, and null clears `archive_after`."""

    budget: Count | None = None
    reserve: Count | None = None
    auto_epochs: StrictBool | None = None
    archive_after: Count | None = None


def _few_directories(big: object) -> object:
    directories = big.get("directories") if isinstance(big, dict) else None
    if isinstance(directories, list) and len(directories) > EPOCHS_SHOWN:
        raise ValueError(f"it may have one directory at most for each of its latest {EPOCHS_SHOWN} epochs")
    return big


NewBigDesk = Annotated[BigDesk, BeforeValidator(_few_directories)]


class Text(Body):
    text: str


class Once(Body):
    """With an `id`, a call that is sent again acts once."""

    id: str | None = None


class Epoch(Once):
    summary: str
    directory: str


class NewItem(Once):
    text: str
    kind: Kind = "source"
    label: str | None = None
    importance: Share = 0.5
    task: str | None = None
    agent: str | None = None
    awaited: StrictBool = False


class Focus(Body):
    """A field that is left out keeps its value, and null clears it."""

    task: str | None = None
    agent: str | None = None


class Find(Body):
    query: str
    limit: Count = 5


class Intent(Body):
    intent: str


class Messages(Body):
    messages: Annotated[list[Json], Field(max_length=100 * MAX_BATCH)]


class NewMessages(Once):
    messages: Annotated[list[Json], Field(max_length=MAX_BATCH)]
