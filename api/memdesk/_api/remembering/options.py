"""The options that an adapter's `remember` argument takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from memdesk_store.errors import InvalidInputError
from memdesk_store.limits import MAX_SEARCH_SCOPES, MAX_TOKENS, check_count, check_flag, check_scope


@dataclass(frozen=True, kw_only=True)
class RememberOptions:
    """How `DeskMiddleware` or `DeskSession` uses long-term memory. Pass it as their `remember` argument.

    `remember=True` is the same as `RememberOptions()`.

    - `recall` puts a block of relevant memories before each user message.
    - `add` stores what the user and the assistant said in each turn.
    - `tools` gives the model the tools `memory_remember` and `memory_search`.
    - `budget` is the most tokens that one block may take. The default is an eighth of the small desk (the
      part of the prompt that is not pinned), up to 2,000. A block never gets more than half of the small
      desk.
    - `extra_scopes` are further scopes to recall from, which are never written to. For `DeskMiddleware`, each
      may also be a function from a run's config to a scope's name.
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
