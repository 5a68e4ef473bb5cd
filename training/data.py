"""The pairs that the judge learns from, and those that are held out."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

FOLDER = Path(__file__).parent
# Training uses only this many of the first rows of PAWS. The rest are kept for the benchmark.
PAWS_TRAINING_ROWS = {"paws-en": 5000, "pawsx-zh": 1000}

_PAWS_PAIRS = {"paws-en": 1300, "pawsx-zh": 200}
_STSB_PAIRS = 100
_UNRELATED_PAIRS = 40
_REPEATED_PAIRS = 900

Pair = tuple[str, str]
# A note, and the lines under it by their label.
Note = tuple[str, dict[str, list[str]]]


class Example(NamedTuple):
    """A training pair. The labels are those of `Scores`, and None leaves that score out of the loss."""

    first: str
    second: str
    same: int
    implies: int | None = None
    replaces: int | None = None


def examples(public: Path | None, random: Random) -> list[Example]:
    found = [each for path in sorted(FOLDER.glob("notes/*.txt")) for each in _from_notes(path, random)]
    for path in sorted(FOLDER.glob("pairs/*.txt")):
        found += (_either_way(pair, path.stem.endswith("same"), random) for pair in pairs_in(path.stem))
    if public:
        found += _from_public(public, random)
    return found


def further_examples(earlier: list[Example], random: Random) -> list[Example]:
    """The second stage's examples, mixed with enough `earlier` ones that the model does not forget those."""
    found = [each for path in sorted(FOLDER.glob("further/*.txt")) for each in _from_notes(path, random)]
    return found + random.sample(earlier, _REPEATED_PAIRS)


def pairs_in(name: str, *sections: str) -> list[Pair]:
    """The pairs of one file in pairs/, or of only the named sections of it."""
    found, section = [], ""
    for line in (FOLDER / "pairs" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            section = line[2:]
        elif line and (not sections or section in sections):
            first, second = line.split(" | ")
            found.append((first, second))
    return found


def held_out(name: str) -> dict[str, list[Pair]]:
    """The pairs of one file in held_out/, by their label."""
    found = defaultdict(list)
    for line in (FOLDER / "held_out" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            label, first, second = line.split(" | ")
            found[label].append((first, second))
    return dict(found)


def stsb(path: Path) -> list[tuple[Pair, float]]:
    return [
        ((a, b), float(score)) for a, b, score in csv.reader(path.read_text(encoding="utf-8").splitlines())
    ]


def paws(path: Path, rows: slice) -> list[tuple[Pair, bool]]:
    lines = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:][rows]]
    return [((a, b), label == "1") for _, a, b, label in lines if "NS" not in (a, b)]


def _either_way(pair: Pair, same: bool, random: Random) -> Example:
    """Make an example of the pair in one random order.

    Training on both orders would cost twice as much, and that time is better spent on other pairs.
    """
    first, second = random.sample(pair, 2)
    return Example(first, second, 1, 1, 0) if same else Example(first, second, 0)


def notes_in(path: Path) -> list[Note]:
    entries: list[Note] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):
            label, text = line.strip().split(": ", 1)
            entries[-1][1][label].append(text)
        elif line and not line.startswith("#"):
            entries.append((line, defaultdict(list)))
    return entries


def _from_notes(path: Path, random: Random) -> Iterator[Example]:
    entries = notes_in(path)
    for note, lines in entries:
        # A rewording sometimes stands in for the note, as two rewordings also meet in a store.
        wordings = [note] * 6 + lines["same"]
        for label in ("same", "different"):
            for text in lines[label]:
                other = random.choice([each for each in wordings if each != text])
                yield _either_way((other, text), label == "same", random)
        for label in ("replaces", "also"):
            for text in lines[label]:
                yield Example(random.choice(wordings), text, 0, 0, int(label == "replaces"))
        for text in lines["part"]:
            yield Example(note, text, 0, 1, 0)
            yield Example(text, note, 0, 0, 0)
    for _ in range(_UNRELATED_PAIRS):
        (first, _), (second, _) = random.sample(entries, 2)
        yield Example(first, second, 0, 0, 0)


def _from_public(folder: Path, random: Random) -> Iterator[Example]:
    for language in ("en", "zh"):
        rows = stsb(folder / f"stsb/stsb-{language}-train.csv")
        for same, least, most in ((True, 4.8, 5), (False, 2.4, 3)):
            pairs = [pair for pair, score in rows if least <= score <= most]
            yield from (_either_way(pair, same, random) for pair in random.sample(pairs, _STSB_PAIRS))
    for name, count in _PAWS_PAIRS.items():
        labelled = paws(folder / f"paws/{name}-dev.tsv", slice(PAWS_TRAINING_ROWS[name]))
        # The shortest pairs are used, as they teach as much and take less time to train on.
        for pair, same in sorted(labelled, key=lambda row: len("".join(row[0])))[:count]:
            yield _either_way(pair, same, random)
