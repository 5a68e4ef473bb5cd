"""The models that memdesk's calls return. Their docstrings are part of the API reference."""

from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

Status = Literal["active", "merged", "superseded"]
Kind = Literal["fact", "message"]
Role = Literal["user", "assistant"]
Decision = Literal["create", "skip", "merge", "modify"]
# How a merged row relates to its parent. A "copy" had the same text when it arrived, and never has rows
# beneath it. An "equal" row has the same text too, but was merged later.
Link = Literal["copy", "equal", "contained", "synonym"]

Item = TypeVar("Item")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


class Model(BaseModel):
    """The base class of the results, which are immutable."""

    model_config = ConfigDict(frozen=True)


class Receipt(Model):
    """The outcome of one write, as returned by `Memory.ingest` and `Memory.ingest_many`.

    Every write is stored as a row with its own `id`, even if it is a duplicate.

    - `status` is `active` for a memory that stands on its own, and `merged` if another row already says it.
      It is `spooled` if Redis was unavailable, in which case the write is safe on the local disk and is
      stored later. A retry of a write that has since been replaced gets `superseded`.
    - `decision` is what the duplicate check decided: `create` for a new memory, `skip` for a copy of a stored
      one, `merge` if a longer memory contains it, and `modify` if it contains shorter memories, which were
      merged into it. `reason` names the rule, such as `exact` or `contained`.
    - `survivor_id` is the row that represents this write in searches. It equals `id` for an active row, and
      is None for a spooled write.
    - `queued` means that a worker will review the row, and may still merge it.
    - `degraded` means that the duplicate check could not be completed, for example because it ran out of
      time. The write is kept and is checked later.
    - `reactivated` concerns a write with `replaces`. It lists the shorter rows that had been merged into the
      replaced row, and that are now active again.
    """

    id: str
    status: Literal["active", "merged", "superseded", "spooled"]
    decision: Decision
    reason: str
    survivor_id: str | None
    queued: bool
    degraded: bool
    reactivated: list[str] = []


class Added(Model):
    """The outcome of storing a conversation, as returned by `Memory.add`.

    - `message_ids` has an id for each user and assistant message that has text, in order.
    - `new` counts the messages that the session did not have yet.
    - `spooled` means that Redis was unavailable, so the messages are safe on the local disk and are stored
      later. It is then not known which of them are new, and `new` counts them all.
    """

    message_ids: list[str]
    new: int
    spooled: bool = False


class Extracted(Model):
    """The outcome of drawing facts from stored messages, as returned by `Memory.extract`.

    - `messages` counts the messages that the extractor read, and `facts` the facts that were stored.
    - `failed` counts the calls to the extractor that failed.
    - `waiting` counts the messages that still have to be read.
    - `note` explains the last failure, or says that no extractor is set.
    """

    messages: int = 0
    facts: int = 0
    failed: int = 0
    waiting: int = 0
    note: str | None = None


class Row(Model):
    """One stored write: a fact, or a message as it was said. `Memory.get` and `Memory.rows` return rows.

    A duplicate is not deleted. It is merged beneath another row, and the row at the top of such a group, the
    survivor, represents the whole group in searches.

    - `status` is `active`, `merged` if the row is beneath another, or `superseded` if a later fact has
      replaced it. `superseded_by` is the id of that fact.
    - `merged_into` is the id of the row directly above this one, `merge_reason` says why it was merged, and
      `survivor_id` is the id of the row at the top, which may be this row.
    - `merged_from` has the ids of the rows directly beneath this one, and `merge_count` counts the rows
      beneath it at any depth.
    - `tags`, `importance` (the highest) and `sources` cover the rows beneath it too. `sources` has the ids of
      the messages that a fact was drawn from.
    - `dedupe` is False for a row that is never merged: a message, or a fact written with `dedupe=False`.
    - `created_at` is when this write was said. `last_seen_at` is the latest such time of this row and all
      beneath it. `first_seen_at` is the earliest, leaving out the shorter rows that it only contains.
    - `valid_from` is when the fact began to hold, and `valid_until` is when its replacement began to.
    - `expires_at` is when the write is erased, if it has a `ttl`.
    - `role` and `speaker` are set only for a message, and `speaker` is the role if no name was given.
      `session` names the conversation that the row comes from.
    """

    id: str
    scope: str
    text: str
    status: Status
    merged_into: str | None
    survivor_id: str
    merged_from: list[str]
    merge_count: int
    merge_reason: str | None
    superseded_by: str | None
    tags: list[str]
    importance: float
    metadata: dict[str, Any]
    dedupe: bool
    created_at: datetime
    last_seen_at: datetime
    expires_at: datetime | None
    kind: Kind = "fact"
    role: Role | None = None
    speaker: str | None = None
    session: str | None = None
    sources: list[str] = []
    first_seen_at: datetime | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None


class Hit(Row):
    """A `Row` that matches a query, as returned by `Memory.search` and in `Context.hits`.

    - `score` is higher for a better match. The scores of different searches cannot be compared.
    - `wordings` has the other texts that were merged beneath the row, with the best match for the query
      first. Equal texts are left out, and so are those that another of the texts contains word for word.
    - `matched` is the write that satisfied a filter such as `where`. It is this row or one merged beneath it,
      and is None without such a filter.
    - `outdated_by` is the id of a later row that seems to replace this one. For a message, it is the row that
      replaces a fact drawn from the message.
    """

    score: float
    wordings: list[str] = []
    matched: Row | None = None
    outdated_by: str | None = None


class Version(Row):
    """A `Row` that is one version of a fact that has changed, as returned by `Memory.versions`.

    - `wordings` has the other texts that were merged beneath the row, as in a `Hit`.
    - `outdated_by` is the id of a later row that seems to replace this one, though nobody has confirmed that
      yet.
    """

    wordings: list[str] = []
    outdated_by: str | None = None


class TranscriptMessage(Row):
    """A `Row` that is one message of a conversation, as returned by `Memory.transcript`.

    `facts` has the facts that were drawn from the message, including any that have since been merged or
    replaced.
    """

    facts: list[Row] = []


class SessionSummary(Model):
    """An outline of one stored conversation, as returned by `Memory.sessions`.

    It describes only the messages that have not been erased. The summary whose `session` is None covers all
    the messages that were added without a session.
    """

    session: str | None
    message_count: int
    first_message: Row
    last_message_at: datetime


class Context(Model):
    """The memories that bear on a query, as a block of text for a prompt. `Memory.context` returns it.

    - `text` is the block, and is empty if nothing is relevant. `str(context)` gives the same text, and an
      empty context is false.
    - `tokens` is the size of the text, which is never more than the budget.
    - `hits` has the rows that the text shows, best match first.
    """

    text: str
    tokens: int
    hits: list[Hit]

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


class Forgotten(Model):
    """The outcome of erasing memories, as returned by `Memory.forget` and `Memory.forget_where`.

    - `erased` has the ids of the rows that were erased.
    - `kept` has the ids of the rows that still state the fact: longer rows that contain it, equal rows that
      were not merged with it, its earlier versions, and the messages that it was drawn from.
    - `deferred` means that Redis was unavailable and the write was still waiting on the local disk. It has
      been erased there, and Redis is told when it is back. `kept` is then empty, as it is not known.
    - `dry_run` means that nothing was erased, and that the lists say what would happen.
    """

    erased: list[str]
    kept: list[str]
    deferred: bool = False
    dry_run: bool = False


class AuditEntry(Model):
    """One event in a scope's audit log, as returned by `Memory.audit` and `Memory.history`.

    An entry names rows by their ids, and never holds their text.

    - `action` is the operation, such as `memory.ingest.gate`, `memory.tidy` or `memory.forget`. `decision` is
      what it did, such as `merge` or `erase`, and `reason` says why.
    - `row_id` is the row concerned. `target_id` is the other row, if there was one, such as the row that it
      was merged into. `score` says how alike the two are, from 0 to 1.
    - `degraded` means that the operation could not be done in full, as when the duplicate check ran out of
      time or a worker gave up on the row.
    - `run_id` names the tidy that did it, if one did.
    """

    id: str
    at: datetime
    action: str
    decision: str
    reason: str
    row_id: str
    target_id: str | None
    degraded: bool
    score: float | None
    run_id: str | None


class Proposal(Model):
    """A suggested merge or replacement that a person has to decide, as returned by `Memory.proposals`.

    Answer it with `Memory.accept` or `Memory.reject`.

    - `row_id` and `text` belong to the memory that was said last, and `target_id` and `target_text` to the
      other one. If the older text is said again, the two change places and the proposal gets a new `id`.
    - `kind` is what accepting does. With `merge`, the row is merged into the target. With `replace`, the row
      supersedes the target.
    - `reason` says why the pair was proposed, and a higher `score` means that it is likelier to be right.
    - `created_at` is when the pair was proposed. `last_seen_at` and `target_last_seen_at` are when each of
      the two was last said.
    """

    id: str
    kind: Literal["merge", "replace"]
    row_id: str
    text: str
    target_id: str
    target_text: str
    reason: str
    score: float
    created_at: datetime
    last_seen_at: datetime | None = None
    target_last_seen_at: datetime | None = None


class Merge(Model):
    """One merge in a `TidyReport`: the row `row_id` was merged into the row `survivor_id`.

    `reason` names the rule, such as `contained` or `synonym`, and `score` is the confidence, from 0 to 1.
    """

    row_id: str
    text: str
    survivor_id: str
    survivor_text: str
    reason: str
    score: float


class TidyReport(Model):
    """What one search for duplicates and changed facts did, as returned by `Memory.tidy`.

    - `run_id` names the run. Give it to `Memory.revert_tidy` to undo the merges.
    - `dry_run` means that nothing was changed, and that `merges` and `proposals` say what would happen.
    - `model` is the name of the judge, the model that compares texts. It is None if there is no judge or if
      it failed. `note` says so when the judge is missing, or when it or the embedder failed.
    - `checked` counts the rows that were compared with others.
    """

    run_id: str
    scope: str
    dry_run: bool
    model: str | None
    note: str | None
    checked: int
    merges: list[Merge]
    proposals: list[Proposal]


class RowCounts(Model):
    """How many rows a scope has with each status. It is the value of `Stats.rows`."""

    active: int
    merged: int
    superseded: int
    total: int


class Stats(Model):
    """The counters and queue lengths of one scope, as returned by `Memory.stats`.

    A write is checked for duplicates by the gate as it arrives, by a review worker moments later if the gate
    was unsure, and by the nightly tidy. These counters are running totals:

    - `writes` counts all stored writes. Of those, `writes_absorbed` were merged as they arrived, and
      `replayed` were stored after waiting on a local disk during an outage.
    - `gate_checked` counts the writes that went through the gate, and `writes_unchecked` the others, such as
      messages. `gate_absorbed` counts the rows that the gate merged, and `gate_failed` the writes that it
      could not check in full.
    - `reviewed` counts the rows that review has settled. Of those, `skipped` were equal to another row,
      `merged` were merged into another, `modified` had others merged into them, and `created` stayed as they
      were. `failed` counts the reviews that were begun and not finished, and `dropped` the rows that review
      or the tidy gave up on.
    - `review_absorbed` and `tidy_merged` count the rows that review and the tidy merged.
    - `messages_added`, `messages_extracted` and `messages_dropped` count the messages that were stored, that
      the extractor read, and that it gave up on. `facts_extracted` counts the facts that it found.
    - `extractor_calls` counts the calls to the extractor, of which `extractor_failed` failed. The two counts
      of tokens are those that its endpoint reported.

    These describe the present:

    - `pending` counts the rows that wait for review, and `oldest_pending_age` is the longest wait in seconds.
      `unextracted` counts the messages that wait for the extractor.
    - `dead_letters` counts the rows that workers have given up on. They are still stored and active.
    - `proposals` counts the open proposals, and `spooled` the writes that wait on this machine's disk.
    """

    scope: str
    rows: RowCounts
    writes: int = 0
    writes_absorbed: int = 0
    writes_unchecked: int = 0
    gate_checked: int = 0
    gate_absorbed: int = 0
    gate_failed: int = 0
    replayed: int = 0
    reviewed: int = 0
    skipped: int = 0
    merged: int = 0
    modified: int = 0
    created: int = 0
    dropped: int = 0
    failed: int = 0
    review_absorbed: int = 0
    tidy_merged: int = 0
    messages_added: int = 0
    messages_extracted: int = 0
    messages_dropped: int = 0
    facts_extracted: int = 0
    extractor_calls: int = 0
    extractor_failed: int = 0
    extractor_input_tokens: int = 0
    extractor_output_tokens: int = 0
    unextracted: int = 0
    pending: int
    oldest_pending_age: float | None
    dead_letters: int
    proposals: int
    spooled: int = 0


class Restored(Model):
    """The outcome of loading an export, as returned by `Memory.restore`.

    - `rows` and `desks` count what was restored.
    - `already_present` counts the rows and desks that the store already had, and `skipped_forgotten` those
      that were left out because they have been erased.
    - `failed` counts the records of any type that could not be restored.
    - `complete` is False if the export was cut short.
    """

    rows: int = 0
    desks: int = 0
    already_present: int = 0
    skipped_forgotten: int = 0
    failed: int = 0
    complete: bool


class Page(Model, Generic[Item]):
    """One page of a long listing, as returned by `Memory.page`, `Memory.sessions` and `Memory.transcript`.

    To get the next page, repeat the call with `next_cursor` as its `cursor`. On the last page `next_cursor`
    is None.
    """

    items: list[Item]
    next_cursor: str | None


class Interval(Model):
    """A scope's activity in one period of time, as returned by `Memory.timeline` and in `Activity`.

    `counters` maps the name of each running total in `Stats` to how much it rose in the period that begins at
    `start`.
    """

    start: datetime
    counters: dict[str, int]


class Activity(Model):
    """A scope's recent activity in periods of your choice, as returned by `Memory.activity`.

    - `intervals` has one `Interval` for each start that you gave.
    - `counted_from` is set for a scope that was restored, or written by an earlier release. The intervals
      leave out all that happened before that time.
    - `tidied_at` is when a nightly tidy last finished the scope.
    """

    intervals: list[Interval]
    counted_from: datetime | None
    tidied_at: datetime | None


class Metrics(Model):
    """Figures for monitoring the whole store, as returned by `Memory.metrics`.

    - `counters` has the running totals of `Stats`, summed over all scopes. `pending`, `oldest_pending_age`,
      `dead_letters` and `unextracted` are also as in `Stats`, but cover all scopes.
    - `evictions` counts the items that desks have moved out of their context windows.
    - `gate_latency_buckets` is a cumulative histogram of how long the duplicate check took. It maps an upper
      bound in seconds to the number of writes within it. `gate_latency_sum` is their total in seconds.
    - `spooled` counts the writes that wait on this machine's disk for Redis.
    - `worker_running` is whether any worker has been seen lately.
    - `last_tidy_at` is the scheduled time of the latest nightly tidy, and `untidy_scopes` counts the scopes
      that it has yet to finish.
    """

    counters: dict[str, int]
    evictions: int
    gate_latency_buckets: dict[str, int]
    gate_latency_sum: float
    pending: int
    oldest_pending_age: float | None
    dead_letters: int
    spooled: int
    worker_running: bool
    last_tidy_at: datetime | None
    untidy_scopes: int
    unextracted: int = 0
