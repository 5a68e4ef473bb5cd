"""The settings and store that a worker process uses."""

from functools import cache

from memdesk_store.embedded import EmbeddedStore
from memdesk_store.settings import Settings
from memdesk_store.store import Store


@cache
def settings() -> Settings:
    return Settings()


@cache
def embedded() -> EmbeddedStore:
    return EmbeddedStore(settings())


@cache
def store() -> Store:
    return Store(settings().url or embedded().url, settings().timeout_seconds)


def join_store() -> None:
    """Start the embedded server, or start it again, if that is the store."""
    if settings().url is None:
        embedded().start()
