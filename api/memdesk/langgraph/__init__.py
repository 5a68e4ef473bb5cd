"""A store for LangGraph, and middleware for LangChain's agents. They need the `langgraph` extra."""

from memdesk_store.errors import ConfigurationError

try:
    from memdesk.langgraph.middleware import DeskMiddleware
    from memdesk.langgraph.store import MemdeskStore
except ImportError as error:
    raise ConfigurationError(
        f'memdesk.langgraph needs {error.name}. In the memdesk checkout, run: pip install ".[langgraph]"'
    ) from error

__all__ = ["DeskMiddleware", "MemdeskStore"]
