"""The HTTP API and the console. It needs the `server` extra."""

from memdesk import ConfigurationError
from memdesk._home import set_home

try:
    from memdesk._frontends.http.app import create_app, serve
except ModuleNotFoundError as error:
    raise ConfigurationError(
        f'The HTTP server needs {error.name}. In the memdesk checkout, run: pip install ".[server]"'
    ) from error

__all__ = ["create_app", "serve"]
set_home(__name__, create_app, serve)

# This lets the modules that were once inside this one be imported by their old names.
__path__: list[str] = []
