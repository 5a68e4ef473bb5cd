"""Celery's configuration. A message only wakes a worker: the pending work itself is in the store."""

from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis import ConnectionPool

from memdesk_store import keys, urls
from memdesk_store.embedded import EmbeddedStore
from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings

if TYPE_CHECKING:
    from celery import Celery

REVIEW_QUEUE = "memdesk.review"
TIDY_QUEUE = "memdesk.tidy"
# Set as an app's `backend_cls`, this overrides CELERY_RESULT_BACKEND. As a setting it would not.
NO_BACKEND = "disabled"


def broker_url(settings: Settings) -> str:
    """The broker's URL, by default the store's. A URL in redis-py's syntax is translated into Celery's."""
    url = settings.broker_url or settings.url or EmbeddedStore(settings).url
    if group := _sentinels(settings):
        return ";".join(f"sentinel://{urls.userinfo(*group.login)}{host}/{group.db}" for host in group.hosts)
    parts = urlsplit(url)
    if parts.scheme not in urls.SINGLE or ";" in (settings.broker_url or ""):
        return url
    options = dict(parse_qsl(parts.query))
    login, _, host = parts.netloc.rpartition("@")
    if not login and "password" in options:
        login = urls.userinfo(options.get("username", ""), options["password"]).removesuffix("@")
    netloc = f"{login.replace(';', '%3B')}@{host}" if login else host  # Celery splits URLs at a semicolon.
    if parts.scheme == "unix":
        database = f"?virtual_host={options['db']}" if "db" in options else ""
        return f"redis+socket://{netloc}{parts.path}{database}"
    url = f"{parts.scheme}://{netloc}/{options.get('db') or parts.path.strip('/') or 0}"
    if parts.scheme == "redis":
        return url
    return f"{url}?{urlencode(urls.tls(options))}"


def _sentinels(settings: Settings) -> urls.Group | None:
    group = urls.group(settings.broker_url or settings.url or "")
    if group and group.kind == "cluster":
        raise ConfigurationError(
            "Celery cannot use a Redis Cluster as its broker. Set MEMDESK_BROKER_URL to a single server."
        )
    return group


def _through(group: urls.Group, transport: dict[str, Any]) -> dict[str, Any]:
    """Adds the sentinels to the transport's options, and returns the other settings that they need."""
    typed = ConnectionPool.from_url(group.server_url(group.hosts[0])).connection_kwargs
    tls = urls.tls(typed) if group.tls else {}
    user, password = group.sentinel_login
    timeout = transport.get("socket_timeout", 2)
    transport["master_name"] = group.name
    transport["sentinel_kwargs"] = tls | {
        "ssl": group.tls,
        "username": user or None,
        "password": password or None,
        "socket_timeout": timeout,
        "socket_connect_timeout": timeout,
        "retry": None,
    }
    return {"broker_use_ssl": tls}


def configuration(settings: Settings, **transport: Any) -> dict[str, Any]:
    url, group = broker_url(settings), _sentinels(settings)
    return (_through(group, transport) if group else {}) | {
        # These two outrank CELERY_BROKER_URL, which may belong to another app in the same environment.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_url": url,
        "broker_transport_options": {"global_keyprefix": keys.BROKER_PREFIX, **transport},
        "task_ignore_result": True,
        "task_default_queue": REVIEW_QUEUE,
        "task_queues": {name: {"exchange": name, "routing_key": name} for name in (REVIEW_QUEUE, TIDY_QUEUE)},
        "task_routes": {
            f"memdesk.{name}": {"queue": TIDY_QUEUE}
            for name in ("tidy", "embed", "compress", "summarise", "extract")
        },
    }


def waiting(app: "Celery", queue: str) -> int:
    """How many messages in the queue no worker has taken."""
    from celery.exceptions import OperationalError

    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            declared: Any = app.amqp.queues[queue].bind(connection.default_channel).queue_declare()
            return int(declared.message_count)
    except Exception as error:  # noqa: BLE001 - each transport has errors of its own
        raise OperationalError(f"The broker did not count its messages ({type(error).__name__}).") from None
