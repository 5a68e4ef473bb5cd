"""Keeps a failing model from being asked again and again, and from filling the log."""

import logging
from time import monotonic

from memdesk_store.errors import ConfigurationError

REST_SECONDS = 60


class Outage:
    """`warning` is logged once for each outage, with its cause."""

    def __init__(self, logger: logging.Logger, warning: str) -> None:
        self.warning = ""
        self._logger, self._opening = logger, warning
        self._failures = 0
        self._rests_until = 0.0

    @property
    def resting(self) -> bool:
        return monotonic() < self._rests_until

    def failed(self, error: Exception) -> None:
        # Only memdesk's own messages are known to quote no text.
        why = str(error) if isinstance(error, ConfigurationError) else f"It raised {type(error).__name__}."
        self.warning = f"{self._opening} {why}"
        if not self._failures:
            self._logger.warning("%s", self.warning)
        self._rests_until = monotonic() + REST_SECONDS * 2 ** min(self._failures, 4)
        self._failures += 1

    def answered(self) -> None:
        self._failures, self.warning = 0, ""

    def end_rest(self) -> None:
        self._rests_until = 0.0
