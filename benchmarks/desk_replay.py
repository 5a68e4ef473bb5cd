"""Replays recorded agent runs on a desk: validity, size, prefix reuse, and how well `find` and `preload` do.

python -m benchmarks.desk_replay RUNS.jsonl

RUNS.jsonl is tau-bench's recorded airline runs. Prompts are measured with a real tokenizer, while the desks
use the default counter.
"""

import json
import random
import re
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path
from statistics import mean

from benchmarks.harness import scratch_memory
from memdesk import Desk, Memory, huggingface_counter
from tests.support.chats import is_valid, size

QUERIES = 300
count = cache(huggingface_counter("HuggingFaceTB/SmolLM2-135M-Instruct"))


def replay(desk: Desk, chat: list[dict], budget: int) -> list[tuple[int, int, bool]]:
    """For each prompt that the model is sent: its size, the size shared with the last, and its soundness."""
    measured, last = [], []
    for message in chat:
        if message["role"] == "assistant":
            prompt = desk.messages()
            shared = [
                new for new, _ in takewhile(lambda pair: pair[0] == pair[1], zip(prompt, last, strict=False))
            ]
            total = size(prompt, count)
            measured.append((total, size(shared, count), is_valid(prompt) and total <= budget))
            last = prompt
        desk.append(message)
    return measured


def report(name: str, measured: list[tuple[int, int, bool]]) -> None:
    sizes, shared, sound = zip(*measured, strict=True)
    print(
        f"{name}: {len(sizes):,} prompts, {sound.count(False)} invalid or oversized, "
        f"mean {mean(sizes):,.0f} tokens, largest {max(sizes):,}, "
        f"{sum(shared) / sum(sizes):.1%} in a shared prefix"
    )


def retrieval(memory: Memory, desk: Desk) -> None:
    """A hit is right if it is a tool result that holds what was asked for."""
    results = {
        item.ref: desk.read(item.ref) for item in desk.items() if item.evicted and item.kind == "tool_result"
    }
    wanted = [
        ("reservation", code)
        for t in results.values()
        for code in re.findall(r'"reservation_id": "(\w+)"', t)
    ]
    name = r'"first_name": "(\w+)", "last_name": "(\w+)"'
    wanted += [
        ("passenger", " ".join(found)) for text in results.values() for found in re.findall(name, text)
    ]
    queries = random.Random(0).sample(sorted(set(wanted)), min(QUERIES, len(set(wanted))))

    def right(refs: list[str], query: str) -> bool:
        needle = '", "last_name": "'.join(query.split())
        return any(needle in results.get(ref, "") for ref in refs)

    found = [right([hit.ref for hit in desk.find(query, 3)], query) for _, query in queries]
    print(f"find: the right item in the top three for {mean(found):.1%} of {len(queries)} queries")
    loaded = []
    for what, query in queries:
        items = desk.preload(f"Look at the {what} {query} again")
        loaded.append(right([item.ref for item in items], query))
        # A smaller budget clears the desk, so that each intent meets the same free space.
        memory.desk(desk.session, 2_500), memory.desk(desk.session, 32_000)
    print(f"preload: the right item loaded for {mean(loaded):.1%}")


def main(path: Path) -> None:
    runs = [json.loads(line)["messages"] for line in path.read_text(encoding="utf-8").splitlines()]
    joined = [runs[0][0], *(message for run in runs for message in run[1:])]
    with scratch_memory() as memory:
        singly = [replay(memory.desk(str(n), 4_000), run, 4_000) for n, run in enumerate(runs)]
        report("singly at 4,000", [prompt for run in singly for prompt in run])
        desk = memory.desk("joined", 32_000)
        report("joined at 32,000", replay(desk, joined, 32_000))
        retrieval(memory, desk)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
