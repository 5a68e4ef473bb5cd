"""The size of a run, and the schedule of faults that follows from its seed."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from tests.chaos import faults


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    writes: int = 50_000
    faults: int = 54
    producers: int = 4
    workers: int = 2
    seconds: float = 1200
    longest_fault: float = 3
    persistence: bool = True


class Fault(NamedTuple):
    """It begins and ends at shares of the writing, and lasts for at least `seconds`."""

    strike: Callable
    begin: float
    end: float
    seconds: float

    @property
    def name(self):
        return self.strike.__name__.replace("_", " ")


def schedule(plan):
    """The server's faults follow one another, as do those of processes. The two series overlap freely."""
    random, scheduled = Random(plan.seed), []
    kinds = list(islice(cycle(faults.OF_THE_SERVER + faults.OF_PROCESSES), plan.faults))
    for group in (faults.OF_THE_SERVER, faults.OF_PROCESSES):
        series = [kind for kind in kinds if kind in group]
        random.shuffle(series)
        for slot, kind in enumerate(series):
            begin = slot + random.uniform(0.1, 0.7)
            end = begin + random.uniform(0.05, 0.3)
            seconds = random.uniform(0.1, 1) * plan.longest_fault
            scheduled.append(Fault(kind, begin / len(series), end / len(series), seconds))
    return sorted(scheduled, key=lambda fault: fault.begin)
