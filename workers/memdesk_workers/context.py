"""The settings and store that a worker process uses."""

from functools import cache

from memdesk_recall.vectors import Vectors
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.extraction.choosing import choose
from memdesk_workers.extraction.interface import Extractor
from memdesk_workers.judge.checked import CheckedJudge


@cache
def settings() -> Settings:
    return Settings()


@cache
def embedded() -> EmbeddedStore:
    return EmbeddedStore(settings())


@cache
def store() -> Store:
    return Store(settings().url or embedded().url, settings().timeout_seconds)


@cache
def vectors() -> Vectors | None:
    return Vectors.chosen(settings())


@cache
def judge() -> CheckedJudge | None:
    return CheckedJudge.chosen(settings())


@cache
def extractor() -> Extractor | None:
    return choose(settings())


def join_store() -> None:
    """Start the embedded server, or start it again, if that is the store."""
    if settings().url is None:
        embedded().start()
