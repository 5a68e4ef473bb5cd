"""Groups of rows with different texts."""


def reworded(memory):
    """Stores two texts about a budget and merges them, as a person would. Returns the merged one."""
    memory.ingest("The budget report is in the blue folder.")
    other = "The budget report is in the blue binder."
    memory.ingest(other)
    memory.review()
    [proposal] = memory.proposals()
    memory.accept(proposal, kind="merge")
    return other
