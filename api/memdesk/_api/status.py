"""What the command line needs to know about a `Memory`, beyond what its public calls tell."""

from memdesk._api.base import backend_of
from memdesk._api.memory import Memory
from memdesk_store.urls import readable


def embedder_is_loading(memory: Memory) -> bool:
    vectors = backend_of(memory).vectors
    return bool(vectors and vectors.loading)


def spooled_elsewhere(memory: Memory) -> list[tuple[str, int]]:
    """Each other store for which writes wait in this machine's spool, by its address, with their number."""
    backend = backend_of(memory)
    waiting = backend.intake.spool.depths()
    return [
        (readable(address), count) for address, count in waiting.items() if address != backend.store.address
    ]
