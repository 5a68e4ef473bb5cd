"""How long a small scope waits for its review while a large one keeps real workers busy.

    python -m benchmarks.fairness

The judge is a stand-in on loopback. For the large scope it takes a second a pair, one pair at a time.
"""

import json
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from threading import Lock
from time import monotonic, sleep
from typing import Any

from benchmarks.harness import scratch_memory
from memdesk import Memory, Settings
from memdesk._frontends.runtime import beat_command, environment, worker_command
from memdesk_workers.broker import REVIEW_QUEUE
from tests.support.models import Endpoint

SMALL_REVIEWS, PATIENCE_SECONDS = 8, 60
_one_at_a_time = Lock()


def judge(request: dict[str, Any]) -> dict[str, Any]:
    if "fresh" in request["messages"][-1]["content"]:
        with _one_at_a_time:
            sleep(1)
    message = {"role": "assistant", "content": json.dumps({"relation": "different"})}
    return {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}


def rewordings() -> list[str]:
    """Similar facts, most of which send the judge three pairs, the maximum for one row."""
    foods = ("apples", "pears", "plums", "figs", "grapes", "melons", "lemons", "limes", "olives", "beans")
    return [
        f"The user really {verb} fresh {food} from {town}."
        for town in ("Porto", "Lisbon", "Madrid", "Paris")
        for food in foods
        for verb in ("likes", "enjoys", "loves", "adores", "fancies")
    ]


def megabytes() -> list[str]:
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghklmnprstaeiou", k=6)) for _ in range(3_000)]
    sentences = [" ".join(rng.choices(words, k=12)) + "." for _ in range(40_000)]
    return [" ".join(rng.sample(sentences, 12_000)) for _ in range(60)]


@contextmanager
def running(command: list[str], settings: Settings) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, env=environment(settings), stdout=quiet, stderr=quiet)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def wait_for(condition: Callable[[], object]) -> float:
    start = monotonic()
    while not condition() and monotonic() < start + PATIENCE_SECONDS:
        sleep(0.02)
    return monotonic() - start


def small_review(memory: Memory, scope: str) -> float:
    memory.ingest_many(["Nadia really likes green tea.", "Nadia really enjoys green tea."], scope)
    return wait_for(lambda: not memory.stats(scope).pending)


def waits(texts: list[str], processes: int) -> list[float]:
    """Time the reviews of small scopes, started at random moments while the large scope has work."""
    rng, found = random.Random(0), []
    with (
        Endpoint(answer=judge) as endpoint,
        scratch_memory(judge="openai:small", openai_base_url=endpoint.url, commit_grace_ms=5000) as memory,
        running(worker_command(memory.settings, [REVIEW_QUEUE], processes), memory.settings),
        running(beat_command(memory.settings), memory.settings),
    ):
        memory.set_gate(False)
        # Warm up the workers, so that the time for importing their libraries is not counted.
        for number in range(2 * processes):
            small_review(memory, f"first {number}")
        for text in texts:
            memory.ingest(text, "large")
        while len(found) < SMALL_REVIEWS and memory.stats("large").pending:
            sleep(rng.uniform(0, 3))
            found.append(small_review(memory, f"small {len(found)}"))
    return found


if __name__ == "__main__":
    for name, load in (("a judge at 1 s a pair", rewordings), ("texts of 1 MB", megabytes)):
        for count in (1, 2):
            times = waits(load(), count)
            print(
                f"{name}, review processes {count}: median {median(times):.1f} s, "
                f"worst of {len(times)} {max(times):.1f} s",
                flush=True,
            )
