"""What the framework adapters share: fitting a framework's own messages on a desk, and the recall tools."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from zlib import crc32

from memdesk.desk import Desk
from memdesk.memory import Memory
from memdesk_desk import tools
from memdesk_desk.tokens import estimate_tokens
from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import check_count

T = TypeVar("T")
Json = dict[str, Any]

# The name, description and parameters of each recall tool.
TOOLS: list[Json] = [schema["function"] for schema in tools.schemas(blocks=False)]

_MARK = "of"
_MAX_TOKENS = 1_000_000_000


class Shown(NamedTuple, Generic[T]):
    """A message to send. The desk's own have no `source`; one that it cut has a `body` other than `given`."""

    body: Json
    given: Json | None
    source: T | None


@dataclass(frozen=True)
class Window:
    """How an adapter opens its desks. `reserve` is for the reply; tool schemas are added to it."""

    memory: Memory
    budget: int | None
    reserve: int
    counter: Callable[[str], int] | None

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_count("budget", self.budget, 1, _MAX_TOKENS)
        check_count("reserve", self.reserve, 0, _MAX_TOKENS)
        if self.counter is not None and not callable(self.counter):
            raise InvalidInputError("counter: must be a function from a string to a whole number of tokens")

    def desk(self, session: str, scope: str, reserve: int | None = None) -> Desk:
        return self.memory.desk(session, self.budget, scope, self.counter, reserve=reserve)

    def fit(
        self, session: str, scope: str, history: Iterable[tuple[Json, T]], schemas: Iterable[object]
    ) -> list[Shown[T]]:
        """`history` pairs each message in the desk's shape with what it was made from."""
        count = self.counter or estimate_tokens
        reserve = self.reserve + sum(count(as_text(schema)) for schema in schemas)
        marked = dict(_marked(history))
        prompt = self.desk(session, scope, reserve).fit(
            body | {_MARK: mark} for mark, (body, _) in marked.items()
        )
        return [Shown(body, *marked.get(body.pop(_MARK, ""), (None, None))) for body in prompt]

    def run_tool(self, session: str, scope: str, name: str, arguments: Json | str) -> str:
        call = {"id": name, "function": {"name": name, "arguments": arguments}}
        return str(self.desk(session, scope).run_tool(call)["content"])


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def function_call(id: object, name: object, arguments: str) -> Json:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _marked(history: Iterable[tuple[Json, T]]) -> Iterator[tuple[str, tuple[Json, T]]]:
    """A mark leads from the prompt back to the source. It is not a position, which would change, and have
    the desk archive the chat over again, whenever the history is trimmed at its start."""
    seen: Counter[int] = Counter()
    for body, source in history:
        code = crc32(as_text(body).encode(errors="replace")) % 100_000
        seen[code] += 1
        yield f"{code}.{seen[code]}", (body, source)
