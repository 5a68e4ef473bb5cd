"""The Celery app as Flower loads it, which also reports when Flower has started."""

from urllib.parse import quote

from tornado.ioloop import IOLoop
from tornado.options import options

from memdesk_store.urls import host_and_port
from memdesk_workers import readiness
from memdesk_workers.app import app

__all__ = ["app"]


def _report() -> None:
    # Flower's configuration file may set any of these options.
    if options.certfile or options.unix_socket:
        readiness.report()  # The supervisor speaks only plain HTTP over TCP.
    else:
        path = f"{(options.url_prefix or '').strip('/')}/healthcheck".lstrip("/")
        readiness.report(f"http://{host_and_port(options.address, options.port)}/{quote(path)}")


# Flower starts this loop only after it has bound its port.
IOLoop.current().add_callback(_report)
