"""The local judge: the default model with memdesk's adapter, or any other model of entailment."""

import logging
from collections.abc import Sequence
from functools import cache
from math import exp, inf, log
from pathlib import Path
from threading import Lock

from rapidfuzz.distance import Indel

from memdesk_recall import device
from memdesk_workers.judge import adapter, network
from memdesk_workers.judge.adapter import Adapter, Scores, Thresholds
from memdesk_workers.judge.interface import SURE, Judgement, Texts
from memdesk_workers.judge.network import DEFAULT_MODEL

logger = logging.getLogger("memdesk.workers")

# Without the adapter, an entailment model takes many near misses for the same, and cannot tell a changed fact
# from a second one that also holds. So it needs odds of 300 to 1 both ways, and proposes no replacement.
_UNTRAINED = Thresholds(same=log(300), unsure=log(10), implies=log(100), replaces=inf)
_ALIKE_PENALTY, _LONG_PENALTY = 3, 2.3
# The penalty for length grows between these numbers of characters.
_SHORT, _LONG = 50, 85
_UNREAD = Scores(-inf, -inf, -inf)

# A tokenizer cannot be shared between threads, and one batch already uses every core.
_in_use = Lock()


class Scorer:
    """A loaded model that scores pairs. The adapter is applied only if it was trained on this model."""

    def __init__(self, name: str, trained: Adapter, on_device: str = "cpu") -> None:
        self._device = device.usable(on_device)
        self._network = network.load(name)
        self._adapter = trained if self._network.digest() == trained.base else None
        self.thresholds = trained.thresholds if self._adapter else _UNTRAINED
        if self._adapter:
            trained.apply(self._network.model)
        elif name == DEFAULT_MODEL:
            logger.warning("%s is not the revision that memdesk was trained on, so it merges less.", name)
        self._network.model.to(self._device)
        self._tensors = {name: tensor.to(self._device) for name, tensor in trained.tensors.items()}

    def scores(self, pairs: Sequence[Texts]) -> list[Scores]:
        """Score the pairs, in the order given.

        A pair that is too long for the model gets the lowest scores.
        """
        import torch

        found, model = [_UNREAD] * len(pairs), self._network.model
        for places, encoded in self._network.batches(pairs) if pairs else ():
            inputs = encoded.to(self._device)
            with torch.inference_mode():
                if self._adapter:
                    hidden = model.base_model(**inputs, output_hidden_states=True).hidden_states
                    frozen, mask = hidden[adapter.FROZEN_LAYERS], inputs["attention_mask"]
                    rows = adapter.score(self._tensors, model, frozen, hidden[-1], mask).tolist()
                    for at, row in zip(places, rows, strict=True):
                        row[0] -= _penalty(*pairs[at])
                else:
                    logits = model(**inputs).logits.cpu()  # Apple's GPUs have no doubles.
                    odds = logits.double().softmax(-1)[:, self._network.entailment].logit()
                    rows = [(each, each, -inf) for each in odds.tolist()]
            for at, row in zip(places, rows, strict=True):
                found[at] = Scores(*row)
        return found

    def both_ways(self, pairs: Sequence[Texts], least: float) -> list[Scores]:
        """Like `scores`, but `same` is the lower of its scores for the two orders of the texts.

        The second order is scored only if the first reaches `least`, which most pairs do not.
        """
        found = self.scores(pairs)
        close = [at for at, scores in enumerate(found) if scores.same >= least]
        for at, back in zip(close, self.scores([pairs[at][::-1] for at in close]), strict=True):
            found[at] = found[at]._replace(same=min(found[at].same, back.same))
        return found


class LocalJudge:
    """A judge that runs a model from the Hugging Face Hub or a folder. The model is loaded on first use."""

    def __init__(self, model: str = DEFAULT_MODEL, on_device: str | None = None) -> None:
        self._device = on_device or "cpu"
        folder = Path(model).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else model

    def compare(self, pairs: Sequence[Texts]) -> list[Judgement]:
        with _in_use:
            scorer = _scorer(self.name, self._device)
            needed = scorer.thresholds
            return [judgement(scores, needed) for scores in scorer.both_ways(pairs, needed.unsure)]


def judgement(scores: Scores, needed: Thresholds) -> Judgement:
    if scores.same >= needed.same:
        return Judgement("same", _confidence(scores.same - needed.same, SURE))
    if scores.replaces >= needed.replaces:
        return Judgement("replaces", _confidence(scores.replaces - needed.replaces, 0.5))
    if scores.same >= needed.unsure:
        return Judgement("unsure", _confidence(scores.same - needed.unsure, 0.5))
    if scores.implies >= needed.implies:
        return Judgement("includes", _confidence(scores.implies - needed.implies, SURE))
    return Judgement("different")


def _penalty(first: str, second: str) -> float:
    """The model overlooks a difference more often in texts that are spelt alike, and in long ones."""
    alike = Indel.normalized_similarity(first, second)
    length = (min(len(first), len(second)) - _SHORT) / (_LONG - _SHORT)
    return _ALIKE_PENALTY * alike + _LONG_PENALTY * min(max(length, 0), 1)


def _confidence(margin: float, least: float) -> float:
    """A confidence that is `least` at the threshold, and approaches 1 as the margin above it grows."""
    return max(least, 1 / (1 + (1 - least) / least * exp(-margin)))


@cache
def _scorer(name: str, on_device: str) -> Scorer:
    return Scorer(name, Adapter.read(), on_device)
