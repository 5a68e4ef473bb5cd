"""How word lists are written."""


def listed(words: str) -> frozenset[str]:
    """The words of a white-space separated list."""
    return frozenset(words.split())
