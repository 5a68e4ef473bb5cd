"""What review and tidy conclude about a row, and the one step that applies it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple

from pydantic_core import to_json

from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Link
from memdesk_store.store import Store


@dataclass(frozen=True, slots=True)
class PlannedMerge:
    """A merge of `row` into `survivor` that a worker has decided on.

    `fp` is the survivor's fingerprint, and `matched` has those of the texts in the row's group that were
    compared with it, joined by spaces. With them the script checks that the decision still applies.
    """

    row: str
    survivor: str
    fp: str
    matched: str
    link: Link
    reason: str
    score: float


@dataclass(frozen=True, slots=True)
class PlannedProposal:
    """A proposal that a worker has decided to put to a person."""

    row: str
    target: str
    kind: Literal["merge", "replace"]
    reason: str
    score: float


@dataclass(slots=True)
class Verdict:
    """All that a worker has decided about one row.

    The merges are tried in order. One that no longer fits the store is skipped, as keeping both rows is safe.
    """

    row: str
    merges: list[PlannedMerge] = field(default_factory=list)
    proposals: list[PlannedProposal] = field(default_factory=list)


class MadeMerge(NamedTuple):
    """A merge that the store has made or, in a dry run, would make."""

    row: str
    survivor: str
    reason: str
    score: float


class Settled(NamedTuple):
    """The planned merges and proposals that the store accepted."""

    merges: list[MadeMerge]
    proposals: list[PlannedProposal]


def settle(
    store: Store, scope: ScopeKeys, verdicts: Sequence[Verdict], run_id: str = "", dry_run: bool = False
) -> Settled:
    """Apply verdicts.

    They are a tidy's if there is a `run_id`, and else review's, whose rows are dequeued.
    """
    settled = Settled([], [])
    if not verdicts:
        return settled
    encoded = [asdict(verdict) for verdict in verdicts]
    for verdict in encoded:
        for planned in verdict["merges"] + verdict["proposals"]:
            planned["score"] = f"{planned['score']:.3f}"
    results = store.run("settle", scope, to_json(encoded), run_id, int(dry_run))
    for given, (made, raised) in zip(verdicts, results, strict=True):
        settled.merges.extend(MadeMerge(row, into, reason, float(score)) for row, into, reason, score in made)
        settled.proposals.extend(given.proposals[position] for position in raised)
    return settled
