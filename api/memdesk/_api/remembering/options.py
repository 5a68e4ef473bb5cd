"""The variations of an adapter's `remember` argument."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import MAX_SEARCH_SCOPES, MAX_TOKENS, check_count, check_flag, check_scope


@dataclass(frozen=True, kw_only=True)
class RememberOptions:
    """What an adapter does with long-term memory. `remember=True` stands for these defaults.

    `recall` puts a block of memories before each user turn, of `budget` tokens at most. `add` stores each
    exchange. `tools` offers the model `memory_remember` and `memory_search`. `extra_scopes` are read as well
    and never written; for LangChain, each may be a function from a run's config to a name.
    """

    recall: bool = True
    add: bool = True
    tools: bool = False
    budget: int | None = None
    extra_scopes: Sequence[str | Callable[[Any], str]] = ()

    def __post_init__(self) -> None:
        for name in ("recall", "add", "tools"):
            check_flag(name, getattr(self, name))
        if self.budget is not None:
            check_count("budget", self.budget, 1, MAX_TOKENS)
        if not isinstance(self.extra_scopes, list | tuple) or len(self.extra_scopes) >= MAX_SEARCH_SCOPES:
            raise InvalidInputError(f"extra_scopes: must be a list of up to {MAX_SEARCH_SCOPES - 1} scopes")
        scopes = tuple(each if callable(each) else check_scope(each) for each in self.extra_scopes)
        object.__setattr__(self, "extra_scopes", scopes)


def options_of(remember: object) -> RememberOptions:
    if isinstance(remember, bool):
        return RememberOptions(recall=remember, add=remember)
    if not isinstance(remember, RememberOptions):
        raise InvalidInputError("remember: must be True, False or a RememberOptions")
    return remember
