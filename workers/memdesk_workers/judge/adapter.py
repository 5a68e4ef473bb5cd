"""What memdesk has learned on top of the default model: a change to its top layers, and three scores.

The change is a LoRA, two thin matrices for each linear layer, whose product is added to that layer's weight.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

FILE = Path(__file__).with_name("adapter.safetensors")
FROZEN_LAYERS = 8
# The tensors that weigh the model's pooled output, the mean of the last frozen layer, and that of the last.
FEATURES = ("pooled", "mean", "last_mean")


class Scores(NamedTuple):
    """The model's three log-odds for a pair of texts.

    They are that the two say the same, that the first implies the second, and that the second, said later,
    makes the first untrue.
    """

    same: float
    implies: float
    replaces: float


class Thresholds(NamedTuple):
    """The least score that each relation needs.

    A `same` score that reaches only `unsure` is put to a person.
    """

    same: float
    unsure: float
    implies: float
    replaces: float


class Adapter(NamedTuple):
    """The trained tensors and their thresholds.

    `base` is the digest of the model that they were trained on.
    """

    tensors: dict[str, Any]
    base: str
    thresholds: Thresholds

    @classmethod
    def read(cls, path: Path = FILE) -> "Adapter":
        from safetensors import safe_open

        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["memdesk"])
            tensors = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
        return cls(tensors, about["base"], Thresholds(**about["thresholds"]))

    def write(self, path: Path = FILE) -> None:
        from safetensors.torch import save_file

        about = json.dumps({"base": self.base, "thresholds": self.thresholds._asdict()})
        save_file(
            {name: each.detach().half() for name, each in self.tensors.items()}, path, {"memdesk": about}
        )

    def apply(self, model: Any) -> None:
        """Add the change to the model's weights, so that it costs nothing when the model runs."""
        for name, layer in linear_layers(model).items():
            layer.weight.data = layer.weight.data + self.tensors[f"{name}.up"] @ self.tensors[f"{name}.down"]


def linear_layers(model: Any) -> dict[str, Any]:
    """The linear layers above the frozen ones, by name. These are the layers that the adapter changes."""
    from torch.nn import Linear

    top = model.base_model.encoder.layer[FROZEN_LAYERS:]
    return {name: module for name, module in top.named_modules() if isinstance(module, Linear)}


def score(tensors: dict[str, Any], model: Any, frozen: Any, last: Any, mask: Any) -> Any:
    """Compute `Scores` for a batch, from the output of the last frozen layer and of the last layer.

    The base model's top layers learned to treat any differing value as a contradiction. A lower layer helps
    to tell whether both texts can be true.
    """
    pooled, *means = features(model, frozen, last, mask)
    by_means = sum(mean @ tensors[name].T for name, mean in zip(FEATURES[1:], means, strict=True))
    return pooled @ tensors["pooled"].T + by_means * tensors["uses_mean"] + tensors["bias"]


def features(model: Any, frozen: Any, last: Any, mask: Any) -> list[Any]:
    """The vectors that the scores are a linear function of, in the order of `FEATURES`."""
    means = ((layer * mask[..., None]).sum(1) / mask.sum(1, keepdim=True) for layer in (frozen, last))
    return [model.pooler(last), *means]
