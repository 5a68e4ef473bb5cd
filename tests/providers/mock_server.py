"""What the providers' mocks share: a record of requests, and the agent's script."""

import base64
import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.loopback import Loopback
from tests.support.refusals import Refusal, refusal_of


def digest(value) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def opaque(value, length: int) -> str:
    """Text that looks encrypted, and is always the same for one value."""
    return base64.b64encode(hashlib.shake_256(digest(value).encode()).digest(length)).decode()[:length]


@dataclass(frozen=True)
class Script:
    """What the agent does in each reply. Replies are numbered from 1, and a period of 0 means never."""

    tool: str = "look"
    arguments: Callable[[int], dict] = lambda number: {"query": f"flight LH{number}"}
    answer_every: int = 4
    two_calls_every: int = 3
    text_with_calls_every: int = 5
    # From this reply on there are only answers, which ends a loop that a framework runs.
    answer_from: int | None = None

    def calls(self, number: int) -> list[tuple[str, str, dict]]:
        """The id, tool and arguments of each call in a reply."""
        if is_due(number, self.answer_every) or (self.answer_from is not None and number >= self.answer_from):
            return []
        count = 2 if is_due(number, self.two_calls_every) else 1
        return [(f"{number}_{index}", self.tool, self.arguments(number)) for index in range(count)]

    def text(self, number: int) -> str | None:
        if not self.calls(number):
            return f"Answer {number}: the flight has seats."
        return f"I will look up flight {number}." if is_due(number, self.text_with_calls_every) else None

    def thinking(self, number: int) -> str:
        return f"Thought {number}: I should check the seats before I answer."


def is_due(number: int, period: int) -> bool:
    return period > 0 and number % period == 0


class Mock(Loopback):
    """A provider's endpoint, which listens inside a `with` block. It does not stream.

    `requests` holds the body of every request, refused or not. `replies` counts the accepted ones, and
    `tool_rounds` counts the replies that called a tool.
    """

    path: str

    def __init__(self, script: Script | None = None):
        super().__init__()
        self.script = script or Script()
        self.requests: list[dict] = []
        self.refusals: list[Refusal] = []
        self.replies = 0
        self.tool_rounds = 0
        self._lock = threading.Lock()

    def check(self, body: dict) -> None:
        raise NotImplementedError

    def reply(self, body: dict, number: int) -> dict:
        raise NotImplementedError

    def error(self, message: str) -> dict:
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}

    def next_calls(self, number: int) -> list[tuple[str, str, dict]]:
        calls = self.script.calls(number)
        self.tool_rounds += bool(calls)
        return calls

    def handle(self, body: dict) -> tuple[int, dict]:
        """The status and the body of the answer to a request."""
        with self._lock:
            self.requests.append(body)
            if refusal := refusal_of(self.check, body):
                self.refusals.append(refusal)
                return 400, self.error(refusal.message)
            self.replies += 1
            return 200, self.reply(body, self.replies)

    def respond(self, request):
        known = request.path.partition("?")[0] == self.path
        return self.handle(request.body) if known else (404, self.error("Not found."))

    @property
    def url(self) -> str:
        """The base URL that the provider's own client takes."""
        return f"{self.origin}/v1"
