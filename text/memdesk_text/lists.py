"""How word lists are written."""


def listed(words: str) -> frozenset[str]:
    """The words of a white-space separated list."""
    return frozenset(words.split())


def meanings(groups: str) -> dict[str, str]:
    """Commas part the groups, and every word of a group means its first."""
    return {word: group[0] for group in map(str.split, groups.split(",")) for word in group}


def pairs(groups: str) -> frozenset[frozenset[str]]:
    return frozenset(map(listed, groups.split(",")))
