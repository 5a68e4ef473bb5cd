"""The parts that a `Memory` works with: the store, the intake that takes writes, and the models."""

from memdesk_gate.intake import Intake
from memdesk_recall.embedders import EmbedderLike
from memdesk_recall.filters import Filter
from memdesk_recall.request import Request
from memdesk_recall.vectors import Vectors
from memdesk_store import rows, upkeep
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.errors import NotFoundError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.limits import check_query, check_scope, check_scopes, check_time
from memdesk_store.models import Row, to_micros
from memdesk_store.settings import Settings
from memdesk_store.store import Store, if_writable
from memdesk_workers.extraction import choosing
from memdesk_workers.extraction.interface import ExtractorLike
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.judge.interface import JudgeLike
from memdesk_workers.wake import Waker


class Backend:
    """The connections, threads and models of one `Memory`. Only `memdesk._api` may use it."""

    def __init__(
        self,
        settings: Settings,
        embedder: EmbedderLike | None,
        judge: JudgeLike | None,
        extractor: ExtractorLike | str | None,
    ) -> None:
        self._settings = settings
        self.vectors = Vectors.chosen(settings, embedder)
        self.judge = CheckedJudge.chosen(settings, judge)
        choosing.check(extractor)
        self.extractor = extractor
        self._embedded = None
        if (url := settings.url) is None:
            self._embedded = EmbeddedStore(settings)
            self._embedded.start()
            url = self._embedded.url
        self.store = Store(url, settings.timeout_seconds, self._embedded.start if self._embedded else None)
        self.waker = Waker(self.store, settings)
        self.intake = Intake(self.store, settings, self.waker.wake)

    def close(self) -> None:
        self.intake.close()
        self.waker.close()
        self.store.close()
        if self._embedded:
            self._embedded.close()

    def open(self, scope: str) -> ScopeKeys:
        """Make a scope ready to be read or edited: replay spooled writes, and erase rows whose TTL ended."""
        keys = scope_keys(check_scope(scope))
        with if_writable():
            self.intake.catch_up()
        upkeep.catch_up(self.store, keys)
        return keys

    def row(self, id: str, scope: str) -> Row:
        for row in rows.read_groups(self.store, self.open(scope), [id]):
            return rows.to_row(self.store, scope, row)
        raise NotFoundError(f"There is no memory with id {id} in this scope.")

    def request(self, query: str, scope: object, wanted: Filter, as_of: object) -> Request:
        """Check the arguments of a search, and open each of its scopes."""
        time = None if as_of is None else to_micros(check_time("as_of", as_of))
        request = Request(check_query(query), check_scopes(scope), wanted, self._settings.timezone, time)
        for name in request.scopes:
            self.open(name)
        return request
