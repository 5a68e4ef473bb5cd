"""Reads the body of a restore."""

import json
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from memdesk import InvalidInputError
from memdesk._frontends.http.bodies import Json
from memdesk._frontends.http.errors import TOO_DEEP

# The largest allowed body cannot hold this many real export records, so only a bad body reaches the limit.
MAX_RECORDS = 700_000


def records_of(body: object) -> list[Json]:
    # A body that was not sent as application/json is still bytes.
    records = list(islice(_lines(body), MAX_RECORDS + 1)) if isinstance(body, bytes) else body
    if not isinstance(records, list):
        raise InvalidInputError("body: Input should be a valid list")
    if len(records) > MAX_RECORDS:
        raise InvalidInputError(f"body: is over the limit of {MAX_RECORDS:,} records")
    for position, record in enumerate(records):
        if not isinstance(record, dict):
            raise InvalidInputError(f"{position}: Input should be a valid dictionary")
    return records


def _lines(body: bytes) -> Iterator[Json]:
    for number, line in enumerate(BytesIO(body), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except RecursionError:
                raise InvalidInputError(f"body: line {number} {TOO_DEEP}") from None
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise InvalidInputError(
                    f"body: line {number} is not a JSON object. Send an export as it is, or a list as JSON."
                )
            yield record
