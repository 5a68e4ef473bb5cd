"""A session and a model-input filter for the OpenAI Agents SDK. They need the `openai-agents` extra."""

from memdesk_store.errors import ConfigurationError

try:
    from memdesk.openai_agents.session import DeskSession
except ImportError as error:
    raise ConfigurationError(
        f"memdesk.openai_agents needs {error.name}. "
        'In the memdesk checkout, run: pip install ".[openai-agents]"'
    ) from error

__all__ = ["DeskSession"]
