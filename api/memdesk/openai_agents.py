"""A session and a model-input filter for the OpenAI Agents SDK. They need the `openai-agents` extra."""

from memdesk import ConfigurationError
from memdesk._home import set_home

try:
    from memdesk._adapters.openai_agents.session import DeskSession
except ImportError as error:
    raise ConfigurationError(
        f"memdesk.openai_agents needs {error.name}. "
        'In the memdesk checkout, run: pip install ".[openai-agents]"'
    ) from error

__all__ = ["DeskSession"]
set_home(__name__, DeskSession)

# This lets the modules that were once inside this one be imported by their old names.
__path__: list[str] = []
