"""What the tidy merges, beside a cosine threshold and a fuzzy match, with the default models.

    python -m benchmarks.merging [FOLDER] [--pairs 300] [--only NAME ...] [--errors]

Each pair is ingested into a scope of its own, which is then tidied. The model-labelled sets come with the
tests. FOLDER may hold any of:

    stsb/stsb-en-dev.csv, stsb/stsb-zh-dev.csv      github.com/PhilipMay/stsb-multi-mt
    paws/paws-en-dev.tsv, paws/pawsx-zh-dev.tsv     github.com/google-research-datasets/paws
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from rapidfuzz.fuzz import token_set_ratio

from benchmarks.harness import scratch_memory
from memdesk import Judgement, Memory
from memdesk_recall.embedders import LocalEmbedder, Matrix
from memdesk_workers.judge.local import LocalJudge
from tests.support.pairs import pairs_in

Pairs = list[tuple[str, str]]


def labelled_sets(folder: Path | None) -> Iterator[tuple[str, Pairs, Pairs]]:
    """Each set's name, its duplicates and its distinct pairs."""
    yield "unseen", pairs_in("unseen_same"), pairs_in("unseen_keep")
    yield "unseen-hard", pairs_in("unseen_same"), pairs_in("unseen_subtle_keep")
    tuned_on = [pair for name in ("tuning", "more", "subtle") for pair in pairs_in(f"{name}_keep")]
    yield "tuned-on", pairs_in("tuning_same") + pairs_in("more_same"), tuned_on
    yield "captions", pairs_in("captions_same"), pairs_in("captions_keep")
    for language in ("en", "zh"):
        if folder and (path := folder / f"stsb/stsb-{language}-dev.csv").exists():
            rows = list(csv.reader(path.read_text(encoding="utf-8").splitlines()))
            same = [(a, b) for a, b, score in rows if float(score) >= 4.5]
            yield f"stsb-{language}", same, [(a, b) for a, b, score in rows if float(score) <= 3]
    for name in ("paws-en", "pawsx-zh"):
        if folder and (path := folder / f"paws/{name}-dev.tsv").exists():
            rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
            # The guards were tuned on the first thousand rows.
            rows = [row for row in rows[1000:] if "NS" not in row]
            yield name, *([(a, b) for _, a, b, label in rows if label == wanted] for wanted in "10")


def spread(pairs: Pairs, count: int) -> Pairs:
    return pairs if len(pairs) <= count else [pairs[at * len(pairs) // count] for at in range(count)]


class Batched:
    """The real models, run on a whole set at once, which is several times quicker than pair by pair."""

    name = "batched"

    def __init__(self) -> None:
        self.vectors: dict[str, Matrix] = {}
        self.answers: dict[tuple[str, str], Judgement] = {}
        self.asked: Pairs = []

    def embed(self, texts: Sequence[str]) -> list[Matrix]:
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.vectors.update(zip(new, LocalEmbedder().embed(new), strict=True))
        return [self.vectors[text] for text in texts]

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[Judgement]:
        self.asked += (pair for pair in pairs if pair not in self.answers)
        return [self.answers.get(pair, Judgement("different")) for pair in pairs]

    def answer(self) -> None:
        self.answers.update(zip(self.asked, LocalJudge().compare(self.asked), strict=True))
        self.asked = []


def merged(memory: Memory, models: Batched, name: str, pairs: Pairs) -> list[bool]:
    scopes = [f"{name}/{at}" for at in range(len(pairs))]
    for scope, pair in zip(scopes, pairs, strict=True):
        memory.ingest_many(pair, scope)
        memory.tidy(scope, dry_run=True)  # Only to learn what the judge will be asked.
    models.answer()
    for scope in scopes:
        memory.tidy(scope)
    return [memory.stats(scope).rows.active == 1 for scope in scopes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--pairs", type=int, default=300, help="at most this many of each class")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--errors", action="store_true", help="list the pairs that memdesk gets wrong")
    options = parser.parse_args()
    models = Batched()
    print(f"{'recall % / false %':28}{'memdesk':>14}{'cosine 0.9':>14}{'token set 90':>14}")
    with (
        scratch_memory(gate_budget_ms=5000) as base,
        Memory(settings=base.settings, embedder=models, judge=models) as memory,
    ):
        for name, same, distinct in labelled_sets(options.folder):
            if options.only and name not in options.only:
                continue
            same, distinct = spread(same, options.pairs), spread(distinct, options.pairs)
            pairs, cut = same + distinct, len(same)
            models.embed([text for pair in pairs for text in pair])
            columns = (
                merged(memory, models, name, pairs),
                [float(models.vectors[a] @ models.vectors[b]) >= 0.9 for a, b in pairs],
                [token_set_ratio(a.lower(), b.lower()) >= 90 for a, b in pairs],
            )
            rates = (
                f"{100 * sum(c[:cut]) / cut:.1f} / {100 * sum(c[cut:]) / len(distinct):.1f}" for c in columns
            )
            print(
                f"{name:12}{f'{cut} + {len(distinct)}':16}", *(f"{r:>14}" for r in rates), sep="", flush=True
            )
            for at, (a, b) in enumerate(pairs if options.errors else ()):
                if columns[0][at] != (at < cut):
                    print(f"  {'missed' if at < cut else 'MERGED'}: {a} | {b}", flush=True)


if __name__ == "__main__":
    main()
