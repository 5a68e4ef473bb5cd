"""memdesk as an MCP server. It needs the `mcp` extra."""

from memdesk_store.errors import ConfigurationError

try:
    from memdesk.mcp.server import create_server
except ImportError as error:
    raise ConfigurationError(
        f'The MCP server needs {error.name}. In the memdesk checkout, run: pip install ".[mcp]"'
    ) from error

__all__ = ["create_server"]
