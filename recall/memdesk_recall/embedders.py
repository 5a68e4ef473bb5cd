"""Models that turn texts into vectors. Making one loads nothing; the first `embed` does."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from memdesk_recall import device, endpoint
from memdesk_recall.failures import ModelError, by_status, diagnose, says_too_long
from memdesk_store.errors import ConfigurationError, InvalidInputError
from memdesk_store.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Matrix: TypeAlias = "NDArray[np.float32]"

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_WRONG_PATH = "Correct MEMDESK_OPENAI_BASE_URL, which usually ends in /v1."
_E5 = re.compile(r"\be5-(?:small|base|large)(?:-v2)?$")
_MEANINGLESS = (
    "qwxz",
    "asdf jkl",
    "zzkq vrrp",
    "blorf snib wug",
    "fhqwgd",
    "xkcv mnbt plkj",
    "ooga zib",
    "j7k2 q9x",
)

# A tokenizer cannot be shared between threads, and one batch already uses every core.
_local_models = Lock()


class Embedder(Protocol):
    """The protocol for your own embedding model, to pass as `Memory(embedder=...)`.

    Any object with a `name` and an `embed` method will do; it need not inherit from this class. If it also
    has a method `embed_queries(texts)`, search queries are embedded with that. `Memory` also accepts a plain
    function from a list of texts to their vectors.

    If the model raises, memdesk logs a warning and searches by keywords alone for a while.
    """

    @property
    def name(self) -> str:
        """The name under which the vectors are stored. Change it whenever the model changes."""

    def embed(self, texts: Sequence[str], /) -> Matrix:
        """Return a matrix with one vector for each text, in order.

        All vectors must have the same number of finite values. memdesk scales each to unit length.
        """


EmbedderLike: TypeAlias = Embedder | Callable[[list[str]], Any]


class LocalEmbedder:
    """A sentence-transformers model, by its name on the Hugging Face Hub or from a folder."""

    def __init__(self, model: str = DEFAULT_MODEL, on_device: str | None = None) -> None:
        folder = Path(model).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else model
        self._device = device.for_embedder(on_device)
        self._noise: Matrix | None = None

    def embed(self, texts: Sequence[str]) -> Matrix:
        return self._encode(texts, self.passage_prompt())

    def embed_query_and_noise(self, query: str) -> Matrix:
        """The query's vector, and the direction in which the model puts queries that mean nothing."""
        prompt = self._prompt("query")
        if self._noise is None:
            self._noise = unit_rows([self._encode(_MEANINGLESS, prompt).mean(axis=0)], 1)
        return unit_rows([*self._encode([query], prompt), *self._noise], 2)

    def passage_prompt(self) -> str:
        return self._prompt("passage", "document", "corpus")

    def _prompt(self, *names: str) -> str:
        with _local_models:
            prompts = _load(self.name, self._device).prompts
        # The E5 models need prompts, and do not declare them.
        implied = f"{names[0]}: " if _E5.search(self.name) else ""
        return next((str(prompts[name]) for name in names if prompts.get(name)), implied)

    def _encode(self, texts: Sequence[str], prompt: str) -> Matrix:
        with _local_models:
            model = _load(self.name, self._device)
            vectors = model.encode(list(texts), prompt=prompt or None, show_progress_bar=False)
        return unit_rows(vectors, len(texts))


class OpenAIEmbedder:
    """A model behind the endpoint that the settings name."""

    def __init__(self, model: str, settings: Settings) -> None:
        self.name = endpoint.PREFIX + model
        self._model, self._settings = model, settings

    def embed(self, texts: Sequence[str]) -> Matrix:
        return unit_rows(_in_order(self._request(list(texts)), len(texts)), len(texts))

    def _request(self, texts: list[str]) -> Any:
        statuses = []

        def on_response(response: Any) -> None:
            statuses.append(response.status_code)
            # llama.cpp refuses a long text with this status, so a retry would only fail again.
            if response.status_code == 500 and says_too_long(response.read().decode(errors="replace")):
                response.headers["x-should-retry"] = "false"

        # The client's time-out applies to each read, so a reply that trickles in needs an overall limit.
        patience = self._settings.openai_timeout_seconds * (self._settings.openai_retries + 1)
        with ExitStack() as stack:
            # A client of its own each time, as a pooled connection would not survive a fork.
            client = stack.enter_context(endpoint.client(self._settings, on_response))
            from openai import OpenAIError

            stack.callback((pool := ThreadPoolExecutor(1)).shutdown, wait=False)
            create = client.embeddings.with_raw_response.create
            asked = pool.submit(lambda: create(model=self._model, input=texts, encoding_format="float"))
            try:
                return asked.result(patience).http_response.json()
            except TimeoutError as error:
                # The client may have spent the time waiting, as the endpoint asked it to.
                raise (by_status(429) if statuses[-1:] == [429] else diagnose(error)) from None
            except OpenAIError as error:
                raise diagnose(error) from None
            except ValueError:
                raise ModelError("Its endpoint did not answer with JSON.", remedy=_WRONG_PATH) from None


def _in_order(reply: Any, count: int) -> list[Any]:
    """The reply's vectors in the order of the texts. The API promises an index for each, but no order.

    Gemini leaves out the index 0. Any other missing index raises, so that the texts are sent in smaller
    batches, and at last singly, where no index is needed.
    """
    try:
        items = [(item.get("index") or 0, item["embedding"]) for item in reply["data"]]
    except (AttributeError, KeyError, TypeError):
        raise ModelError("Its endpoint did not answer with embeddings.", remedy=_WRONG_PATH) from None
    if len(items) != count or count == 1:
        return [vector for _, vector in items]
    placed = {index: vector for index, vector in items if type(index) is int and 0 <= index < count}
    if len(placed) != count:
        raise ModelError("Its endpoint did not say which vector belongs to which text.")
    return [placed[at] for at in range(count)]


class _UserEmbedder:
    """A user's own model or function as an `Embedder`, with its vectors checked and its errors wrapped."""

    def __init__(self, given: object) -> None:
        embed = getattr(given, "embed", given)
        if not callable(embed):
            raise InvalidInputError(
                "embedder: must have an `embed` method, or be a function from texts to vectors"
            )
        self._embed, self._embed_queries = embed, getattr(given, "embed_queries", embed)
        self.name = name_of(given)

    def embed(self, texts: Sequence[str]) -> Matrix:
        return _called(self._embed, texts)

    def embed_queries(self, texts: Sequence[str]) -> Matrix:
        return _called(self._embed_queries, texts)


def _called(embed: Callable[[list[str]], Any], texts: Sequence[str]) -> Matrix:
    try:
        return unit_rows(embed(list(texts)), len(texts))
    except ModelError as error:
        raise ModelError(str(error), "unanswered") from None
    except Exception as error:  # noqa: BLE001 - a model may raise anything
        raise diagnose(error) from None


def name_of(model: object) -> str:
    """The model's `name`, or else the qualified name of its function or class."""
    named: Any = model if hasattr(model, "__qualname__") else type(model)
    # Every lambda has the same name.
    line = f":{named.__code__.co_firstlineno}" if getattr(named, "__name__", "") == "<lambda>" else ""
    return str(getattr(model, "name", None) or f"{named.__module__}.{named.__qualname__}{line}")


def choose(settings: Settings, given: EmbedderLike | None = None) -> Embedder | None:
    """The embedder that is given or set. Failing that, the default if the `semantic` extra is installed."""
    if given is not None:
        return _UserEmbedder(given)
    if (model := settings.embedder) is None:
        return LocalEmbedder(on_device=settings.device) if find_spec("sentence_transformers") else None
    if model.startswith(endpoint.PREFIX):
        return OpenAIEmbedder(model.removeprefix(endpoint.PREFIX), settings)
    return None if model.lower() == "none" else LocalEmbedder(model, settings.device)


def unit_rows(vectors: Any, count: int) -> Matrix:
    import numpy as np

    try:
        matrix = np.array(list(vectors), np.float32)
    except (TypeError, ValueError):
        matrix = np.empty(0, np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
        raise ModelError("The model did not answer with one vector of finite numbers for each text.")
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-30)
    return matrix


@cache
def _load(model: str, on_device: str | None) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise ConfigurationError("A local model needs memdesk's `semantic` extra.") from None
    disable_progress_bar()
    if on_device:
        device.usable(on_device)
    try:
        # Once it has been downloaded, a slow or absent network must not hold up every start.
        return SentenceTransformer(model, device=on_device, local_files_only=True)
    except (OSError, ValueError):
        pass
    try:
        return SentenceTransformer(model, device=on_device)
    except (OSError, ValueError) as error:
        raise ConfigurationError("It is not a model's folder, and could not be downloaded.") from error
