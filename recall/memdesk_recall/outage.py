"""Keeps a failing model from being asked again and again, and from filling the log."""

import logging
from time import monotonic

from memdesk_recall.failures import diagnose

REST_SECONDS = 60
_LONGEST_REST_SECONDS = 16 * REST_SECONDS


class Outage:
    """Tracks a model's failures, and rests it for longer after each. `warning` is logged once an outage."""

    def __init__(self, logger: logging.Logger, warning: str) -> None:
        self.warning = ""
        self._logger, self._opening = logger, warning
        self._failures = 0
        self._rests_until = 0.0

    @property
    def resting(self) -> bool:
        return monotonic() < self._rests_until

    @property
    def rest_left(self) -> float:
        """The seconds until the model may be asked again."""
        return max(self._rests_until - monotonic(), 0)

    def failed(self, error: Exception) -> None:
        found = diagnose(error)
        self.warning = f"{self._opening} {found}"
        if not self._failures:
            self._logger.warning("%s", self.warning)
        first = max(1, found.retry_after) if found.status == 429 and found.retry_after else REST_SECONDS
        self._rests_until = monotonic() + min(first * 2 ** min(self._failures, 10), _LONGEST_REST_SECONDS)
        self._failures += 1

    def answered(self) -> None:
        self._failures, self.warning = 0, ""

    def end_rest(self) -> None:
        self._rests_until = 0.0
