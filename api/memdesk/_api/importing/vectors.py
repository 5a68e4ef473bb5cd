"""Leaving out the embeddings that another product kept beside its records."""

import re
from typing import Any

_VECTOR_NAME = re.compile("embedding|vector|向量", re.IGNORECASE).search
_SPELT_VECTOR = re.compile(r"[\[{(][-+.,\deE\s]{20,}+[\]})]|[A-Za-z0-9+/]{256,}+={0,2}").fullmatch
# A list of at least this many numbers from -1 to 1 is taken for a vector, whatever its field is called.
_SHORTEST_VECTOR = 64


def without_vectors(fields: dict[str, Any], depth: int = 0) -> tuple[dict[str, Any], int]:
    """The fields without another model's embeddings, and how many there were."""
    kept, count = {}, 0
    for key, value in fields.items():
        if _is_vector(key, value):
            count += 1
        elif isinstance(value, dict) and depth < 3:
            kept[key], inner = without_vectors(value, depth + 1)
            count += inner
        else:
            kept[key] = value
    return kept, count


def _is_vector(key: str, value: object) -> bool:
    if isinstance(value, str):
        return len(value) > 20 and bool(_VECTOR_NAME(key) and _SPELT_VECTOR(value))
    if not isinstance(value, list) or not value:
        return False
    numbers = value[0] if isinstance(value[0], list) else value
    if not numbers or not all(type(number) in (int, float) for number in numbers):
        return False
    return bool(_VECTOR_NAME(key)) or (
        len(numbers) >= _SHORTEST_VECTOR
        and all(-1 <= n <= 1 for n in numbers)
        and float in map(type, numbers)
    )
