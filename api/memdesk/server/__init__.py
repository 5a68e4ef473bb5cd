"""The HTTP API and the console. It needs the `server` extra."""

from memdesk_store.errors import ConfigurationError

try:
    from memdesk.server.app import create_app, serve
except ModuleNotFoundError as error:
    raise ConfigurationError(
        f'The HTTP server needs {error.name}. In the memdesk checkout, run: pip install ".[server]"'
    ) from error

__all__ = ["create_app", "serve"]
