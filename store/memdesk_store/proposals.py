"""Proposals: the pairs of rows whose merge or replacement a person has to decide."""

import json
from collections.abc import Mapping, Sequence
from hashlib import blake2b

from memdesk_store import rows
from memdesk_store.audit import pairs
from memdesk_store.errors import ConflictError, NotFoundError
from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Proposal, from_micros
from memdesk_store.store import Store

# An answer is tried again only if another write has changed one of the two rows meanwhile.
_TRIES = 50


def proposal_id(row_id: str, target_id: str) -> str:
    return "p" + blake2b(f"{row_id}\n{target_id}".encode(), digest_size=5).hexdigest()


def open_proposals(store: Store, scope: ScopeKeys) -> list[Proposal]:
    """The open proposals as callers see them, with the highest score first."""
    return in_time_order(store, scope, as_stored(store, scope))


def in_time_order(store: Store, scope: ScopeKeys, found: Sequence[Proposal]) -> list[Proposal]:
    """Order each pair so that its row is the one that was said last, and its target is the other.

    This is worked out on every read, as either text may be said again while the proposal is open. Swapping a
    pair changes its id, so a replacement is never made in the opposite direction from how it was shown.
    """
    latest = _latest_writes(store, scope, found)
    return [_in_order(each, latest) for each in found]


def _latest_writes(store: Store, scope: ScopeKeys, found: Sequence[Proposal]) -> dict[str, rows.Stored]:
    """Map each row of these proposals that is still stored to the write in its group that was said last."""
    ids = list({id for each in found for id in (each.row_id, each.target_id)})
    return {
        row.id: max(row.group(), key=lambda each: (each.created, each.seq))
        for row in rows.read_groups(store, scope, ids)
    }


def _in_order(proposal: Proposal, latest: Mapping[str, rows.Stored]) -> Proposal:
    row, target = latest.get(proposal.row_id), latest.get(proposal.target_id)
    if not (row and target):
        return proposal
    if (row.created, row.seq) < (target.created, target.seq):
        proposal, row, target = _turned(proposal), target, row
    return proposal.model_copy(
        update={"last_seen_at": from_micros(row.created), "target_last_seen_at": from_micros(target.created)}
    )


def _turned(proposal: Proposal) -> Proposal:
    return proposal.model_copy(
        update={
            "id": proposal_id(proposal.target_id, proposal.row_id),
            "row_id": proposal.target_id,
            "text": proposal.target_text,
            "target_id": proposal.row_id,
            "target_text": proposal.text,
        }
    )


def as_stored(store: Store, scope: ScopeKeys) -> list[Proposal]:
    """The open proposals, with the highest score first. In each, the row arrived later than the target."""
    ranking, details = map(
        pairs,
        store.pipeline(
            [("ZREVRANGE", scope["ranking"], 0, -1, "WITHSCORES"), ("HGETALL", scope["proposals"])]
        ),
    )
    ids = list({id for pair in ranking for id in pair.split("\n")})
    texts = {row.id: row.text for row in rows.read(store, scope, ids)}
    found = []
    for pair, score in ranking.items():
        row_id, target_id = pair.split("\n")
        if pair in details and row_id in texts and target_id in texts:
            detail = json.loads(details[pair])
            found.append(
                Proposal(
                    id=proposal_id(row_id, target_id),
                    kind=detail["kind"],
                    row_id=row_id,
                    text=texts[row_id],
                    target_id=target_id,
                    target_text=texts[target_id],
                    reason=detail["reason"],
                    score=score,
                    created_at=from_micros(detail["at"] * 1000),
                )
            )
    return found


def resolve(
    store: Store, scope: ScopeKeys, id: str, answer: str | None, shown: Sequence[str] | None = None
) -> str:
    """Apply a person's answer to a proposal, and return the id of the row that stays active.

    `answer` is "merge", "replace", "reject", or None to do what was proposed. `shown` has the earlier and the
    later text as the person saw them.
    """
    for _ in range(_TRIES):
        # The counters are read first, so that the script notices any change made during the reads below.
        born, seq, change = store.call("HMGET", scope["meta"], "born", "seq", "changes")
        named = [each for each in as_stored(store, scope) if id in (each.id, _turned(each).id)]
        if not named:
            raise NotFoundError(f"There is no open proposal with id {id} in this scope.")
        latest = _latest_writes(store, scope, named)
        proposal = _in_order(named[0], latest)
        action = answer or proposal.kind
        if proposal.id != id and action == "replace":
            raise ConflictError(
                f"Memory {proposal.row_id} was said later, so it would now replace {proposal.target_id}. "
                f"If that is right, accept the proposal under its new id, {proposal.id}."
            )
        if shown is not None and (proposal.id, proposal.target_text, proposal.text) != (id, *shown):
            raise ConflictError(f"The proposal is not as it was shown. Read it again, as {proposal.id}.")
        if proposal.row_id not in latest:
            continue
        read = {
            "born": born or "",
            "seq": int(seq or 0),
            "change": int(change or 0),
            "latest": latest[proposal.row_id].id,
        }
        time = _change_time(store, scope, proposal) if action == "replace" else ""
        checked = [json.dumps(read)] if shown is not None or action == "replace" else []
        if store.run("resolve", scope, proposal.row_id, proposal.target_id, action, time, *checked):
            return proposal.target_id if action == "merge" else proposal.row_id
    raise ConflictError("These memories keep being written by others. Nothing was changed by this call.")


def reopen(store: Store, scope: ScopeKeys, row_id: str, target_id: str) -> None:
    store.run("reopen", scope, row_id, target_id)


def _change_time(store: Store, scope: ScopeKeys, proposal: Proposal) -> str:
    """When the row began to hold in place of the target, in microseconds, or "" if either is gone.

    Only writes after the target's last count, as the row may also have held at an earlier time. In a chain of
    changes the target ended sooner, when the first of the rows between the two began.
    """
    found = rows.read_groups(store, scope, [proposal.row_id, proposal.target_id])
    if len(found) < 2:
        return ""
    row, target = found
    between = [each for top in _between(store, scope, row.id, target.id) for each in top.equivalents()]
    later = (each for each in row.group() + between if (each.created, each.seq) > target.last_said)
    return str(min((each.begins for each in later), default=row.last_said[0]))


def _between(store: Store, scope: ScopeKeys, row_id: str, target_id: str) -> list[rows.Stored]:
    """The rows that may lie between the target and the row in a chain of changes.

    They have an open replacement proposal with each of the two, or are earlier versions of the row that had
    one with the target.
    """
    odds = [{each.row_id, each.target_id} for each in as_stored(store, scope) if each.kind == "replace"]
    both = {id for pair in odds for id in pair if {id, row_id} in odds and {id, target_id} in odds}
    earlier = rows.read_groups(store, scope, rows.earlier_versions(store, scope, [row_id]))
    had_one = [
        each
        for each in earlier
        if any((was["kind"], was["other"]) == ("replace", target_id) for was in each.state.get("closed", ()))
    ]
    return had_one + rows.read_groups(store, scope, sorted(both))
