"""What every call of `Memory` stands on: the store, the spool and the models."""

from typing import Self

from memdesk_gate.intake import Intake
from memdesk_recall.embedders import EmbedderLike
from memdesk_recall.vectors import Vectors
from memdesk_store import rows, upkeep
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.errors import NotFoundError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.limits import check_scope
from memdesk_store.models import (
    Row,
)
from memdesk_store.settings import Settings
from memdesk_store.store import Store, if_writable
from memdesk_workers.extraction import choosing
from memdesk_workers.extraction.interface import ExtractorLike
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.judge.interface import JudgeLike
from memdesk_workers.wake import Waker

DEFAULT_SCOPE = "default"


class Base:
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
        self.settings = settings or Settings()
        self._vectors = Vectors.chosen(self.settings, embedder)
        self._judge = CheckedJudge.chosen(self.settings, judge)
        choosing.check(extractor)
        self._extractor = extractor
        self._embedded = None
        if (url := self.settings.url) is None:
            self._embedded = EmbeddedStore(self.settings)
            self._embedded.start()
            url = self._embedded.url
        self._store = Store(
            url, self.settings.timeout_seconds, self._embedded.start if self._embedded else None
        )
        self._waker = Waker(self._store, self.settings)
        self._intake = Intake(self._store, self.settings, self._waker.wake)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release connections and threads. Writes still in the spool stay there for the next process."""
        self._intake.close()
        self._waker.close()
        self._store.close()
        if self._embedded:
            self._embedded.close()

    def _open(self, scope: str) -> ScopeKeys:
        """Bring a scope up to date before it is read or edited: spooled writes in, ended TTLs out."""
        keys = scope_keys(check_scope(scope))
        with if_writable():
            self._intake.catch_up()
        upkeep.catch_up(self._store, keys)
        return keys

    def _row(self, id: str, scope: str) -> Row:
        for row in rows.read_groups(self._store, self._open(scope), [id]):
            return rows.to_row(self._store, scope, row)
        raise NotFoundError(f"There is no memory with id {id} in this scope.")
