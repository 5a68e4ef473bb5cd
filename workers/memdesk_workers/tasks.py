"""Celery tasks. A scope travels as its digest, so no message shows a name or a text."""

import logging
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import ParamSpec, TypeVar

from celery.exceptions import OperationalError

from memdesk_desk import summarisers
from memdesk_desk.compress import compress as compress_desk
from memdesk_desk.session import Session
from memdesk_gate.intake import Intake
from memdesk_store import desks, work
from memdesk_store.errors import ConflictError, NotFoundError, StoreUnavailableError, SummariserError
from memdesk_store.keys import ScopeKeys
from memdesk_workers.app import app
from memdesk_workers.context import court, settings, store, vectors
from memdesk_workers.review import review as review_scope
from memdesk_workers.schedule import begin_night_if_due
from memdesk_workers.tidy import tidy_for
from memdesk_workers.wake import wake

logger = logging.getLogger("memdesk.workers")

# A task with more to do goes to the back of the queue after this long, so that one scope starves no other.
_TURN_SECONDS = 2

P = ParamSpec("P")
T = TypeVar("T")


def _ends_quietly_in_an_outage(task: Callable[P, T]) -> Callable[P, T | None]:
    """Pending work stays in the store for the next sweep.

    Failing could also stop the worker for good. A traceback is so large that it crosses the pipe from the
    pool child in parts, and if Celery loses the broker between two of them, it waits for the child for ever.
    """

    @wraps(task)
    def run(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return task(*args, **kwargs)
        except (StoreUnavailableError, OperationalError) as error:
            logger.warning("The %s task was cut short: %s", task.__name__, error)
            return None

    return run


@app.task(name="memdesk.review", shared=False)
@_ends_quietly_in_an_outage
def review(scope: str, mark: str = "") -> int:
    # First, so that a write which this turn may miss sends a wake-up of its own.
    work.end_waking(store(), ScopeKeys(scope), mark)
    taken, more = review_scope(store(), settings(), ScopeKeys(scope), _TURN_SECONDS, vectors(), court())
    if more:
        wake(app, store(), ScopeKeys(scope))
    _queue_embedding(ScopeKeys(scope))
    return taken


@app.task(name="memdesk.embed", shared=False)
@_ends_quietly_in_an_outage
def embed(scope: str) -> None:
    keys = ScopeKeys(scope)
    if model := vectors():
        model.catch_up(store(), keys, _TURN_SECONDS)
    work.end_embedding(store(), keys)
    _queue_embedding(keys)


def _queue_embedding(scope: ScopeKeys) -> None:
    """If the message is lost, the next write or the nightly tidy makes it good."""
    model = vectors()
    wanted = model and not model.resting and model.backlog(store(), scope)
    if wanted and work.begin_embedding(store(), scope, settings().lease_seconds):
        embed.delay(scope.digest)


@app.task(name="memdesk.tidy", shared=False)
@_ends_quietly_in_an_outage
def tidy(scope: str, run_id: str) -> None:
    if tidy_for(store(), settings(), ScopeKeys(scope), run_id, _TURN_SECONDS, vectors(), court()):
        tidy.delay(scope, run_id)


@app.task(name="memdesk.compress", shared=False)
@_ends_quietly_in_an_outage
def compress(scope: str, desk: str) -> None:
    if names := desks.names(store(), ScopeKeys(scope), desk):
        try:
            compress_desk(Session(desks.DeskStore(store(), *names), None), summarisers.chosen(settings()))
        except (ConflictError, NotFoundError, SummariserError) as error:
            # A traceback would log the summariser's own error, which may quote the text.
            logger.warning("Desk %s was not compressed: %s", desk, error)


@app.task(name="memdesk.nightly", shared=False)
@_ends_quietly_in_an_outage
def nightly() -> int:
    run_id = begin_night_if_due(store(), settings())
    scopes = work.take_due(store(), "untidy", settings().lease_seconds)
    for scope in scopes:
        tidy.delay(scope, run_id)
    return len(scopes)


@app.task(name="memdesk.sweep", shared=False)
@_ends_quietly_in_an_outage
def sweep() -> int:
    """Finds what is overdue: reviews, TTLs, a missed or broken-off tidy, and this machine's spool."""
    scopes = work.take_due(store(), "due", min(settings().lease_seconds, 3 * settings().sweep_seconds))
    for scope in scopes:
        wake(app, store(), ScopeKeys(scope), again=True)
    nightly.run()
    with closing(Intake(store(), settings())) as intake:
        intake.catch_up()
    return len(scopes)
