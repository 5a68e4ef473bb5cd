"""What the gate needs from the store: reading its cache of recent rows, and committing writes."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic_core import to_json

from memdesk_store.connection import Argument
from memdesk_store.errors import ConflictError, ErasedError, MemdeskError, NotFoundError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.limits import LATENCY_BOUNDS_MS
from memdesk_store.models import Receipt
from memdesk_store.store import Store


class IdTakenError(ConflictError):
    """The id belongs to a memory with other content."""


class StaleError(ConflictError):
    """The row to be replaced has been updated since its attributes were read."""


class DroppedError(ErasedError):
    """A spooled write was not stored, because it was forgotten or has expired.

    If `forgotten_at` is set, the caller must still apply the forget of that time to the write's row and its
    equals. It is in milliseconds on the server's clock.
    """

    def __init__(self, message: str, forgotten_at: str | None = None) -> None:
        super().__init__(message)
        self.forgotten_at = forgotten_at


_BUCKETS = [f"latency:{bound}" for bound in (*LATENCY_BOUNDS_MS, "inf")]
_REFUSALS: dict[str, type[MemdeskError]] = {
    "DROPPED": DroppedError,
    "TAKEN": IdTakenError,
    "STALE": StaleError,
    "ERASED": ErasedError,
    "NOTFOUND": NotFoundError,
    "CONFLICT": ConflictError,
}


History = Literal["never", "longer", "any"]


class Said(NamedTuple):
    """The extra fields of a write that is a message. The messages of one `call` are stored together.

    `thread` is the digest of its session, or empty. `mark` is a hash of its session, role, speaker and text.
    `cues` has flags for whether it asks or corrects something. `history` says when the call may be the
    session's history sent again: "never", if it is "longer" than one exchange or than the session, or at
    "any" length.
    """

    call: str
    thread: str
    mark: str
    cues: int
    history: History


@dataclass(slots=True)
class Write:
    """A validated record on its way to the store. The spool holds these fields.

    Its id and time are fixed before the first attempt, so that every retry is recognised as the same write.
    """

    scope: str
    id: str
    text: str
    attributes: str
    created: int  # microseconds
    dedupe: bool
    replaces: str | None
    ttl: float | None
    dated: bool = False  # the caller gave `created`
    lapsed: bool = False  # the spool erased its content, as its TTL ended or it is a forgotten message
    ticks: int = 0  # when it was made; see clock.py
    said: float | None = None  # for a replay, when it was made, in milliseconds on the server's clock
    unmerged_fp: str | None = None  # for a replay without dedupe, the fingerprint that it would have
    valid_from: int | None = None  # microseconds
    message: Said | None = None
    sources: Sequence[str] = ()  # the messages that an extracted fact rests on
    revision: int | None = None  # for an update, the replaced row's revision plus its survivor's


class Target(NamedTuple):
    """A row to merge with. `matched` holds the fingerprints in its group that the gate has checked."""

    id: str
    fp: str
    matched: str = ""


@dataclass(slots=True)
class Judged:
    """A write with the gate's verdict on it. `adds` is whether the gate expects a new active row.

    `fp` and `norm` are the text's fingerprint and normalised form.
    """

    write: Write
    fp: str | None
    norm: str | None
    reason: str = "new"
    targets: Sequence[Target] = ()
    nearest: str | None = None
    score: float | None = None
    degraded: bool = False
    adds: bool = True
    seconds: float | None = None  # how long a waiting caller's decision took
    # A message's expected place in its session. An equal message found there is this one, already stored.
    place: int | None = None


class Recent(NamedTuple):
    """A read of the gate's cache. `entries` is all of it if `whole`, and otherwise only what is new."""

    version: str
    seq: int
    expiry_due: bool
    whole: bool
    entries: list[str]


def read_recent(store: Store, scope: ScopeKeys, version: str, seq: int, deadline: float | None) -> Recent:
    version, latest, due, whole, entries = store.run("recent", scope, version, seq, deadline=deadline)
    return Recent(version, int(latest), bool(due), bool(whole), entries)


def already_known(store: Store, scope: ScopeKeys, batch: Sequence[Judged], deadline: float) -> list[int]:
    args = [part for judged in batch for part in (judged.write.id, judged.fp or "")]
    return store.run("known", scope, *args, deadline=deadline)  # type: ignore[no-any-return]


def commit(
    store: Store, batch: Sequence[Judged], seen_seq: int | None, deadline: float, assumed_version: str = ""
) -> tuple[int, list[Receipt | MemdeskError]]:
    """Store writes to one scope in order, stopping after any that does not turn out as the gate expected.

    The first write is always tried, and a long batch may also stop early. Returns the scope's sequence number
    (0 if another producer moved it too) and the outcomes. With `assumed_version`, nothing is stored unless
    the cache is still at that version and at `seen_seq`.
    """
    scope = batch[0].write.scope
    args: list[Argument] = [scope, "" if seen_seq is None else seen_seq, assumed_version]
    args += arguments(batch)
    seq, outcomes = store.run("commit", scope_keys(scope), *args, deadline=deadline)
    return seq, [_decode(outcome) for outcome in outcomes]


def arguments(batch: Sequence[Judged]) -> list[Argument]:
    """Encode writes as the arguments that `commit` in lua/lib/commit.lua takes."""
    return [part for each in batch for part in (_encode(each), each.write.text, each.write.attributes)]


def _encode(judged: Judged) -> bytes:
    write = judged.write
    # Long numbers and fractions travel as text, since cjson would round them.
    fields: dict[str, object] = {"id": write.id, "created": str(write.created), "reason": judged.reason}
    if judged.fp:
        fields["fp"] = judged.fp
    if judged.norm:
        fields["norm"] = judged.norm
    if judged.adds:
        fields["adds"] = True
    if judged.degraded:
        fields["degraded"] = True
    if judged.targets:
        fields["targets"] = [target._asdict() for target in judged.targets]
    if judged.nearest:
        fields["nearest"] = judged.nearest
        fields["score"] = f"{judged.score:.3f}"
    if judged.seconds is not None:
        fields["bucket"] = _BUCKETS[bisect_left(LATENCY_BOUNDS_MS, judged.seconds * 1000)]
        fields["micros"] = str(int(judged.seconds * 1e6))
    if write.replaces:
        fields["replaces"] = write.replaces
        fields["from"] = str(write.created if write.valid_from is None else write.valid_from)
    if write.revision is not None:
        fields["revision"] = write.revision
    if write.sources:
        fields["sources"] = write.sources
    if write.message:
        fields["message"] = write.message._asdict()
        if judged.place is not None:
            fields["place"] = judged.place
    if write.ttl:
        fields["ttl"] = round(write.ttl * 1000)
    if write.said is not None:
        fields |= {"said": f"{write.said:.3f}", "dated": write.dated, "lapsed": write.lapsed}
        if write.unmerged_fp:
            fields["unmerged_fp"] = write.unmerged_fp
    return to_json(fields)


def _decode(outcome: list[Any]) -> Receipt | MemdeskError:
    if outcome[0] in _REFUSALS:
        return _REFUSALS[outcome[0]](*outcome[1:])
    status, id, decision, reason, survivor_id, queued, degraded, *reactivated = outcome
    return Receipt(
        id=id,
        status=status,
        decision=decision,
        reason=reason,
        survivor_id=survivor_id,
        queued=bool(queued),
        degraded=bool(degraded),
        reactivated=reactivated,
    )
