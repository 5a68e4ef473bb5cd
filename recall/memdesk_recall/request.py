"""What a search or a context is asked for."""

from dataclasses import dataclass
from datetime import tzinfo

from memdesk_recall.filters import Filter


@dataclass(frozen=True)
class Request:
    """The arguments of one search. `as_of` is in microseconds. Dates in the query are read in `zone`.

    A search shows a person whatever matches. One that is `for_prompt` leaves out the rows that match only
    faintly, and brings in the answers to questions and the current versions of what was replaced.
    """

    query: str
    scopes: list[str]
    wanted: Filter
    zone: tzinfo
    as_of: int | None = None
    history: bool = False
    for_prompt: bool = False
