"""`append` plus `messages` against LangChain's `trim_messages`, at 1,000 and 10,000 messages.

python -m benchmarks.desk_speed RUNS.jsonl

RUNS.jsonl is tau-bench's recorded airline runs, one {"messages": [...]} a line.
"""

import json
import sys
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from time import process_time

from langchain_core.messages import convert_to_messages, trim_messages
from langchain_core.messages.utils import count_tokens_approximately

from benchmarks.harness import scratch_memory, seconds
from memdesk import Desk

BUDGET, TIMED = 32_000, 600


def spent(call: Callable[..., object], *args: object) -> tuple[float, float]:
    """The elapsed time and the CPU time of a call, in seconds."""
    start = process_time()
    return seconds(call, *args), process_time() - start


def turn(desk: Desk, message: dict) -> None:
    desk.append(message)
    desk.messages()


def trim(history: list) -> None:
    trim_messages(
        history,
        max_tokens=BUDGET,
        token_counter=count_tokens_approximately,
        include_system=True,
        start_on="human",
    )


def main(path: Path) -> None:
    runs = [json.loads(line)["messages"] for line in path.read_text(encoding="utf-8").splitlines()]
    turns = [message for run in runs for message in run[1:]]
    short = [runs[0][0], *turns[: 999 + TIMED]]
    # Both chats end in the same messages, so that only their length differs.
    earlier = list(islice(cycle(turns), 9_000))
    long = [short[0], *earlier, *short[1:]]
    history = convert_to_messages(short[:1000])
    with scratch_memory() as memory:
        desks = memory.desk("short", BUDGET), memory.desk("long", BUDGET)
        for desk, chat in zip(desks, (short, long), strict=True):
            for start in range(0, len(chat) - TIMED, 500):
                desk.append(*chat[start : min(start + 500, len(chat) - TIMED)])
        times = [[*(spent(turn, desk, m) for desk in desks), spent(trim, history)] for m in short[-TIMED:]]
    # The mean is used because a median would hide the few turns that evict and summarise.
    for at, clock in enumerate(("elapsed", "CPU of this process")):
        at_1000, at_10000, trimmed = (
            mean(each[at] for each in column) for column in zip(*times, strict=True)
        )
        print(
            f"{clock}: append + messages {at_1000 * 1e3:.2f} ms at 1,000 messages and "
            f"{at_10000 * 1e3:.2f} ms at 10,000, trim_messages {trimmed * 1e3:.2f} ms at 1,000; "
            f"desk / trim_messages {at_1000 / trimmed:.2f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
