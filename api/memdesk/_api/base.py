"""Opens and closes a `Memory`, and gives the rest of the API its only access to the backend."""

from typing import Protocol, Self

from memdesk._api.backend import Backend
from memdesk_recall.embedders import EmbedderLike
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.extraction.interface import ExtractorLike
from memdesk_workers.judge.interface import JudgeLike

DEFAULT_SCOPE = "default"


class Base:
    """The constructor and `close` of `Memory`, which each class that holds a group of its calls inherits."""

    def __init__(
        self,
        url: str | None = None,
        *,
        settings: Settings | None = None,
        embedder: EmbedderLike | None = None,
        judge: JudgeLike | None = None,
        extractor: ExtractorLike | str | None = None,
    ) -> None:
        if url is not None:
            settings = Settings(**(dict(settings) if settings else {}) | {"url": url})
        #: The settings in use, with those of the environment filled in.
        self.settings = settings or Settings()
        self._backend = Backend(self.settings, embedder, judge, extractor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release connections and threads. Writes still in the spool stay there for the next process."""
        self._backend.close()

    @property
    def _store(self) -> Store:
        return self._backend.store


class HasBackend(Protocol):
    """The type of a `Memory` in the modules that it imports, which cannot import it in turn."""

    settings: Settings
    _backend: Backend


def backend_of(memory: HasBackend) -> Backend:
    """Return a `Memory`'s backend. The attribute is private so that users cannot come to depend on it."""
    return memory._backend  # noqa: SLF001
