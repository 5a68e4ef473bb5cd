"""Celery's configuration. A message only wakes a worker: the pending work itself is in the store."""

from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from memdesk_store import keys
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.settings import Settings

REVIEW_QUEUE = "memdesk.review"
TIDY_QUEUE = "memdesk.tidy"
# As an app's `backend_cls` it outranks CELERY_RESULT_BACKEND, which a setting does not.
NO_BACKEND = "disabled"


def broker_url(settings: Settings) -> str:
    """The broker, by default the store itself. A URL in redis-py's dialect is put into Celery's."""
    url = settings.broker_url or settings.url or EmbeddedStore(settings).url
    parts = urlsplit(url)
    if parts.scheme not in ("redis", "rediss", "unix") or ";" in (settings.broker_url or ""):
        return url
    options = dict(parse_qsl(parts.query))
    login, _, host = parts.netloc.rpartition("@")
    if not login and "password" in options:
        login = f"{quote(options.get('username', ''), safe='')}:{quote(options['password'], safe='')}"
    netloc = f"{login.replace(';', '%3B')}@{host}" if login else host  # To Celery, a semicolon parts URLs.
    if parts.scheme == "unix":
        database = f"?virtual_host={options['db']}" if "db" in options else ""
        return f"redis+socket://{netloc}{parts.path}{database}"
    url = f"{parts.scheme}://{netloc}/{options.get('db') or parts.path.strip('/') or 0}"
    if parts.scheme == "redis":
        return url
    # Unless told to, Celery does not check the server's certificate, where redis-py does.
    tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
    return f"{url}?{urlencode({'ssl_cert_reqs': 'required'} | tls)}"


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
        "task_routes": {f"memdesk.{name}": {"queue": TIDY_QUEUE} for name in ("tidy", "embed", "compress")},
    }
