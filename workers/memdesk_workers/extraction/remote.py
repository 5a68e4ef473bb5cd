"""An extractor behind an OpenAI-compatible API."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from memdesk_recall import endpoint
from memdesk_store.errors import ConfigurationError
from memdesk_store.extraction import Usage
from memdesk_store.models import Row
from memdesk_store.settings import Settings
from memdesk_text.secrets import holds_secret
from memdesk_workers.extraction import prompt
from memdesk_workers.extraction.interface import Batch, ExtractorError, Reply

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types.chat import ChatCompletion

# The model sees only the start and the end of a longer message, since that is where a person's own words are
# when they paste a document.
_MESSAGE_CHARS, _CONTEXT_CHARS = 16_000, 1_000
# With these statuses the endpoint refuses the caller or the model, whatever the messages are.
_BLAMELESS = (401, 402, 403, 404, 429, 503)


def _object(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_FACT = _object(
    text={"type": "string"},
    sources={"type": "array", "items": {"type": "string"}},
    replaces={"type": ["string", "null"]},
    valid_from={"type": ["string", "null"]},
)
_SCHEMA = {"name": "facts", "strict": True, "schema": _object(facts={"type": "array", "items": _FACT})}


class OpenAIExtractor:
    """An extractor that asks a chat model.

    The model sees only short ids that are made for the batch, so it can name no row that it was not shown.
    """

    def __init__(self, model: str, settings: Settings) -> None:
        self.name = endpoint.PREFIX + model
        self._model, self._settings = model, settings
        own = settings.extractor_instructions
        self._instructions = prompt.INSTRUCTIONS + (prompt.OWNERS_INSTRUCTIONS + own if own else "")
        self._takes_schema = True

    def read(self, batch: Batch) -> Reply:
        messages = {f"m{number}": row for number, row in enumerate(batch.messages, 1)}
        known = {f"f{number}": row for number, row in enumerate(batch.known, 1)}
        asked = {
            "known": [
                {"id": id, "said": self._day(row.last_seen_at), "text": _shortened(row.text, _CONTEXT_CHARS)}
                for id, row in known.items()
            ],
            "earlier": [self._turn(row, _CONTEXT_CHARS) for row in batch.earlier],
            "messages": [{"id": id} | self._turn(row, _MESSAGE_CHARS) for id, row in messages.items()],
        }
        reply = self._ask(json.dumps(asked, ensure_ascii=False))
        usage = _usage(reply)
        try:
            choice = reply.choices[0]
            if choice.finish_reason in ("length", "content_filter"):
                raise ExtractorError(f"Its reply was cut off ({choice.finish_reason}).", usage)
            facts = _parsed(choice.message.content or "")
            return Reply(
                list(_translated(facts if isinstance(facts, list) else facts["facts"], messages, known)),
                usage,
            )
        except (AttributeError, IndexError, KeyError, TypeError, ValueError, RecursionError):
            raise ExtractorError("It did not answer with the JSON asked for.", usage) from None

    def _turn(self, row: Row, most: int) -> dict[str, object]:
        at = row.created_at.astimezone(self._settings.timezone)
        speaker = {} if row.speaker == row.role else {"speaker": row.speaker}
        return {
            "role": row.role,
            **speaker,
            "at": f"{at:%Y-%m-%d %H:%M, %A}",
            "text": _shortened(row.text, most),
        }

    def _day(self, moment: datetime) -> str:
        return moment.astimezone(self._settings.timezone).date().isoformat()

    def _ask(self, content: str) -> "ChatCompletion":
        """Ask the model once.

        The queue does the retrying, so this request gets the time of all the retries.
        """
        patience = self._settings.openai_timeout_seconds * (self._settings.openai_retries + 1)
        with ExitStack() as stack:
            try:
                client = stack.enter_context(endpoint.client(self._settings))
            except ConfigurationError as error:
                raise ExtractorError(str(error), blameless=True) from None
            from openai import APIConnectionError, APIStatusError, APITimeoutError

            # The client's time-out applies to each read, so a reply that trickles in would never time out.
            stack.callback((pool := ThreadPoolExecutor(1)).shutdown, wait=False)
            once = client.with_options(timeout=patience, max_retries=0)
            try:
                return pool.submit(self._request, once, content).result(patience)
            except (TimeoutError, APITimeoutError):
                raise ExtractorError(f"It did not answer within {patience:g} seconds.") from None
            except APIConnectionError:
                raise ExtractorError("Its endpoint cannot be reached.", blameless=True) from None
            except APIStatusError as error:
                status = error.status_code
                raise ExtractorError(
                    f"Its endpoint answered with status {status}.", blameless=status in _BLAMELESS
                ) from None

    def _request(self, client: "OpenAI", content: str) -> "ChatCompletion":
        from openai import BadRequestError, UnprocessableEntityError

        messages: Any = [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": content},
        ]
        if self._takes_schema:
            with suppress(BadRequestError, UnprocessableEntityError):
                form: Any = {"type": "json_schema", "json_schema": _SCHEMA}
                return client.chat.completions.create(
                    response_format=form, model=self._model, messages=messages
                )
        reply = client.chat.completions.create(model=self._model, messages=messages)
        # The request worked without the schema, so it was the schema that the endpoint refused.
        self._takes_schema = False
        return reply


def _parsed(content: str) -> Any:
    """Parse a reply. Plain JSON is tried first, as a fact may quote the tag that ends a model's thinking."""
    with suppress(ValueError):
        return json.loads(content)
    return endpoint.json_reply(content)


def _translated(
    facts: Sequence[Mapping[str, Any]], messages: Mapping[str, Row], known: Mapping[str, Row]
) -> Iterator[dict[str, object]]:
    """Replace short ids with the store's. Facts that hold a secret are dropped, as a model may disobey."""
    if not isinstance(facts, list):
        raise TypeError
    for fact in facts:
        sources, replaced = fact.get("sources") or [], known.get(str(fact.get("replaces")))
        if not holds_secret(fact["text"]):
            yield {
                "text": fact["text"],
                "sources": [
                    messages[id].id
                    for id in ([sources] if isinstance(sources, str) else map(str, sources))
                    if id in messages
                ],
                "replaces": replaced and replaced.id,
                "valid_from": _date(fact.get("valid_from")),
            }


def _date(given: object) -> date | None:
    """Parse a date, or return None. The fact is worth keeping anyway, and its text has the date as well."""
    with suppress(ValueError):
        day = date.fromisoformat(str(given)[:10])
        return day if 1 < day.year < 9999 else None
    return None


def _usage(reply: object) -> Usage:
    counts = (
        getattr(getattr(reply, "usage", None), name, 0) for name in ("prompt_tokens", "completion_tokens")
    )
    return Usage(*(count if isinstance(count, int) and 0 < count < 10**9 else 0 for count in counts))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-most // 2 :]}"
