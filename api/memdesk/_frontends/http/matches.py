"""The route that finds a query's words in texts, so that a client can highlight them."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from memdesk import InvalidInputError
from memdesk._frontends.http.access import MAX_BATCH, Reading
from memdesk._frontends.http.bodies import Body
from memdesk_store.limits import check_query
from memdesk_text.matches import matches as spans_in

router = APIRouter(tags=["memories"])

MAX_CHARS = 250_000


class Found(Body):
    query: str
    texts: Annotated[list[str], Field(max_length=MAX_BATCH)]


@router.post("/matches")
def matches(_: Reading, body: Found) -> list[list[list[int]]]:
    """For each text, the start and end of each place that has a word of the query, in code points."""
    if len(body.query) + sum(map(len, body.texts)) > MAX_CHARS:
        raise InvalidInputError(f"texts: with the query, they may have {MAX_CHARS:,} characters at most")
    return [list(map(list, spans)) for spans in spans_in(check_query(body.query), body.texts)]
