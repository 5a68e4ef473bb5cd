"""The queue of messages that await the extractor."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from memdesk_store import writes
from memdesk_store.keys import ScopeKeys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_store.writes import Judged

BATCH_MESSAGES, BATCH_BYTES = 20, 16 * 1024
_EARLIER_MESSAGES = 4


class Claim(NamedTuple):
    """A leased batch of consecutive messages of one conversation, with the few `earlier` ones before it.

    `born` is when the scope was created, which shows later whether it has been erased and begun again.
    """

    born: str
    ids: list[str]
    earlier: list[str]


class TriedMessages(NamedTuple):
    """The messages that one extraction run must not claim again, because it has tried them and failed.

    They are all those up to the sequence number `through`, and the ids in `later`, each with its number. One
    number is not enough: conversations are interleaved, so untried messages may lie between those of a batch.
    """

    through: int
    later: Mapping[str, int]

    def plus(self, batch: Mapping[str, int]) -> "TriedMessages":
        through = min(batch.values(), default=self.through)
        return TriedMessages(
            through, {id: seq for id, seq in {**self.later, **batch}.items() if seq > through}
        )


class Usage(NamedTuple):
    """The tokens that a call to the extractor used, as its endpoint reported them."""

    input_tokens: int = 0
    output_tokens: int = 0


def claim(store: Store, scope: ScopeKeys, settings: Settings, passed: TriedMessages | None) -> Claim | None:
    """Lease the next batch of messages.

    After a failure, a scope gives out no batch for a while. With `passed` that pause is ignored, and the
    messages that it names are skipped.
    """
    limits = (BATCH_MESSAGES, BATCH_BYTES, _EARLIER_MESSAGES, settings.max_attempts)
    lease_ms = round(settings.lease_seconds * 1000)
    skipped = ("",) if passed is None else (str(passed.through), *passed.later)
    found = store.run("claim_messages", scope, *limits, lease_ms, *skipped)
    return Claim(*found) if found else None


def finish(
    store: Store, scope: ScopeKeys, done: Claim, usage: Usage, facts: Sequence[Judged], seen_seq: int | None
) -> int | None:
    """Store a batch's facts and take its messages off the queue, in one step.

    Returns how many facts were stored, or None if the batch was already done or one of its messages has been
    erased.
    """
    seen = "" if seen_seq is None else seen_seq
    stored: int | None = store.run("extracted", scope, _encode(done, usage), seen, *writes.arguments(facts))
    return stored


def fail(
    store: Store, scope: ScopeKeys, settings: Settings, tried: Claim, usage: Usage, *, blameless: bool
) -> None:
    """Note a failed attempt. A `blameless` one is not counted, so that an outage makes no dead letters."""
    rest_ms = round(min(settings.lease_seconds, settings.sweep_seconds) * 1000)
    store.run("extraction_failed", scope, _encode(tried, usage), rest_ms, int(blameless))


def begin_task(store: Store, scope: ScopeKeys, lease_seconds: float) -> bool:
    """Whether the caller must send an extraction task: messages are due, and none has been sent for them."""
    return bool(store.run("extraction_wake", scope, round(lease_seconds * 1000)))


def waiting(store: Store, scope: ScopeKeys) -> int:
    return int(store.call("ZCARD", scope["unextracted"]))


def _encode(batch: Claim, usage: Usage) -> bytes:
    counts = {name: str(count) for name, count in usage._asdict().items()}
    return to_json({"born": batch.born, "ids": batch.ids} | counts)
