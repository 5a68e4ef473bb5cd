"""Models that turn texts into vectors. Making one loads nothing; the first `embed` does."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from memdesk_recall import endpoint
from memdesk_store.errors import ConfigurationError, InvalidInputError
from memdesk_store.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Matrix: TypeAlias = "NDArray[np.float32]"

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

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
    @property
    def name(self) -> str:
        """Vectors are kept under it, so it must change whenever the model does."""

    def embed(self, texts: Sequence[str], /) -> Matrix:
        """A row of length 1 for each text."""


EmbedderLike: TypeAlias = Embedder | Callable[[list[str]], Any]


class LocalEmbedder:
    """A sentence-transformers model, by its name on the Hugging Face Hub or from a folder."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        folder = Path(model).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else model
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
            prompts = _load(self.name).prompts
        # The E5 models need prompts, and do not declare them.
        implied = f"{names[0]}: " if _E5.search(self.name) else ""
        return next((str(prompts[name]) for name in names if prompts.get(name)), implied)

    def _encode(self, texts: Sequence[str], prompt: str) -> Matrix:
        with _local_models:
            vectors = _load(self.name).encode(list(texts), prompt=prompt or None, show_progress_bar=False)
        return unit_rows(vectors, len(texts))


class OpenAIEmbedder:
    """A model behind the endpoint that the settings name."""

    def __init__(self, model: str, settings: Settings) -> None:
        self.name = endpoint.PREFIX + model
        self._model, self._settings = model, settings

    def embed(self, texts: Sequence[str]) -> Matrix:
        # A client of its own each time, as a pooled connection would not survive a fork.
        with endpoint.client(self._settings) as client:
            reply = client.embeddings.create(model=self._model, input=list(texts), encoding_format="float")
        return unit_rows(
            [item.embedding for item in sorted(reply.data, key=lambda item: item.index)], len(texts)
        )


class _Given:
    """A user's own model, held to the protocol."""

    def __init__(self, given: object) -> None:
        embed = getattr(given, "embed", given)
        if not callable(embed):
            raise InvalidInputError(
                "embedder: must have an `embed` method, or be a function from texts to vectors"
            )
        self._embed, self._embed_queries = embed, getattr(given, "embed_queries", embed)
        self.name = name_of(given)

    def embed(self, texts: Sequence[str]) -> Matrix:
        return unit_rows(self._embed(list(texts)), len(texts))

    def embed_queries(self, texts: Sequence[str]) -> Matrix:
        return unit_rows(self._embed_queries(list(texts)), len(texts))


def name_of(model: object) -> str:
    """Its `name`, or else that of its function or class."""
    named: Any = model if hasattr(model, "__qualname__") else type(model)
    # Every lambda has the same name.
    line = f":{named.__code__.co_firstlineno}" if getattr(named, "__name__", "") == "<lambda>" else ""
    return str(getattr(model, "name", None) or f"{named.__module__}.{named.__qualname__}{line}")


def choose(settings: Settings, given: EmbedderLike | None = None) -> Embedder | None:
    """With nothing given or set, the default model if the `semantic` extra is installed."""
    if given is not None:
        return _Given(given)
    if (model := settings.embedder) is None:
        return LocalEmbedder() if find_spec("sentence_transformers") else None
    if model.startswith(endpoint.PREFIX):
        return OpenAIEmbedder(model.removeprefix(endpoint.PREFIX), settings)
    return None if model.lower() == "none" else LocalEmbedder(model)


def unit_rows(vectors: Any, count: int) -> Matrix:
    import numpy as np

    matrix = np.array(list(vectors), np.float32)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size or not np.isfinite(matrix).all():
        raise ConfigurationError("The model did not answer with one vector of finite numbers for each text.")
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-30)
    return matrix


@cache
def _load(model: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise ConfigurationError("A local model needs memdesk's `semantic` extra.") from None
    disable_progress_bar()
    try:
        # Once it has been downloaded, a slow or absent network must not hold up every start.
        return SentenceTransformer(model, local_files_only=True)
    except (OSError, ValueError):
        pass
    try:
        return SentenceTransformer(model)
    except (OSError, ValueError) as error:
        raise ConfigurationError("It is not a model's folder, and could not be downloaded.") from error
