"""Which extractor a process uses."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from inspect import iscoroutinefunction, signature
from itertools import islice
from pkgutil import resolve_name

from memdesk_recall import endpoint
from memdesk_recall.embedders import name_of
from memdesk_store.errors import ConfigurationError, InvalidInputError
from memdesk_store.settings import Settings
from memdesk_workers.extraction.facts import MAX_FACTS
from memdesk_workers.extraction.interface import Batch, Extractor, ExtractorLike, Reply
from memdesk_workers.extraction.remote import OpenAIExtractor


class _Function:
    """An extractor that calls a user's function."""

    def __init__(self, function: ExtractorLike) -> None:
        self.name, self._function = name_of(function), function
        if iscoroutinefunction(function):
            raise ConfigurationError(f"The extractor {self.name} must be a plain function, not an async one.")
        try:
            with suppress(ValueError):  # Some callables have no signature.
                signature(function).bind([], [])
        except TypeError:
            raise ConfigurationError(
                f"The extractor {self.name} must take messages and known facts."
            ) from None

    def read(self, batch: Batch) -> Reply:
        # The function gets copies, as it may change the lists.
        facts = self._function(list(batch.messages), list(batch.known))
        several = isinstance(facts, Iterable) and not isinstance(facts, str | bytes | Mapping)
        return Reply(list(islice(facts, MAX_FACTS + 1)) if several else facts)


def check(given: object) -> None:
    if not (given is None or isinstance(given, str) or callable(given)):
        raise InvalidInputError(
            "extractor: must be a function from messages and known facts to facts, or a name"
        )


def choose(settings: Settings, given: ExtractorLike | str | None = None) -> Extractor | None:
    """The extractor that is given or set, if any. A name is `openai:MODEL`, `module:function` or `none`."""
    if callable(given):
        return _Function(given)
    if not (name := given or settings.extractor) or name.lower() == "none":
        return None
    if name.startswith(endpoint.PREFIX):
        return OpenAIExtractor(name.removeprefix(endpoint.PREFIX), settings)
    try:
        function = resolve_name(name) if ":" in name else None
    except Exception as error:  # noqa: BLE001 - importing runs the module, which may raise anything
        raise ConfigurationError(f"The extractor {name} cannot be imported: {error!r}") from None
    if not callable(function):
        raise ConfigurationError(f"The extractor {name} must be openai:MODEL, or a function as module:name.")
    return _Function(function)
