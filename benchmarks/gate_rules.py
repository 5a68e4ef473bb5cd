"""Count the gate's merges on public sentence pairs, and time its rules on persona facts.

Usage: python benchmarks/gate_rules.py DATA_FOLDER
docs/maintainers/gate.md says what the folder holds.
"""

import argparse
import csv
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import monotonic, perf_counter

from memdesk_gate.rules import Form, analyse, compare
from memdesk_text.normalise import normalise

CANDIDATES = 100
Pair = tuple[str, str, str]


def stsb(folder: Path, language: str) -> Iterator[Pair]:
    for split in ("train", "dev"):
        with (folder / f"stsb-{language}-{split}.csv").open(encoding="utf-8", newline="") as file:
            for a, b, score in csv.reader(file):
                if not 3 < float(score) < 4.5:
                    yield "distinct" if float(score) <= 3 else "duplicate", a, b


def paws(path: Path) -> Iterator[Pair]:
    for line in path.read_text(encoding="utf-8").splitlines()[1:]:
        _, a, b, label = line.split("\t")
        if "NS" not in (a, b):
            yield "duplicate" if label == "1" else "distinct", a, b


def outcome(a: str, b: str) -> str:
    if a == b:
        return "identical"
    first, second = analyse(normalise(a)), analyse(normalise(b))
    reasons = {compare(first, [second]).reason, compare(second, [first]).reason}
    if first == second or reasons & {"contained", "contains"}:
        return "merged"
    return "uncertain" if "uncertain" in reasons else "new"


def report_pairs(name: str, pairs: Iterator[Pair]) -> None:
    counts: dict[str, Counter[str]] = {"distinct": Counter(), "duplicate": Counter()}
    for label, a, b in pairs:
        result = outcome(a, b)
        counts[label][result] += 1
        if (label, result) == ("distinct", "merged"):
            print(f"  merged against its label: {a!r} / {b!r}")
    for label, count in counts.items():
        cells = ", ".join(f"{count[key]} {key}" for key in ("identical", "merged", "uncertain", "new"))
        print(f"{name} {label}: {count.total()} pairs, {cells}")


def report_stream(path: Path, show_merges: bool) -> None:
    """Feed the facts in order, as the gate sees them: all fingerprints, and the latest active rows."""
    first_seen: dict[str, str] = {}
    latest: deque[Form] = deque(maxlen=CANDIDATES)
    reasons: Counter[str] = Counter()
    preparing, comparing = [], []
    for text in path.read_text(encoding="utf-8").splitlines():
        start = perf_counter()
        form = analyse(normalise(text))
        preparing.append(perf_counter() - start)
        if form.text in first_seen:
            others = [first_seen[form.text]]
            reason = "exact" if others == [text] else "normalized"
        else:
            candidates = list(latest)
            start = perf_counter()
            reason, targets, _ = compare(form, candidates, monotonic() + 60)
            comparing.append(perf_counter() - start)
            others = [first_seen[candidates[at].text] for at in targets]
            first_seen[form.text] = text
            if reason != "contained":
                latest.append(form)
        reasons[reason] += 1
        if show_merges and reason in ("normalized", "contained", "contains"):
            print(f"  {reason}: {text!r} / {others}")
    print("persona facts:", ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()))
    print(f"normalise and analyse, p50: {median(preparing) * 1e6:.1f} µs")
    print(f"compare, p50: {median(comparing) * 1e6:.1f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--show-merges", action="store_true", help="print the persona merges that are not exact"
    )
    arguments = parser.parse_args()
    data = arguments.data
    report_pairs("STS-B en", stsb(data / "stsb", "en"))
    report_pairs("STS-B zh", stsb(data / "stsb", "zh"))
    report_pairs("PAWS en", paws(data / "paws/paws-en-dev.tsv"))
    report_pairs("PAWS-X zh", paws(data / "paws/pawsx-zh-dev.tsv"))
    report_stream(data / "locomo/persona-facts.txt", arguments.show_merges)


if __name__ == "__main__":
    main()
