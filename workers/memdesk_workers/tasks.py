"""Celery tasks. A scope travels as its digest, so no message shows a name or a text."""

import logging
from collections.abc import Callable
from contextlib import closing
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from celery.exceptions import OperationalError, SoftTimeLimitExceeded

from memdesk_desk import summarisers
from memdesk_desk.compress import compress as compress_desk
from memdesk_desk.compress import summarise as summarise_desk
from memdesk_desk.session import Session
from memdesk_gate.intake import Intake
from memdesk_store import desks, extraction, work
from memdesk_store.errors import (
    ConfigurationError,
    ConflictError,
    NotFoundError,
    StoreUnavailableError,
    SummariserError,
)
from memdesk_store.keys import ScopeKeys
from memdesk_workers.app import app
from memdesk_workers.broker import TIDY_QUEUE, waiting
from memdesk_workers.context import extractor, judge, settings, store, vectors
from memdesk_workers.extraction.job import Job
from memdesk_workers.leases import in_turn
from memdesk_workers.review import review as review_scope
from memdesk_workers.schedule import begin_night_if_due, sweep_due
from memdesk_workers.tidy import tidy_for
from memdesk_workers.wake import take_wake_up, wake

logger = logging.getLogger("memdesk.workers")

# A task with more to do goes to the back of the queue after this long, so that one scope starves no other.
_TURN_SECONDS = 1

P = ParamSpec("P")
T = TypeVar("T")


def _ends_quietly(task: Callable[P, T]) -> Callable[P, T | None]:
    """In an outage or at its time limit, the task only logs a warning. The next sweep finds its work.

    Failing could also stop the worker for good. A traceback is so large that it crosses the pipe from the
    pool child in parts, and if Celery loses the broker between two of them, it waits for the child for ever.
    """

    @wraps(task)
    def run(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return task(*args, **kwargs)
        except (StoreUnavailableError, OperationalError, SoftTimeLimitExceeded) as error:
            logger.warning("The %s task was cut short: %s", task.__name__, error)
            return None

    return run


@app.task(name="memdesk.review", shared=False)
@_ends_quietly
def review(scope: str, mark: str = "") -> int:
    keys, settled = ScopeKeys(scope), 0

    def run() -> bool:
        nonlocal settled
        settled, more = review_scope(store(), settings(), keys, _TURN_SECONDS, vectors(), judge())
        return more

    # The wake-up's mark is cleared first, so that a write which this turn may miss sends a new wake-up.
    if take_wake_up(store(), keys, mark) and in_turn(
        store(), keys, "reviewing", settings().lease_seconds, run
    ):
        wake(app, store(), keys, after_turn=True)
    _queue_embedding(keys)
    if settings().extracts and extraction.begin_task(store(), keys, settings().lease_seconds):
        extract.delay(scope)
    return settled


@app.task(name="memdesk.extract", shared=False)
@_ends_quietly
def extract(scope: str) -> None:
    try:
        model = extractor()
    except ConfigurationError as error:
        logger.warning("Messages wait for the extractor. %s", error)
        return
    if not model:
        return
    job = Job(store(), settings(), keys := ScopeKeys(scope), model, vectors())
    more = job.take_turn(_TURN_SECONDS)
    if job.facts:
        wake(app, store(), keys)
    if more:
        extract.delay(scope)


@app.task(name="memdesk.embed", shared=False)
@_ends_quietly
def embed(scope: str) -> None:
    keys = ScopeKeys(scope)
    if model := vectors():
        model.catch_up(store(), keys, _TURN_SECONDS)
    work.end_embedding(store(), keys)
    _queue_embedding(keys)


def _in_tidy_queue() -> int:
    return waiting(app, TIDY_QUEUE)


def _queue_embedding(scope: ScopeKeys) -> None:
    """Send a task to embed the scope's new rows. If it is lost, the next write or the nightly tidy recovers.

    While the model is paused after a failure, none is sent, and a sweep comes back when the pause is over.
    """
    model = vectors()
    if not model or not model.backlog(store(), scope):
        return
    if model.resting:
        work.make_due(store(), scope, model.outage.rest_left)
    elif work.begin_embedding(store(), scope, settings().lease_seconds, _in_tidy_queue):
        embed.delay(scope.digest)


@app.task(name="memdesk.tidy", shared=False)
@_ends_quietly
def tidy(scope: str, run_id: str) -> None:
    keys = ScopeKeys(scope)
    run = partial(tidy_for, store(), settings(), keys, run_id, _TURN_SECONDS, vectors(), judge())
    if in_turn(store(), keys, "tidying", settings().lease_seconds, run):
        tidy.delay(scope, run_id)
    elif (model := vectors()) and model.resting:
        _queue_embedding(keys)


@app.task(name="memdesk.compress", shared=False)
@_ends_quietly
def compress(scope: str, desk: str) -> None:
    if names := desks.names(store(), ScopeKeys(scope), desk):
        try:
            compress_desk(Session(desks.DeskStore(store(), *names), None), summarisers.chosen(settings()))
        except (ConflictError, NotFoundError, SummariserError) as error:
            # A traceback would log the summariser's own error, which may quote the text.
            logger.warning("Desk %s was not compressed: %s", desk, error)


@app.task(name="memdesk.summarise", shared=False)
@_ends_quietly
def summarise(scope: str, desk: str) -> None:
    if (summariser := summarisers.chosen(settings())) and (
        names := desks.names(store(), ScopeKeys(scope), desk)
    ):
        try:
            summarise_desk(Session(desks.DeskStore(store(), *names), None), summariser)
        except (ConflictError, SummariserError) as error:
            logger.warning("Desk %s keeps its local summary: %s", desk, error)


@app.task(name="memdesk.nightly", shared=False)
@_ends_quietly
def nightly() -> int:
    run_id = begin_night_if_due(store(), settings())
    scopes = work.take_due(store(), "untidy", settings().lease_seconds, _in_tidy_queue)
    for scope in scopes:
        tidy.delay(scope, run_id)
    return len(scopes)


@app.task(name="memdesk.sweep", shared=False)
@_ends_quietly
def sweep() -> int:
    """Finds what is overdue: reviews, extractions, TTLs, a missed or unfinished tidy, and the spool."""
    scopes = sweep_due(store(), settings())
    for scope in scopes:
        wake(app, store(), scope, again=True)
    if settings().extracts:
        for digest in work.take_due(store(), "extraction_due", settings().lease_seconds, _in_tidy_queue):
            extract.delay(digest)
    nightly.run()
    with closing(Intake(store(), settings())) as intake:
        intake.catch_up()
    return len(scopes)
