"""Why a call to a model failed, and whether the texts that it was sent can be the reason."""

import re
from contextlib import suppress
from typing import Any, Literal

from memdesk_store.errors import ConfigurationError

# "refused": the texts may be the reason. "unanswered": they seldom are. "unavailable": they are not.
Kind = Literal["refused", "unanswered", "unavailable"]

_KEY = "Correct MEMDESK_OPENAI_API_KEY."
_LOG = "See the endpoint's log or status page."
_UNAVAILABLE = {
    401: ("refused the key", _KEY),
    402: ("asks for payment", "Add credit to the account."),
    404: ("has no such model or path", "Correct the model's name, or MEMDESK_OPENAI_BASE_URL."),
    405: ("does not serve this path", "Correct MEMDESK_OPENAI_BASE_URL, which usually ends in /v1."),
    429: ("is over its rate limit or quota", "Wait, or raise the account's limit."),
    501: ("does not offer this kind of call", "Start it with that switched on, or choose another model."),
    503: ("is overloaded or still starting", _LOG),
}
_GATEWAY_STATUSES = (408, 502, 504)
# These two patterns only save requests and name the cause. A refusal in other words has the same outcome.
_TOO_LONG = re.compile(
    r"too large to process|context (?:length|size)|input length|less than \d+ (?:tokens|characters)", re.I
)
_BAD_KEY = re.compile(r"valid API key", re.I)


class ModelError(ConfigurationError):
    """A failed call to a model. Its message quotes no text. `said` may, so that is never logged."""

    def __init__(self, message: str, kind: Kind = "refused", remedy: str = "") -> None:
        super().__init__(message)
        self.kind, self.remedy = kind, remedy
        self.status: int | None = None
        self.said = ""
        self.retry_after: float | None = None

    @property
    def too_long(self) -> bool:
        return self.kind == "refused" and says_too_long(self.said)


def says_too_long(reply: str) -> bool:
    return bool(_TOO_LONG.search(reply))


def diagnose(error: BaseException) -> ModelError:
    """Any error as a ModelError. The `openai` client's errors and HTTP statuses are told apart."""
    if isinstance(error, ModelError):
        return error
    if isinstance(error, ConfigurationError):
        return ModelError(str(error), "unavailable")
    response: Any = getattr(error, "response", None)
    if isinstance(status := getattr(error, "status_code", getattr(response, "status_code", None)), int):
        found = by_status(status, str(error))
        with suppress(AttributeError, RuntimeError):  # The body says more, if it has been read.
            found = by_status(status, response.text)
        with suppress(AttributeError, KeyError, ValueError):
            found.retry_after = float(response.headers["retry-after"])
        return found
    name = type(error).__name__
    if name in ("TimeoutError", "APITimeoutError"):
        return ModelError("It did not answer in time.", "unanswered", _LOG)
    if name == "APIConnectionError":
        remedy = "Start it, or correct MEMDESK_OPENAI_BASE_URL."
        return ModelError("Its endpoint cannot be reached.", "unanswered", remedy)
    return ModelError(f"It raised {name}.", "unanswered")


def by_status(status: int, said: str = "") -> ModelError:
    def error(cause: str, remedy: str, kind: Kind) -> ModelError:
        found = ModelError(f"Its endpoint {cause} (status {status}).", kind, remedy)
        found.status, found.said = status, said
        return found

    if status in _UNAVAILABLE:
        return error(*_UNAVAILABLE[status], "unavailable")
    if status in _GATEWAY_STATUSES:
        return error("got no answer from the model", _LOG, "unanswered")
    if status >= 500:  # llama.cpp refuses a long text with such a status.
        return error("failed", _LOG, "refused")
    if status == 403:  # A firewall may object to one text.
        return error("denied access", "Check the key's rights to this model.", "refused")
    if _BAD_KEY.search(said):  # Gemini answers a wrong key with 400.
        return error("refused the key", _KEY, "refused")
    return error("refused the request", "Check the model's name, and that it is of this kind.", "refused")
