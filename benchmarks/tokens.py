"""Compares the default token counter with a real tokenizer.

python -m benchmarks.tokens RUNS.jsonl STSB_EN.csv STSB_ZH.csv [OTHER.txt ...]

RUNS.jsonl is tau-bench's recorded airline runs. The source code is Python's standard library.
"""

import base64
import csv
import json
import random
import string
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from timeit import timeit

from memdesk import estimate_tokens, huggingface_counter

LONG = 200


def joined(lines: Iterable[str], chars: int, gap: str = " ") -> Iterator[str]:
    text = ""
    for line in lines:
        text += line + gap
        if len(text) >= chars:
            yield text
            text = ""


def corpora(runs: str, english: str, chinese: str, *others: str) -> dict[str, list[str]]:
    def lines(path: str | Path) -> list[str]:
        return Path(path).read_text("utf-8").splitlines()

    def sentences(path: str) -> list[str]:
        return [row[0] for row in csv.reader(lines(path))]

    def said(*roles: str) -> list[str]:
        return sorted({m["content"] for m in messages if m["role"] in roles and m.get("content")})

    messages = [message for line in lines(runs) for message in json.loads(line)["messages"]]
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[::3]
    draw = random.Random(0)
    ids = {
        "UUIDs": lambda: str(uuid.UUID(int=draw.getrandbits(128))),
        "Base64": lambda: base64.b64encode(draw.randbytes(57)).decode(),
        "Call ids": lambda: "call_" + "".join(draw.choices(string.ascii_letters + string.digits, k=24)),
        "Booking codes": lambda: "".join(draw.choices(string.ascii_uppercase + string.digits, k=6)),
        "Lower-case ids": lambda: "".join(draw.choices(string.ascii_lowercase, k=12)),
        "Emoji": lambda: chr(draw.randrange(0x1F300, 0x1F650)),
    }
    return {
        "tau-bench chat": said("system", "user", "assistant"),
        "tau-bench JSON": said("tool"),
        "STS-B English": list(joined(sentences(english), 1000)),
        "STS-B Chinese": list(joined(sentences(chinese), 150, "")),
        "Python source": list(joined((line for path in modules for line in lines(path)), 1200, "\n")),
        **{name: list(joined((make() for _ in range(3000)), 400)) for name, make in ids.items()},
        **{Path(path).stem: list(joined(lines(path), 1000, "\n")) for path in others},
    }


def main() -> None:
    count = huggingface_counter("HuggingFaceTB/SmolLM2-135M-Instruct")
    print(f"| Text | Estimate / real | Texts of {LONG}+ tokens | Of those, under 1 | Lowest |")
    print("|---|---|---|---|---|")
    for name, texts in corpora(*sys.argv[1:]).items():
        pairs = [(estimate_tokens(text), count(text)) for text in texts]
        long = [estimate / real for estimate, real in pairs if real >= LONG]
        estimated, real = map(sum, zip(*pairs, strict=True))
        under = sum(ratio < 1 for ratio in long)
        print(f"| {name} | {estimated / real:.2f} | {len(long):,} | {under} | {min(long, default=1):.2f} |")
    for chars in (100, 10_000, 1_000_000):
        text = ("Could you move my flight HAT170 to 24 May, please? " * chars)[:chars]
        times = 5_000_000 // chars
        seconds = timeit(lambda text=text: estimate_tokens(text), number=times) / times
        print(f"{chars:,} characters: {seconds * 1e6:,.1f} µs")


if __name__ == "__main__":
    main()
