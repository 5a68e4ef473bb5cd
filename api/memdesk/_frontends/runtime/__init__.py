"""Running workers, beat, Flower and the HTTP server on this machine: what `memdesk up` does."""

from memdesk._frontends.runtime.commands import (
    beat_command,
    environment,
    flower_command,
    flower_login,
    worker_command,
)
from memdesk._frontends.runtime.supervisor import Runtime

__all__ = ["Runtime", "beat_command", "environment", "flower_command", "flower_login", "worker_command"]
