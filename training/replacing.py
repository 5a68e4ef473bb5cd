"""Fits the score for `replaces` again, leaving the layers and the other two scores as they are.

The tidy asks about each note's nearest neighbours, which are mostly about something else. A judge trained
only on pairs about one subject mistakes many of those for changes, so such pairs are added here as negative
examples.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from memdesk_recall.embedders import LocalEmbedder
from memdesk_workers.judge import adapter, network
from memdesk_workers.judge.adapter import Adapter, Scores
from training.data import FOLDER, Note, Pair, notes_in

_UNRELATED, _REWORDED = 800, 600
# Texts of different notes that are more similar than this may really contradict each other, so they are not
# used as unrelated pairs.
_NEAREST = 0.6
_INVERSE_PENALTY = 0.002


def examples() -> dict[Pair, bool]:
    """Whether the second text of each pair replaces the first."""
    general, changes = (
        [
            note
            for folder in folders
            for path in sorted(FOLDER.glob(f"{folder}/*.txt"))
            for note in notes_in(path)
        ]
        for folders in (("further", "notes"), ("changes",))
    )
    alike = [(note, text) for note, lines in general for text in lines["same"] + lines["part"]]
    found = dict.fromkeys(Random(0).sample(alike, _REWORDED), False)
    for notes in (general, changes):
        notes = [(note, lines) for note, lines in notes if lines["replaces"] or lines["also"]]
        found |= dict.fromkeys(_unrelated(notes), False)
        for label in ("replaces", "also"):
            found |= {(note, text): label == "replaces" for note, lines in notes for text in lines[label]}
    return found


def refit(trained: Adapter, labelled: dict[Pair, bool]) -> Adapter:
    given = features(trained, list(labelled))
    centre, spread = given.mean(0), given.std(0)
    fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500)
    fitted.fit((given - centre) / spread, list(labelled.values()))
    weights, row = fitted.coef_[0] / spread, Scores._fields.index("replaces")
    tensors = {name: tensor.clone() for name, tensor in trained.tensors.items()}
    for name, part in zip(adapter.FEATURES, np.split(weights, len(adapter.FEATURES)), strict=True):
        tensors[name][row] = torch.from_numpy(part)
    tensors["bias"][row] = float(fitted.intercept_[0] - weights @ centre)
    return trained._replace(tensors=tensors)


def features(trained: Adapter, pairs: Sequence[Pair]) -> np.ndarray:
    loaded, found = network.load(network.DEFAULT_MODEL), {}
    trained.apply(model := loaded.model)
    for places, inputs in loaded.batches(pairs):
        with torch.inference_mode():
            hidden = model.base_model(**inputs, output_hidden_states=True).hidden_states
            parts = adapter.features(
                model, hidden[adapter.FROZEN_LAYERS], hidden[-1], inputs["attention_mask"]
            )
        found.update(zip(places, torch.cat(parts, 1).numpy(), strict=True))
    return np.array([found[at] for at in range(len(pairs))])


def _unrelated(notes: Sequence[Note]) -> list[Pair]:
    """Unrelated pairs: each later text of a note, preceded by the most similar text of another note."""
    texts = [
        (text, owner, text != note)
        for owner, (note, lines) in enumerate(notes)
        for text in (note, *lines["replaces"], *lines["also"])
    ]
    vectors, owners = LocalEmbedder().embed([text for text, _, _ in texts]), np.array([t[1] for t in texts])
    cosines = vectors @ vectors.T
    cosines[(owners[:, None] == owners) | (cosines > _NEAREST)] = -1
    pairs = [
        (texts[at][0], text) for (text, _, later), at in zip(texts, cosines.argmax(1), strict=True) if later
    ]
    Random(0).shuffle(pairs)
    return pairs[:_UNRELATED]
