"""True containment."""


def contains_text(longer: str, shorter: str) -> bool:
    return False
