"""How much work fits in the time that a task has before the next scope's task runs."""

from math import inf
from time import monotonic

from memdesk_workers.judge.checked import CheckedJudge

BATCH = 50
# Each turn measures the judge afresh, since its pace depends on the scope's texts and on the moment.
# The first call has this many pairs at most, and the next at most this many times as many.
_FIRST_PAIRS, _GROWTH = 3, 8
# A batch is planned to take only this share of the time left, since some rows take longer than others.
_PLANNED = 0.75
# A row that has been begun may keep the judge for this long after the turn.
_OVERRUN_SECONDS = 2.5


class Turn:
    """The time that a task may spend on one scope, which decides the size of its batches.

    Without `seconds` it never ends, and every batch is as large as it may be.
    """

    def __init__(self, seconds: float = inf) -> None:
        self._endless = seconds == inf
        self._stop = monotonic() + seconds
        self._last_batch_seconds = 0.0
        self._pairs, self._seconds_a_pair = 0, 0.0

    @property
    def left(self) -> float:
        return max(self._stop - monotonic(), 0)

    @property
    def share(self) -> float:
        """The time for a step that prepares the rows: erasing, indexing or embedding."""
        return self.left / 2

    @property
    def has_room(self) -> bool:
        """Whether a batch like the last would end in time.

        One that is cut short wastes its candidate search.
        """
        return self.left > self._last_batch_seconds

    def rows(self, judge: CheckedJudge | None) -> int:
        """How many rows to take in the next batch. It is only an estimate: the clock is what ends a turn."""
        if self._endless or not judge or not judge.seconds_a_row:
            return BATCH
        return min(_FIRST_PAIRS + int(_PLANNED * self.left / judge.seconds_a_row), BATCH)

    def examined(self, judge: CheckedJudge | None, rows: int, seconds: float) -> None:
        self._last_batch_seconds = seconds
        if judge and rows:
            judge.seconds_a_row = seconds / rows

    def pairs(self) -> float:
        """How many pairs the next call to the judge may have."""
        if self._endless:
            return inf
        if not self._seconds_a_pair:
            return _FIRST_PAIRS
        return min(self.left / self._seconds_a_pair, _GROWTH * self._pairs)

    def affords(self, pairs: int) -> bool:
        """Whether a row that has been begun may ask about this many pairs more."""
        return not pairs or monotonic() + pairs * self._seconds_a_pair <= self._stop + _OVERRUN_SECONDS

    def judged(self, pairs: int, seconds: float) -> None:
        if pairs:
            self._pairs, self._seconds_a_pair = self._pairs + pairs, seconds / pairs
