"""Replays recorded agent runs on a desk: validity, size, prefix reuse, and how well `find` and `preload` do.

python -m benchmarks.desk_replay RUNS.jsonl

RUNS.jsonl is tau-bench's recorded airline runs. Prompts are measured with a real tokenizer, and the desk
and LangChain's `trim_messages` keep their budgets with the default counter and then with that tokenizer.
"""

import json
import random
import re
import sys
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from langchain_core.messages import convert_to_messages, trim_messages

from benchmarks.harness import scratch_memory
from memdesk import Desk, Memory, estimate_tokens, huggingface_counter
from tests.support.chats import is_valid, size

QUERIES = 300
# A word with both a letter and a digit, or six capitals: user ids, reservations, flights and payment methods.
CODE = re.compile(r"\b(?:(?=\w*\d)(?=\w*[A-Za-z])\w{5,}|[A-Z]{6})\b")
count = cache(huggingface_counter("HuggingFaceTB/SmolLM2-135M-Instruct"))


class Measured(NamedTuple):
    """The measures of one prompt.

    `shared` is the size of the prefix that it shares with the previous prompt. `codes` counts the earlier ids
    and codes that the next tool call uses, and `held` those of them that are in the prompt.
    """

    size: int
    shared: int
    sound: bool
    codes: int
    held: int


def codes_used(chat: list[dict]) -> list[set[str]]:
    """For each message, the ids and codes in its tool calls that the chat had given before."""
    used, seen = [], set()
    for message in chat:
        arguments = " ".join(call["function"]["arguments"] for call in message.get("tool_calls") or ())
        used.append(set(CODE.findall(arguments)) & seen)
        seen.update(CODE.findall(message["content"] or ""))
    return used


def replay(chat: list[dict], budget: int, prompt_for: Callable[[int], list[dict]]) -> list[Measured]:
    """Measure the prompt before each assistant message. `prompt_for(n)` is the prompt after n messages."""
    measured, last = [], []
    for at, codes in enumerate(codes_used(chat)):
        if chat[at]["role"] == "assistant":
            prompt = prompt_for(at)
            shared = [
                new for new, _ in takewhile(lambda pair: pair[0] == pair[1], zip(prompt, last, strict=False))
            ]
            total, text = size(prompt, count), json.dumps(prompt)
            sound, held = is_valid(prompt) and total <= budget, sum(code in text for code in codes)
            measured.append(Measured(total, size(shared, count), sound, len(codes), held))
            last = prompt
    return measured


def on_desk(desk: Desk, chat: list[dict]) -> Callable[[int], list[dict]]:
    added = 0

    def prompt_for(length: int) -> list[dict]:
        nonlocal added
        desk.append(*chat[added:length])
        added = length
        return desk.messages()

    return prompt_for


def trimmed(chat: list[dict], budget: int, counter: Callable[[str], int]) -> Callable[[int], list[dict]]:
    history = convert_to_messages(
        [m | {"content": m["content"] or "", "id": str(at)} for at, m in enumerate(chat)]
    )
    sizes = {str(at): size([message], counter) for at, message in enumerate(chat)}

    def prompt_for(length: int) -> list[dict]:
        kept = trim_messages(
            history[:length],
            max_tokens=budget,
            token_counter=lambda messages: sum(sizes[each.id] for each in messages),
            include_system=True,
            start_on="human",
        )
        return [chat[int(each.id)] for each in kept]

    return prompt_for


def report(name: str, measured: list[Measured]) -> None:
    sizes, shared, sound, codes, held = zip(*measured, strict=True)
    print(
        f"{name}: {len(sizes):,} prompts, {sound.count(False)} invalid or oversized, "
        f"mean {mean(sizes):,.0f} tokens, largest {max(sizes):,}, "
        f"{sum(shared) / sum(sizes):.1%} in a shared prefix, "
        f"{sum(held) / sum(codes):.1%} of {sum(codes):,} ids and codes in the prompt"
    )


def retrieval(memory: Memory, desk: Desk) -> None:
    """Measure `find` and `preload`. A hit is right if it is a tool result with what was asked for."""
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
        # Shrinking the budget clears the desk, so that each intent starts with the same free space.
        memory.desk(desk.session, 2_500), memory.desk(desk.session, 32_000)
    print(f"preload: the right item loaded for {mean(loaded):.1%}")


def main(path: Path) -> None:
    runs = [json.loads(line)["messages"] for line in path.read_text(encoding="utf-8").splitlines()]
    joined = [runs[0][0], *(message for run in runs for message in run[1:])]
    with scratch_memory() as memory:
        for name, chats, budget in (("singly", runs, 4_000), ("joined", [joined], 32_000)):
            for unit, counter in (("default counter", estimate_tokens), ("real tokenizer", count)):
                ours, theirs = [], []
                for n, chat in enumerate(chats):
                    desk = memory.desk(f"{name} {unit} {n}", budget, counter=counter)
                    ours += replay(chat, budget, on_desk(desk, chat))
                    theirs += replay(chat, budget, trimmed(chat, budget, counter))
                report(f"{name} at {budget:,}, {unit}, desk", ours)
                report(f"{name} at {budget:,}, {unit}, trim_messages", theirs)
        retrieval(memory, memory.desk("joined default counter 0"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
