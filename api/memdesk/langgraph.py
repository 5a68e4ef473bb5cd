"""A store for LangGraph, and middleware for LangChain's agents. They need the `langgraph` extra."""

from memdesk import ConfigurationError
from memdesk._home import set_home

try:
    from memdesk._adapters.langgraph.middleware import DeskMiddleware
    from memdesk._adapters.langgraph.store import MemdeskStore
except ImportError as error:
    raise ConfigurationError(
        f'memdesk.langgraph needs {error.name}. In the memdesk checkout, run: pip install ".[langgraph]"'
    ) from error

__all__ = ["DeskMiddleware", "MemdeskStore"]
set_home(__name__, DeskMiddleware, MemdeskStore)

# This lets the modules that were once inside this one be imported by their old names.
__path__: list[str] = []
