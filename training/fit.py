"""Trains the adapter's tensors. The frozen layers are run once for each pair, and their output is kept."""

import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from memdesk_workers.judge.adapter import FROZEN_LAYERS, linear_layers, score
from memdesk_workers.judge.network import Network
from training.data import Example

RANK, EPOCHS, BATCH, PEAK_RATE = 8, 3, 16, 8e-4
RESUMED_EPOCHS, RESUMED_RATE = 2, 3e-4
# The adapter's change to a layer's weights is this many times the product of its two matrices.
_GAIN = 2
# Mistaking a near miss for a rewording is worse than the reverse, so pairs that differ weigh more.
_NEAR_MISS_WEIGHT = 1.5


def fit(
    network: Network,
    examples: Sequence[Example],
    random: Random,
    say: Callable[[str], None],
    start: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Train the adapter, and return its tensors. `network` is modified and cannot be used afterwards.

    With tensors to `start` from, it trains for fewer epochs at a lower rate.
    """
    torch.manual_seed(random.getrandbits(32))
    frozen = _frozen_outputs(network, examples, say)
    model, tensors = network.model, _initial_tensors(network)
    for name, tensor in (start or {}).items():
        tensors[name].copy_(tensor / _GAIN if name.endswith(".up") else tensor)
    epochs, rate = (RESUMED_EPOCHS, RESUMED_RATE) if start else (EPOCHS, PEAK_RATE)
    encoder = model.base_model.encoder
    encoder.layer = encoder.layer[FROZEN_LAYERS:]
    labels = torch.tensor([[float("nan" if x is None else x) for x in each[2:]] for each in examples])
    weights = (~labels.isnan()).float()
    weights[labels[:, 0] == 0, 0] = _NEAR_MISS_WEIGHT

    trained = [tensor.requires_grad_() for name, tensor in tensors.items() if name != "uses_mean"]
    optimiser = torch.optim.AdamW(trained, weight_decay=0.01)
    steps = [batch for _ in range(epochs) for batch in _batches(frozen, random)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=len(steps), pct_start=0.1)
    losses, began = [], time.monotonic()
    for step, batch in enumerate(steps, 1):
        hidden = pad_sequence([frozen[at] for at in batch], batch_first=True).float()
        mask = pad_sequence([torch.ones(len(frozen[at]), dtype=torch.long) for at in batch], batch_first=True)
        network.narrow_positions(hidden.shape[1])
        scores = score(tensors, model, hidden, encoder(hidden, mask).last_hidden_state, mask)
        loss = binary_cross_entropy_with_logits(
            scores, labels[batch].nan_to_num(), weights[batch], reduction="none"
        )
        (loss.sum() / len(batch)).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step(), schedule.step(), optimiser.zero_grad()
        losses.append(loss.detach().mean(0))
        if step % 100 == 0:
            recent = ", ".join(f"{each:.3f}" for each in torch.stack(losses[-100:]).mean(0))
            say(f"Step {step} of {len(steps)} after {time.monotonic() - began:.0f} s: losses {recent}")
    return {name: (each * _GAIN if name.endswith(".up") else each).detach() for name, each in tensors.items()}


def _frozen_outputs(
    network: Network, examples: Sequence[Example], say: Callable[[str], None]
) -> dict[int, Any]:
    base, found = network.model.base_model, {}
    layers, base.encoder.layer = base.encoder.layer, base.encoder.layer[:FROZEN_LAYERS]
    with torch.no_grad():
        for count, (places, inputs) in enumerate(network.batches([each[:2] for each in examples])):
            hidden = base(**inputs).last_hidden_state
            for at, states, mask in zip(places, hidden, inputs["attention_mask"], strict=True):
                found[at] = states[: mask.sum()].half()
            if count % 50 == 0:
                say(f"The frozen layers have read {len(found):,} of {len(examples):,} pairs.")
    base.encoder.layer = layers
    return found


def _initial_tensors(network: Network) -> dict[str, Any]:
    """The adapter's starting tensors.

    They leave the layers unchanged, and make the first two scores the model's own odds of entailment.
    """
    model, tensors = network.model, {}
    for name, layer in linear_layers(model).items():
        down = tensors[f"{name}.down"] = torch.randn(RANK, layer.in_features) / layer.in_features**0.5
        up = tensors[f"{name}.up"] = torch.zeros(layer.out_features, RANK)
        layer.register_forward_hook(
            lambda _, given, out, down=down, up=up: out + given[0] @ down.T * _GAIN @ up.T
        )
    contrast = torch.full((model.config.num_labels,), -1 / (model.config.num_labels - 1))
    contrast[network.entailment] = 1
    start = torch.stack([contrast, contrast, 0 * contrast])
    return tensors | {
        "pooled": start @ model.classifier.weight,
        "bias": start @ model.classifier.bias,
        "mean": torch.zeros(3, model.config.hidden_size),
        "last_mean": torch.zeros(3, model.config.hidden_size),
        "uses_mean": torch.tensor([0.0, 0.0, 1.0]),
    }


def _batches(frozen: dict[int, Any], random: Random) -> list[list[int]]:
    """Pairs of about one length go together, so that little is padding."""
    order = sorted(frozen, key=lambda at: len(frozen[at]) + random.uniform(0, 3))
    batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    random.shuffle(batches)
    return batches
