"""Tells workers of new work, without the producer ever waiting for the broker."""

import logging
import os
from typing import TYPE_CHECKING, Any

from memdesk_gate.background import BackgroundJob, fork_guard
from memdesk_store import work
from memdesk_store.errors import StoreUnavailableError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.settings import Settings
from memdesk_store.store import Store
from memdesk_workers.broker import NO_BACKEND, REVIEW_QUEUE, TIDY_QUEUE, configuration

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger("memdesk.workers")

_GATHER_SECONDS = 0.2
# If a wake-up is lost and no sweep repeats it, its mark blocks the next one for this long.
_MARK_SECONDS = 600
# The prefix of a wake-up's mark if a task sent it at the end of its turn.
_AFTER_TURN = "next-"

# A child forked while this thread imports Celery would wait for ever on the import's lock.
_no_fork = fork_guard()


def wake(
    app: "Celery",
    store: Store,
    scope: ScopeKeys,
    *,
    again: bool = False,
    after_turn: bool = False,
    **options: Any,
) -> None:
    """Send a review task for the scope, unless one is waiting. If one is running, it sends the next.

    While workers are behind, a message for every write would fill the broker and keep sweeps, and every quiet
    scope, waiting behind them. `again` repeats a waiting message with the same mark, in case it was lost.
    """
    new = (_AFTER_TURN if after_turn else "") + os.urandom(8).hex()
    if mark := work.begin_waking(store, scope, new, _MARK_SECONDS, again):
        try:
            app.send_task("memdesk.review", (scope.digest, mark), **options)
        except Exception:
            work.end_waking(store, scope, mark)
            raise


def take_wake_up(store: Store, scope: ScopeKeys, mark: str) -> bool:
    """Clear this wake-up's mark, and return whether its task should run.

    It should not if it is a late repeat: the scope has had its turn, and is already in the queue again.
    """
    return not (work.end_waking(store, scope, mark).startswith(_AFTER_TURN) and mark)


class Waker:
    """Sends a producer's tasks to the broker, most of them from a background thread.

    A wake-up that is lost does no harm, because the sweep finds the work.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._scopes: set[str] = set()
        self._desks: set[tuple[str, str]] = set()
        self._publisher = BackgroundJob("memdesk-wake", self._publish, _GATHER_SECONDS)
        self._apps: dict[int, Celery] = {}

    def wake(self, scope: str) -> None:
        self._scopes.add(scope)
        self._publisher.request()

    def summarise(self, scope: str, desk: str) -> None:
        """Ask for a desk's running summary.

        Both arguments are digests. If it is lost, the next eviction asks.
        """
        self._desks.add((scope, desk))
        self._publisher.request()

    def send(self, task: str, *digests: str) -> None:
        """Send a task at once, and raise if that fails. It is for work that no sweep would find."""
        try:
            app = self._app()
            with app.connection_for_write() as connection:
                app.send_task(task, digests, connection=connection)
        except Exception as error:  # noqa: BLE001 - each transport has errors of its own
            raise StoreUnavailableError(
                f"The broker did not take the task ({type(error).__name__})."
            ) from None

    def ping(self) -> None:
        """Raises unless the broker takes a connection."""
        app = self._app()
        try:
            with app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception as error:  # noqa: BLE001 - each transport has errors of its own
            raise StoreUnavailableError(f"The broker cannot be reached ({type(error).__name__}).") from None

    def close(self) -> None:
        self._publisher.stop(finish=True)

    def _publish(self) -> bool:
        scopes, self._scopes = self._scopes, set()
        desks, self._desks = self._desks, set()
        try:
            if desks and work.worker_running(self._store, TIDY_QUEUE):
                for digests in list(desks):
                    self.send("memdesk.summarise", *digests)
            # With no worker, messages would only pile up. One that starts later begins with a sweep.
            if scopes and work.worker_running(self._store, REVIEW_QUEUE):
                app = self._app()
                with app.connection_for_write() as connection:
                    for scope in list(scopes):
                        wake(app, self._store, scope_keys(scope), connection=connection)
        except Exception as error:  # noqa: BLE001 - each transport has errors of its own
            logger.debug("Workers were not woken (%s); the sweep will do it.", type(error).__name__)
        return True

    def _app(self) -> "Celery":
        if os.getpid() in self._apps:
            return self._apps[os.getpid()]
        with _no_fork:
            from celery import Celery  # Slow to import, and a program with no workers never needs it.

            app = Celery("memdesk", set_as_current=False, fixups=[])
            app.backend_cls = NO_BACKEND
            quick = {"max_retries": 0, "socket_timeout": 0.5, "socket_connect_timeout": 0.5}
            app.conf.update(configuration(self._settings, **quick), task_publish_retry=False)
            _ = app.amqp, app.backend, app.connection_for_write().transport  # Each imports on first use.
            self._apps[os.getpid()] = app
        return app
