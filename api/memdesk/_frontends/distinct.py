"""A list of ids as a person or a model would read it: each text once."""

from collections.abc import Sequence

from memdesk._api.memory import Memory
from memdesk_store.models import Row
from memdesk_text.normalise import identify

_PAGE = 500


def distinct_rows(memory: Memory, ids: Sequence[str], scope: str) -> list[Row]:
    """A row for each text that these have, and of equal rows the one that the others are merged into."""
    found: dict[str, Row] = {}
    for start in range(0, len(ids), _PAGE):
        for row in memory.get_many(ids[start : start + _PAGE], scope):
            fingerprint, _ = identify(row.text)
            if fingerprint not in found or row.merge_count > found[fingerprint].merge_count:
                found[fingerprint] = row
    return list(found.values())
