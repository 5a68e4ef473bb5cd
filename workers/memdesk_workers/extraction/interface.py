"""What an extractor is given, and what it answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, NotRequired, Protocol, TypeAlias, TypedDict

from memdesk_store.extraction import Usage
from memdesk_store.models import Row


class Fact(TypedDict):
    """One fact that your own extractor function returns, as a dict. Only `text` is required.

    The function is given as `Memory(extractor=...)`. It is called with the new messages and the known facts,
    as two lists of `Row`, and returns a list of these dicts or of plain strings.

    - `text` is the fact, as a sentence that stands on its own.
    - `sources` has the ids of the messages that it comes from. If it names none of them, the fact cites those
      that share the most words with it.
    - `replaces` is the id of a known fact that this one makes out of date. Any other id is ignored.
    - `valid_from` is when the fact began to hold, if not when it was said.
    - `importance`, from 0 to 1, settles near ties in a search.
    """

    text: str
    sources: NotRequired[Sequence[str]]
    replaces: NotRequired[str | None]
    valid_from: NotRequired[datetime | None]
    importance: NotRequired[float | None]


# A user's extractor function. It takes new messages and some stored facts, and returns new facts.
ExtractorLike: TypeAlias = Callable[[list[Row], list[Row]], Iterable[Fact | Mapping[str, Any] | str]]


class Batch(NamedTuple):
    """What an extractor is given: the new `messages`, and the `known` facts that they may replace.

    The `earlier` messages have been read before, and only help it to understand the new ones.
    """

    messages: list[Row]
    known: list[Row]
    earlier: list[Row]


class Reply(NamedTuple):
    """What an extractor returned. Its `facts` have not been validated yet."""

    facts: object
    usage: Usage = Usage()


class Extractor(Protocol):
    """The interface that the job calls, whether a model's endpoint or a user's function is behind it."""

    name: str

    def read(self, batch: Batch) -> Reply: ...


class ExtractorError(Exception):
    """A call to the extractor failed. The error's message never quotes a stored text.

    `blameless` means that the messages were not the cause: any others would have failed too.
    """

    def __init__(self, message: str, usage: Usage | None = None, *, blameless: bool = False) -> None:
        super().__init__(message)
        self.usage, self.blameless = usage or Usage(), blameless
