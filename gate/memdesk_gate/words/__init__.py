"""Word lists, one module a language. They hold no logic."""


def listed(words: str) -> frozenset[str]:
    """The words of a white-space separated list."""
    return frozenset(words.split())
