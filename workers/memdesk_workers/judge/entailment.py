"""A natural language inference model from the Hugging Face Hub or a folder, loaded once a process."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

from memdesk_store.errors import ConfigurationError

_MAX_TOKENS = 512
_BATCH_TOKENS = 768

# A tokenizer cannot be shared between threads, and one batch already uses every core.
_in_use = Lock()


class Odds(NamedTuple):
    """The probabilities that a premise entails a hypothesis, and that it contradicts it."""

    entails: float
    contradicts: float


def infer(model: str, pairs: Sequence[tuple[str, str]]) -> list[Odds]:
    """A pair too long for the model gets no odds either way: cut short, it might lose its difference."""
    if not pairs:
        return []
    with _in_use:
        return _load(model).infer(pairs)


class _Model:
    def __init__(self, tokenizer: Any, network: Any) -> None:
        labels = {label.lower(): at for at, label in network.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ConfigurationError("Its labels must include entailment and contradiction.")
        self._columns = [labels["entailment"], labels["contradiction"]]
        self._tokenizer, self._network = tokenizer, network.eval()
        self._limit = min(_MAX_TOKENS, tokenizer.model_max_length)
        # Half precision is slow on a CPU. The vocabulary is most of the weights and is only looked up,
        # so it stays as it is in the file, where processes share it.
        vocabulary = network.get_input_embeddings()
        stored = vocabulary.weight.data
        vocabulary.weight.data = stored[:0]
        network.float()
        vocabulary.weight.data = stored
        vocabulary.register_forward_hook(lambda _module, _tokens, vectors: vectors.float())

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Odds]:
        import torch

        premises, hypotheses = zip(*pairs, strict=True)
        encoded = self._tokenizer(list(premises), list(hypotheses), split_special_tokens=True, verbose=False)
        lengths = [len(tokens) for tokens in encoded["input_ids"]]
        waiting = sorted((at for at, n in enumerate(lengths) if n <= self._limit), key=lengths.__getitem__)
        odds = [Odds(0.0, 0.0)] * len(pairs)
        while waiting:
            longest = lengths[waiting[-1]]
            batch = [waiting.pop() for _ in range(min(len(waiting), _BATCH_TOKENS // longest))]
            inputs = self._tokenizer.pad(
                {name: [values[at] for at in batch] for name, values in encoded.items()}, return_tensors="pt"
            )
            _narrow_positions(self._network, longest)
            with torch.inference_mode():
                found = self._network(**inputs).logits.softmax(-1)[:, self._columns].tolist()
            for at, both in zip(batch, found, strict=True):
                odds[at] = Odds(*both)
        return odds


def _narrow_positions(network: Any, length: int) -> None:
    """DeBERTa works through all 512 of its relative positions in every layer, however short the input.

    Showing it only those that can occur gives the same answers in half to two thirds of the time.
    """
    encoder = getattr(network.base_model, "encoder", None)
    if network.config.model_type != "deberta-v2" or getattr(encoder, "position_buckets", 0) <= 0:
        return
    assert encoder is not None
    attentions = [layer.attention.self for layer in encoder.layer]
    if hasattr(type(encoder), "get_rel_embedding") and all(hasattr(a, "pos_ebd_size") for a in attentions):
        middle = encoder.position_buckets
        span = min(length, middle)
        table = type(encoder).get_rel_embedding(encoder).detach()[middle - span : middle + span]
        encoder.get_rel_embedding = lambda: table
        for attention in attentions:
            attention.pos_ebd_size = span


@cache
def _load(model: str) -> _Model:
    try:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise ConfigurationError("A local model needs memdesk's `semantic` extra.") from None
    disable_progress_bar()

    def load(offline: bool) -> _Model:
        network = AutoModelForSequenceClassification.from_pretrained(model, local_files_only=offline)
        return _Model(AutoTokenizer.from_pretrained(model, local_files_only=offline), network)

    try:
        # Once it has been downloaded, a slow or absent network must not hold up every start.
        return load(offline=True)
    except (OSError, ValueError):
        pass
    try:
        return load(offline=False)
    except (OSError, ValueError) as error:
        raise ConfigurationError("It is not a model's folder, and could not be downloaded.") from error
