"""The Celery app: `celery -A memdesk worker`, `beat` or `flower`."""

import logging
from typing import Any

from celery import Celery, bootsteps
from celery.exceptions import OperationalError
from celery.schedules import crontab

from memdesk_store import work
from memdesk_store.errors import MemdeskError
from memdesk_workers import context, heartbeat
from memdesk_workers.broker import NO_BACKEND, configuration

logger = logging.getLogger("memdesk.workers")

_PRESENCE_SECONDS = 10


def _configuration() -> dict[str, Any]:
    settings = context.settings()
    return configuration(settings, socket_keepalive=True) | {
        "timezone": settings.timezone.key,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        # A full or read-only server refuses commands on a good connection, which would end the worker.
        "broker_channel_error_retry": True,
        "worker_prefetch_multiplier": 1,
        "task_soft_time_limit": settings.task_seconds,
        "task_time_limit": settings.task_seconds + max(settings.task_seconds / 10, 2),
        "worker_send_task_events": True,
        # The store keeps the time of the last nightly tidy, so beat needs no schedule file.
        "beat_scheduler": "memdesk_workers.beat:Scheduler",
        "beat_schedule": {
            "sweep": {"task": "memdesk.sweep", "schedule": settings.sweep_seconds},
            "nightly-tidy": {
                "task": "memdesk.nightly",
                "schedule": crontab(hour=settings.tidy_at.hour, minute=settings.tidy_at.minute),
            },
        },
    }


class App(Celery):
    backend_cls = NO_BACKEND

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        # A worker calls this whenever it loses the broker. If that is the embedded server, there may be
        # no other process to start it again.
        context.join_store()
        return super().connection_for_read(url, **options)


app = App("memdesk", include=["memdesk_workers.tasks"], set_as_current=False)
app.add_defaults(_configuration)


@app.on_after_configure.connect
def _join_store(**_: object) -> None:
    context.join_store()


class Presence(bootsteps.StartStopStep):
    """Tells producers that a worker is running, and sweeps for work that was queued while none was."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        self._announce()
        try:
            app.send_task("memdesk.sweep")
        except OperationalError as error:
            # If this error were raised, Celery would end the worker instead of connecting again.
            logger.warning("The first sweep was not sent, and is left to beat: %s", error)
        self._timer = consumer.timer.call_repeatedly(_PRESENCE_SECONDS, self._announce)

    def stop(self, consumer: Any) -> None:
        if timer := getattr(self, "_timer", None):
            timer.cancel()

    @staticmethod
    def _announce() -> None:
        try:
            work.announce_worker(context.store(), 6 * _PRESENCE_SECONDS)
        except MemdeskError as error:
            logger.warning("%s", error)
        else:
            heartbeat.leave(app.amqp.queues.consume_from)


app.steps["consumer"].add(Presence)
