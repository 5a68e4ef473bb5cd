"""Celery's configuration. A message only wakes a worker: the pending work itself is in the store."""

from typing import Any

from memdesk_store.embedded import EmbeddedStore

from memdesk_store import keys
from memdesk_store.settings import Settings

REVIEW_QUEUE = "memdesk.review"
TIDY_QUEUE = "memdesk.tidy"


def broker_url(settings: Settings) -> str:
    url = settings.broker_url or settings.url or EmbeddedStore(settings).url
    if not url.startswith("unix://"):
        return url
    return "redis+socket://" + url.removeprefix("unix://").replace("?db=", "?virtual_host=").replace(
        "&db=", "&virtual_host="
    )


def configuration(settings: Settings, **transport: Any) -> dict[str, Any]:
    url = broker_url(settings)
    return {
        # These two outrank CELERY_BROKER_URL, which may belong to another app in the same environment.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_url": url,
        "broker_transport_options": {"global_keyprefix": keys.BROKER_PREFIX, **transport},
        "task_ignore_result": True,
        "task_default_queue": REVIEW_QUEUE,
        "task_queues": {name: {"exchange": name, "routing_key": name} for name in (REVIEW_QUEUE, TIDY_QUEUE)},
        "task_routes": {"memdesk.tidy": {"queue": TIDY_QUEUE}},
    }
