"""What mem0's `get_all()` returns."""

from collections.abc import Iterator

from memdesk._api.importing.fields import without
from memdesk._api.importing.file import File
from memdesk._api.importing.formats.mcp import relation
from memdesk._api.importing.options import Item, Warn

EXPIRY = "expiration_date"

_PAGE = 20
_INTERNAL_FIELDS = {"hash", "text_lemmatized"}
_DISTINCTIVE_FIELDS = {"hash", "user_id", "agent_id", "run_id", EXPIRY}


def recognises(file: File) -> bool:
    return any(
        {"id", "memory"} <= each.keys() and each.keys() & _DISTINCTIVE_FIELDS for each in file.first_records
    )


def read(file: File, warn: Warn) -> Iterator[Item]:
    count = 0
    users: set[str | None] = set()
    for place, value in file.records(warn):
        if isinstance(value, dict) and {"source", "relationship"} <= value.keys():
            target = value.get("target", value.get("destination"))
            # A graph relation names no owner. get_all returns only the relations of the user that was asked
            # for, so if the memories have one user, the relation is that user's.
            owner = {"user_id": next(iter(users))} if len(users) == 1 else {}
            value = relation(value["source"], value["relationship"], target, owner)
        elif isinstance(value, dict):
            count += 1
            if len(users) < 2:
                users.add(None if value.get("user_id") is None else str(value["user_id"]))
            value = without(value, _INTERNAL_FIELDS)
            if (
                value.get("actor_id") not in (None, value.get("user_id"))
                or value.get("attributed_to") == "assistant"
            ):
                value["dedupe"] = False  # "I am vegan" from two speakers in one chat is two facts.
        yield Item(place, value)
    if count == _PAGE:
        warn(
            f"This export has exactly {_PAGE} memories, which is where mem0's get_all() stops unless "
            "asked for more. If there are more, export again with a higher top_k (limit in older versions)."
        )
