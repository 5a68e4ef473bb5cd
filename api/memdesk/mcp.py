"""memdesk as an MCP server. It needs the `mcp` extra."""

from memdesk import ConfigurationError
from memdesk._home import set_home

try:
    from memdesk._frontends.mcp.server import create_server
except ImportError as error:
    raise ConfigurationError(
        f'The MCP server needs {error.name}. In the memdesk checkout, run: pip install ".[mcp]"'
    ) from error

__all__ = ["create_server"]
set_home(__name__, create_server)

# This lets the modules that were once inside this one be imported by their old names.
__path__: list[str] = []
