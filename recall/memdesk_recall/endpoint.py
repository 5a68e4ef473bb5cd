"""The client for an OpenAI-compatible API, which every remote model shares."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings

if TYPE_CHECKING:
    from openai import OpenAI

# A model's name with this prefix names a model at the endpoint.
PREFIX = "openai:"


def client(settings: Settings, on_response: Callable[[Any], None] | None = None) -> "OpenAI":
    """A client that retries time-outs and statuses 408, 409, 429 and 5xx, heeding Retry-After.

    It backs off between tries. `on_response` sees each HTTP response before the client decides to retry.
    """
    try:
        from openai import DefaultHttpxClient, OpenAI, OpenAIError
    except ImportError:
        raise ConfigurationError("A remote model needs memdesk's `openai` extra.") from None
    try:
        return OpenAI(
            base_url=settings.openai_base_url,
            # Given no key the client sends OPENAI_API_KEY, which was not meant for another host.
            api_key=settings.openai_api_key or ("none" if settings.openai_base_url else None),
            timeout=settings.openai_timeout_seconds,
            max_retries=settings.openai_retries,
            http_client=DefaultHttpxClient(event_hooks={"response": [on_response]}) if on_response else None,
        )
    except OpenAIError:
        raise ConfigurationError("Set MEMDESK_OPENAI_API_KEY or MEMDESK_OPENAI_BASE_URL.") from None


def json_reply(content: str) -> Any:
    """Parse a whole reply as JSON, after removing its thinking and its code fence.

    JSON is not searched for within the reply, since JSON that it quotes may come from a note.
    """
    return json.loads(content.rpartition("</think>")[2].strip().strip("`").removeprefix("json"))
