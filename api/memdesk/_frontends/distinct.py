"""Reduces a list of ids to one row for each distinct text, for showing to a person or a model."""

from collections.abc import Sequence

from memdesk._api.memory import Memory
from memdesk_store.models import Row
from memdesk_text.normalise import identify

_PAGE = 500


def distinct_rows(memory: Memory, ids: Sequence[str], scope: str) -> list[Row]:
    """One row for each distinct text among these ids. Of equal rows, it is the one with the most merges."""
    found: dict[str, Row] = {}
    for start in range(0, len(ids), _PAGE):
        for row in memory.get_many(ids[start : start + _PAGE], scope):
            fingerprint, _ = identify(row.text)
            if fingerprint not in found or row.merge_count > found[fingerprint].merge_count:
                found[fingerprint] = row
    return list(found.values())
