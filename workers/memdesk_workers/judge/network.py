"""A natural language inference model from the Hugging Face Hub or a folder, loaded once a process."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from memdesk_store.errors import ConfigurationError
from memdesk_workers.judge.interface import Texts

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
DEFAULT_REVISION = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"

_MAX_TOKENS = 512
_BATCH_TOKENS = 768


class Network:
    """A loaded model and its tokenizer. It is not safe to use from two threads at once."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        labels = {label.lower(): at for at, label in model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ConfigurationError("Its labels must include entailment and contradiction.")
        self.entailment = labels["entailment"]
        self.model, self._tokenizer = model.eval().requires_grad_(False), tokenizer
        self._limit = min(_MAX_TOKENS, tokenizer.model_max_length)
        # Half precision is slow on a CPU. The vocabulary is most of the weights and is only looked up,
        # so it stays as it is in the file, where processes share it.
        vocabulary = model.get_input_embeddings()
        stored = vocabulary.weight.data
        vocabulary.weight.data = stored[:0]
        model.float()
        vocabulary.weight.data = stored
        vocabulary.register_forward_hook(lambda _module, _tokens, vectors: vectors.float())

    def digest(self) -> str:
        """A hash of a sample of every weight.

        It identifies a revision by its content, even in a local folder.
        """
        found = sha256()
        for name, weight in sorted(self.model.named_parameters()):
            found.update(name.encode() + weight.flatten()[:256].half().numpy().tobytes())
        return found.hexdigest()

    def batches(self, pairs: Sequence[Texts]) -> Iterator[tuple[list[int], Any]]:
        """Yield batches of pairs of similar length, each as its positions in `pairs` and the model's inputs.

        A pair that is too long for the model is left out, since truncating it might cut off the difference.
        """
        firsts, seconds = zip(*pairs, strict=True)
        encoded = self._tokenizer(list(firsts), list(seconds), split_special_tokens=True, verbose=False)
        lengths = [len(tokens) for tokens in encoded["input_ids"]]
        waiting = sorted((at for at, n in enumerate(lengths) if n <= self._limit), key=lengths.__getitem__)
        while waiting:
            longest = lengths[waiting[-1]]
            batch = [waiting.pop() for _ in range(min(len(waiting), _BATCH_TOKENS // longest))]
            chosen = {name: [values[at] for at in batch] for name, values in encoded.items()}
            self.narrow_positions(longest)
            yield batch, self._tokenizer.pad(chosen, return_tensors="pt")

    def narrow_positions(self, length: int) -> None:
        """Limit DeBERTa to the relative positions that can occur in an input of this length.

        Otherwise it works through all 512 in every layer. This gives the same answers in half to two thirds
        of the time. It reaches into transformers, so that library's version is bounded and a test compares
        the answers.
        """
        encoder = getattr(self.model.base_model, "encoder", None)
        if self.model.config.model_type != "deberta-v2" or getattr(encoder, "position_buckets", 0) <= 0:
            return
        assert encoder is not None
        middle = encoder.position_buckets
        span = min(length, middle)
        table = type(encoder).get_rel_embedding(encoder).detach()[middle - span : middle + span]
        encoder.get_rel_embedding = lambda: table
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = span


def revision(name: str) -> str:
    return DEFAULT_REVISION if name == DEFAULT_MODEL else "main"


def load(name: str) -> Network:
    try:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise ConfigurationError("A local model needs memdesk's `semantic` extra.") from None
    disable_progress_bar()

    def attempt(offline: bool) -> Network:
        options = {"local_files_only": offline, "revision": revision(name)}
        model = AutoModelForSequenceClassification.from_pretrained(name, **options)
        return Network(AutoTokenizer.from_pretrained(name, **options), model)

    try:
        # Once it has been downloaded, a slow or absent network must not hold up every start.
        return attempt(offline=True)
    except (OSError, ValueError):
        pass
    try:
        return attempt(offline=False)
    except (OSError, ValueError) as error:
        raise ConfigurationError("It is not a model's folder, and could not be downloaded.") from error
