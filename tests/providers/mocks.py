"""Loopback servers that refuse the prompts that providers refuse, and otherwise play a scripted agent.

with AnthropicMock(Script(answer_every=10)) as mock:
    mock.client().messages.create(...)
assert not mock.refusals
"""

from tests.providers.mock_anthropic import WAIT_TOOL, AnthropicMock
from tests.providers.mock_openai import ChatMock, DeepSeekMock, ResponsesMock
from tests.providers.mock_server import Script
from tests.support.refusals import Refusal

__all__ = ["WAIT_TOOL", "AnthropicMock", "ChatMock", "DeepSeekMock", "Refusal", "ResponsesMock", "Script"]
