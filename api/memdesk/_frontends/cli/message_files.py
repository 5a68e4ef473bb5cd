"""The messages in a file: a JSON list, an object that has them under "messages", or JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import BinaryIO

from memdesk import InvalidInputError
from memdesk._api.importing.source import MAX_DOCUMENT_CHARS, open_source
from memdesk_gate.utterances import utterances
from memdesk_store.limits import MAX_MESSAGES

# What is skipped between values: space, commas, byte order marks, comments and a Markdown fence.
_GAP = re.compile(r"(?:[\s,\ufeff]+|//.*|```\w*)*+").match
_DECODER = json.JSONDecoder(strict=False)
_NAMED = 5


def read_messages(file: BinaryIO, encoding: str, warn: Callable[[str], object]) -> list[object]:
    with open_source(file, encoding) as source:
        text = source.whole(MAX_DOCUMENT_CHARS, "for one conversation. Use `memdesk import`.")
    values = list(islice(_values(text), MAX_MESSAGES + 1))
    if not values:
        raise InvalidInputError("The file is empty.")
    if len(values) == 1 and _is_conversation(values[0][1]):
        return _messages_of(values[0][1], warn)
    for line, value in values:
        if _is_conversation(value):
            raise InvalidInputError(
                f"Line {line}: a whole conversation begins here, and the file holds more. "
                "Give each conversation a call of its own."
            )
        try:
            utterances([value])
        except InvalidInputError as error:
            raise InvalidInputError(f"Line {line}: {str(error).removeprefix('Message 0: ')}") from None
    return [value for _, value in values]


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each JSON value, with the line on which it begins."""
    line, counted_to, end = 1, 0, 0
    while (gap := _GAP(text, end)) and (start := gap.end()) < len(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InvalidInputError(
                f"Line {error.lineno}, column {error.colno}: the file is not valid JSON "
                f"({error.msg.removesuffix(' at')}). Nothing was added. "
                'A message looks like {"role": "user", "content": "I like tea."}.'
            ) from None
        except (ValueError, RecursionError):
            raise InvalidInputError(
                f"Line {line}: the JSON is nested too deeply, or holds a number that is too long."
            ) from None
        yield line, value


def _is_conversation(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and "messages" in value)


def _messages_of(conversation: object, warn: Callable[[str], object]) -> list[object]:
    if isinstance(conversation, dict):
        if others := [name[:50] for name in conversation if name != "messages"]:
            warn(
                f'Only "messages" is read from the file, and not: {", ".join(others[:_NAMED])}. '
                "Give a scope, a session or a time as a flag."
            )
        conversation = conversation["messages"]
    if not isinstance(conversation, list):
        raise InvalidInputError('"messages" must be a list of messages.')
    return conversation
