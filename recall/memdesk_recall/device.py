"""Where local models run."""

import sys
from typing import Any

from memdesk_store.errors import ConfigurationError


def for_embedder(chosen: str | None) -> str | None:
    """The embedder's device, or None to leave the choice to sentence-transformers.

    On a Mac the default is the CPU, as that library would take `mps`, which aborts a forked worker.
    """
    return chosen or ("cpu" if sys.platform == "darwin" else None)


def usable(name: str) -> Any:
    """The torch device of this name."""
    import torch

    try:
        return torch.zeros(1, device=name).device
    except (AssertionError, ImportError, RuntimeError):
        raise ConfigurationError(f"MEMDESK_DEVICE: torch cannot use {name!r} on this machine.") from None
