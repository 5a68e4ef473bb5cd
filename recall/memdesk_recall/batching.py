"""Gets vectors from a model whose limits are not known, by learning them from what it refuses."""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from sys import maxsize
from time import monotonic
from typing import TypeAlias

from memdesk_recall.embedders import Matrix
from memdesk_recall.failures import ModelError

# A text that any model can embed. If this fails too, the model is down and the other texts are not to blame.
CONTROL = "The door is open."
# Every model takes a text of this many bytes, so a shorter one is not refused for its length.
_ALWAYS_FITS = 128
# How long a learned limit is kept. It may have been raised since, or have come from a passing fault.
_REMEMBERED_SECONDS = 3600

# A text's vector, or why it has none.
Outcome: TypeAlias = "Matrix | ModelError"


class Batcher:
    """Embeds texts in batches, and splits a batch or shortens a text when the model refuses it.

    A failure is blamed on the texts only if the model embeds `CONTROL` straight afterwards. Threads may share
    one batcher, since what it has learned decides only how many requests are needed.
    """

    def __init__(self, embed: Callable[[Sequence[str]], Matrix], most: int = maxsize) -> None:
        self._embed, self._most = embed, most
        # While a refusal is being narrowed down, `_size` is less than the size that is known to work.
        self._size = self._working_size = most
        self._too_long, self._learned_at = inf, monotonic()
        self._texts_blamed = self._unanswered = 0
        # By a refused text's hash, how much of it to try next, so that a rate limit does not undo the search.
        self._lengths: dict[int, int] = {}

    def outcomes(self, texts: Sequence[str]) -> Iterator[Outcome]:
        """An outcome for each text, in order. An outage raises, but those already yielded are valid."""
        if monotonic() > self._learned_at + _REMEMBERED_SECONDS:
            self._size = self._working_size = self._most
            self._too_long, self._lengths, self._learned_at = inf, {}, monotonic()
        unanswered = self._unanswered
        yield from self._in_batches(texts)
        if self._unanswered == unanswered:
            self._unanswered = 0

    def _in_batches(self, texts: Sequence[str]) -> Iterator[Outcome]:
        while texts:
            size = self._size  # Another thread may change it.
            batch, texts = texts[:size], texts[size:]
            answer = self._ask([self._fitted(text) for text in batch])
            if not isinstance(answer, ModelError):
                if len(batch) == 1 and self._lengths.pop(hash(batch[0]), 0) > 0:
                    self._blame_text()
                yield from answer
            elif len(batch) == 1:
                yield self._alone(batch[0], answer)
            else:
                blamed = self._texts_blamed
                self._size, self._learned_at = (len(batch) + 1) // 2, monotonic()
                yield from self._in_batches(batch)
                if self._texts_blamed == blamed:  # The batch was too large: no text was to blame.
                    self._working_size = self._size

    def _alone(self, text: str, refusal: ModelError) -> Outcome:
        """The vector of as much of a refused text as the model takes."""
        key, text = hash(text), self._fitted(text)
        answer: Outcome = refusal
        if not refusal.too_long and key not in self._lengths:  # It may have been a passing fault.
            self._lengths[key] = len(text)
            answer = self._ask([text])
        while isinstance(answer, ModelError):
            if _bytes(text) <= (len(CONTROL) if answer.too_long else _ALWAYS_FITS):
                break
            if answer.too_long and _bytes(text) > _ALWAYS_FITS:
                self._too_long, self._learned_at = min(self._too_long, _bytes(text)), monotonic()
            text = _first_half(text)
            self._lengths[key] = len(text)
            answer = self._ask([text])
        self._lengths.pop(key, None)
        self._blame_text()
        return answer if isinstance(answer, ModelError) else answer[0]

    def _blame_text(self) -> None:
        self._texts_blamed += 1
        self._size = self._working_size

    def _fitted(self, text: str) -> str:
        text = text[: self._lengths.get(hash(text))]
        while _bytes(text) >= self._too_long:
            text = _first_half(text)
        return text

    def _ask(self, texts: Sequence[str]) -> "Matrix | ModelError":
        """The texts' vectors, or the error if the texts are to blame for it. Any other failure is raised."""
        try:
            return self._embed(texts)
        except ModelError as error:
            failure = error
        if failure.kind == "unanswered":
            self._unanswered += 1
        # No answer is first taken for an outage. If it happens again, the batch may be too slow, or one of
        # its texts may crash the model.
        if failure.kind == "unavailable" or (failure.kind == "unanswered" and self._unanswered == 1):
            raise failure
        self._embed([CONTROL])
        return failure


def _first_half(text: str) -> str:
    return text[: len(text) // 2]


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
