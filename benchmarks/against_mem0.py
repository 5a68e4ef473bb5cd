"""`ingest` as shipped against mem0's `add(infer=False)` on disk, and the gate on against the gate off.

    python -m benchmarks.against_mem0 PYTHON [FACTS.txt]

PYTHON is the interpreter of an environment that holds benchmarks/peers/mem0.lock; `make bench` makes one.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.facts import facts
from benchmarks.harness import latency, scratch_memory, seconds
from memdesk import Memory, Settings

ROWS, TURN = 2_000, 100


def against_mem0(python: str, texts: list[str]) -> None:
    adder = Path(__file__).parent / "peers" / "mem0_adder.py"
    with (
        TemporaryDirectory() as theirs_home,
        TemporaryDirectory() as home,
        subprocess.Popen(
            [python, adder, theirs_home], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as peer,
        Memory(settings=Settings(home=home, url=None)) as memory,
    ):

        def ask(texts: list[str]) -> Any:
            print(json.dumps(texts), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        ours, theirs = [], []
        for start in range(0, ROWS, TURN):
            theirs += ask(texts[start : start + TURN])
            ours += [seconds(memory.ingest, text) for text in texts[start : start + TURN]]
        print(f"memdesk {latency(ours)}, {memory.stats().rows.active:,} of {ROWS:,} rows active")
        print(f"mem0    {latency(theirs)}, {ask([]):,} rows")
    print(f"mem0 / memdesk at p50: {median(theirs) / median(ours):.1f}")


def gate_on_and_off(texts: list[str]) -> None:
    times: dict[str, list[float]] = {"on": [], "off": []}
    with scratch_memory(fsync=True) as memory:
        for start in range(0, ROWS, TURN):
            for switch, taken in times.items():
                memory.set_gate(switch == "on")
                taken += [seconds(memory.ingest, text, switch) for text in texts[start : start + TURN]]
    for switch, taken in times.items():
        print(f"gate {switch:<3} {latency(taken)}")
    print(f"on / off at p50: {median(times['on']) / median(times['off']):.2f}")


if __name__ == "__main__":
    chosen = facts(ROWS, *sys.argv[2:])
    against_mem0(sys.argv[1], chosen)
    gate_on_and_off(chosen)
