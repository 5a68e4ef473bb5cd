"""How word lists are written."""


def listed(words: str) -> frozenset[str]:
    """The words of a white-space separated list."""
    return frozenset(words.split())


def meanings(groups: str) -> dict[str, str]:
    """Map each word to the first word of its group. Commas separate the groups."""
    return {word: group[0] for group in map(str.split, groups.split(",")) for word in group}


def pairs(groups: str) -> frozenset[frozenset[str]]:
    return frozenset(map(listed, groups.split(",")))
