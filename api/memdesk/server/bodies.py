"""The JSON that routes take and give, where the library has no model for it. It checks the values."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool

from memdesk import BigDesk, Receipt
from memdesk.server.access import MAX_BATCH
from memdesk.server.errors import Problem
from memdesk.tokens import Grant
from memdesk_desk.notes import EPOCHS_SHOWN
from memdesk_desk.state import Kind
from memdesk_store.validation import FailFastModel

Json = dict[str, Any]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Count = Annotated[int, Field(strict=True)]


class Body(FailFastModel):
    model_config = ConfigDict(extra="forbid")


class NewMemory(Body):
    """The arguments of `ingest`."""

    text: str
    scope: str | None = None
    tags: list[str] = Field(default_factory=list)
    importance: Share = 0.5
    metadata: Json | None = None
    id: str | None = None
    dedupe: StrictBool = True
    replaces: str | None = None
    ttl: Annotated[float, Field(strict=True, gt=0)] | None = None


class Batch(Body):
    memories: Annotated[list[NewMemory], Field(max_length=MAX_BATCH)]
    scope: str | None = None


class Outcome(BaseModel):
    """One of the two is set."""

    receipt: Receipt | None = None
    error: Problem | None = None


class Search(Body):
    query: str
    limit: Annotated[Count, Field(ge=1, le=MAX_BATCH)] = 10
    cursor: str | None = None
    tags: list[str] | None = None
    where: Json | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    history: StrictBool = False


class Acceptance(Body):
    kind: Literal["merge", "replace"] | None = None


class Switch(Body):
    enabled: StrictBool


class Counted(BaseModel):
    count: int


class Me(BaseModel):
    grant: Grant
    version: str
    flower_url: str


class DeskOptions(Body):
    budget: Count | None = None
    reserve: Count | None = None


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
