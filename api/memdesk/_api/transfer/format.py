"""The records of an export. Their fields are a stored format: add to them, and never change one."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, TypeAdapter

from memdesk_desk.transfer import DeskCopy
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import (
    MAX_PROPOSALS,
    MAX_SPEAKER_CHARS,
    check_id,
    check_scope,
    check_session,
    check_string,
)
from memdesk_store.models import Link, Model, Role, Status
from memdesk_store.records import ATTRIBUTES, Origin, Record, Tag
from memdesk_store.validation import FailFastModel

VERSION = 1
HEADER = "memdesk_export"
# The fields of a row's state that a record carries as they are.
STATE_FIELDS = {"sources", "closed", "rejected", "revision", "mark", "overrules", "tag_overrules", "joined"}

Id = Annotated[str, AfterValidator(check_id)]
Word = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]{1,200}$")]
Fingerprint = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{22}$")]
EntryId = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,15}-[0-9]{1,15}$")]
Session = Annotated[str, AfterValidator(check_session)]
Speaker = Annotated[str, AfterValidator(lambda name: check_string("speaker", name, MAX_SPEAKER_CHARS))]
Count = Annotated[int, Field(ge=0, lt=10**9)]
Score = Annotated[float, Field(allow_inf_nan=False)]


class InScope(FailFastModel, Model):
    scope: Annotated[str, AfterValidator(check_scope)]


class ScopeLine(InScope):
    type: Literal["scope"] = "scope"
    counters: dict[str, Annotated[int, Field(ge=0, lt=2**62)]]


class AuditLine(InScope):
    type: Literal["audit"] = "audit"
    id: EntryId
    action: Word
    decision: Word
    reason: Word
    row_id: Id
    target_id: Id | None = None
    degraded: bool = False
    score: Score | None = None
    run_id: Id | None = None


class Place(Model):
    """The row that a row was merged into. The fingerprint tells it from a different row with the same id."""

    id: Id
    fingerprint: Fingerprint
    link: Link
    reason: Word
    run_id: Id | None = None


class Closed(FailFastModel, Model):
    """A proposal that a merge, a replacement or a rejection closed, and that undoing it opens again."""

    kind: Literal["merge", "replace"]
    other: Id
    reason: Word
    score: Score
    at: Annotated[int, Field(ge=0, lt=10**14)]
    via: Id | None = None


class RowLine(InScope):
    """One row. `tags` and `importance` are the row's own, as given, and not its group's.

    Only a message has a `role`. `revision`, `mark`, `overrules`, `tag_overrules` and `joined` are copied from
    the row's state, and occur only in a scope that has had updates.
    """

    type: Literal["row"] = "row"
    id: Id
    text: str
    status: Status
    created_at: AwareDatetime
    tags: list[str] = Field(default_factory=list)
    importance: float = 0.5
    metadata: dict[str, Any] | None = None
    dedupe: bool = True
    replaces: Id | None = None
    ttl: float | None = None
    expires_at: AwareDatetime | None = None
    merged_into: Place | None = None
    superseded_by: Id | None = None
    superseded: Id | None = None
    pending: bool = False
    audit_id: EntryId | None = None
    valid_from: AwareDatetime | None = None
    valid_until: AwareDatetime | None = None
    session: Session | None = None
    role: Role | None = None
    speaker: Speaker | None = None
    sources: Annotated[list[Id], Field(max_length=100)] | None = None
    closed: Annotated[list[Closed], Field(max_length=MAX_PROPOSALS)] | None = None
    rejected: Annotated[list[Closed], Field(max_length=MAX_PROPOSALS)] | None = None
    revision: Count | None = None
    mark: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")] | None = None
    overrules: dict[Literal["tags", "importance"], Count] | None = None
    tag_overrules: dict[Tag, Count] | None = None
    joined: Count | None = None

    def record(self) -> Record:
        """The row as it was given. Raises InvalidInputError for what `ingest` or `add` would refuse."""
        if self.role and (self.dedupe or self.status != "active"):
            raise InvalidInputError("role: only a message has one, which is always active and never merged")
        return Record(text=self.text, **{name: getattr(self, name) for name in ATTRIBUTES})

    def attributes(self) -> str:
        return self.record().attributes(Origin(self.session, self.role, self.speaker))


class TurnLine(InScope):
    """A message's place in its session, by which a history that is sent again is recognised."""

    type: Literal["turn"] = "turn"
    thread: Fingerprint
    place: Count
    mark: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{12}$")]
    id: Id


class BanLine(InScope):
    type: Literal["ban"] = "ban"
    fingerprints: tuple[Fingerprint, Fingerprint]


class ForgottenLine(InScope):
    type: Literal["forgotten"] = "forgotten"
    id: Id
    audit_id: EntryId | None = None


class VersionLine(InScope):
    """An erased row that `row_id` replaced or took over from. It links `row_id` to its earlier versions."""

    type: Literal["version"] = "version"
    row_id: Id
    earlier_id: Id


class ProposalLine(InScope):
    """An open proposal. `via` is the row that it was inherited from, and reverting that row closes it."""

    type: Literal["proposal"] = "proposal"
    kind: Literal["merge", "replace"]
    row_id: Id
    target_id: Id
    reason: Word
    score: Score
    created_at: AwareDatetime
    via: Id | None = None


class DeskLine(InScope):
    type: Literal["desk"] = "desk"
    session: Session
    desk: DeskCopy


class DeletedDeskLine(InScope):
    """A desk earlier in the export was deleted before the export ended."""

    type: Literal["deleted_desk"] = "deleted_desk"
    session: Session


class EndLine(Model):
    """The last line of an export. If it is missing, the file was cut short."""

    type: Literal["end"] = "end"
    records: int


ScopedLine = (
    ScopeLine
    | AuditLine
    | RowLine
    | TurnLine
    | BanLine
    | ForgottenLine
    | VersionLine
    | ProposalLine
    | DeskLine
    | DeletedDeskLine
)
Line = ScopedLine | EndLine
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])
