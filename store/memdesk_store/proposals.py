"""Pairs left to a person."""

import json
from hashlib import blake2b

from memdesk_store import rows
from memdesk_store.audit import pairs
from memdesk_store.errors import NotFoundError
from memdesk_store.keys import ScopeKeys
from memdesk_store.models import Proposal, from_micros
from memdesk_store.store import Store


def proposal_id(row_id: str, target_id: str) -> str:
    return "p" + blake2b(f"{row_id}\n{target_id}".encode(), digest_size=5).hexdigest()


def open_proposals(store: Store, scope: ScopeKeys) -> list[Proposal]:
    """The likeliest first."""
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


def resolve(store: Store, scope: ScopeKeys, id: str, answer: str | None) -> str:
    """`answer` is "merge", "replace", "reject" or, for what was proposed, None.

    Returns the id of the row that stays active.
    """
    for pair, detail in pairs(store.call("HGETALL", scope["proposals"])).items():
        row_id, target_id = pair.split("\n")
        if proposal_id(row_id, target_id) == id:
            answer = answer or str(json.loads(detail)["kind"])
            store.run("resolve", scope, row_id, target_id, answer)
            return str(target_id if answer == "merge" else row_id)
    raise NotFoundError(f"There is no open proposal with id {id} in this scope.")
