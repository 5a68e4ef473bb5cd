"""What the tidy merges and proposes, beside a cosine threshold and a fuzzy match, with the default models.

    python -m benchmarks.merging [FOLDER] [--pairs 300] [--only NAME ...] [--errors]

Each pair is ingested into a scope of its own, which is then tidied. The model-labelled sets are in
training/held_out. FOLDER may hold any of:

    stsb/stsb-en-dev.csv, stsb/stsb-zh-dev.csv      github.com/PhilipMay/stsb-multi-mt
    paws/paws-en-dev.tsv, paws/pawsx-zh-dev.tsv     github.com/google-research-datasets/paws
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from rapidfuzz.fuzz import token_set_ratio

from benchmarks.harness import scratch_memory
from memdesk import Judgement, Memory
from memdesk_recall.embedders import LocalEmbedder, Matrix
from memdesk_text.scripts import HAS_HAN
from memdesk_workers.judge.local import LocalJudge
from training import data

Pairs = list[tuple[str, str]]


def labelled_sets(folder: Path | None) -> Iterator[tuple[str, Pairs, Pairs]]:
    """Each set's name, the pairs to act on, and the pairs to leave alone.

    The action is a merge, except in the "changes" sets, where it is a proposal to replace.
    """
    for name in ("blind", "calibration"):
        pairs = data.held_out(name)
        for language, chinese in (("en", False), ("zh", True)):
            own = {
                label: [p for p in each if bool(HAS_HAN(p[0])) == chinese] for label, each in pairs.items()
            }
            yield f"{name}-{language}", own["same"], own["different"]
            yield f"{name}-changes-{language}", own["replaces"], own["also"]
    for language in ("en", "zh"):
        if folder and (path := folder / f"stsb/stsb-{language}-dev.csv").exists():
            rows = data.stsb(path)
            yield f"stsb-{language}", [p for p, s in rows if s >= 4.5], [p for p, s in rows if s <= 3]
    for name, trained_on in data.PAWS_TRAINING_ROWS.items():
        if folder and (path := folder / f"paws/{name}-dev.tsv").exists():
            labelled = data.paws(path, slice(trained_on, None))
            yield name, *([pair for pair, same in labelled if same == wanted] for wanted in (True, False))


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


def acted_on(memory: Memory, models: Batched, name: str, pairs: Pairs) -> list[bool]:
    scopes = [f"{name}/{at}" for at in range(len(pairs))]
    for scope, pair in zip(scopes, pairs, strict=True):
        memory.ingest_many(pair, scope)
        memory.tidy(scope, dry_run=True)  # Only to learn what the judge will be asked.
    models.answer()
    reports = [memory.tidy(scope) for scope in scopes]
    if "changes" in name:
        return [bool(each.merges) or any(p.kind == "replace" for p in each.proposals) for each in reports]
    return [memory.stats(scope).rows.active == 1 for scope in scopes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--pairs", type=int, default=300, help="at most this many of each class")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--errors", action="store_true", help="list the pairs that memdesk gets wrong")
    options = parser.parse_args()
    models = Batched()
    print(f"{'recall % / false %':40}{'memdesk':>14}{'cosine 0.9':>14}{'token set 90':>14}")
    with (
        scratch_memory(gate_budget_ms=5000) as base,
        Memory(settings=base.settings, embedder=models, judge=models) as memory,
    ):
        for name, same, distinct in labelled_sets(options.folder):
            if options.only and not name.startswith(tuple(options.only)):
                continue
            same, distinct = spread(same, options.pairs), spread(distinct, options.pairs)
            pairs, cut = same + distinct, len(same)
            models.embed([text for pair in pairs for text in pair])
            columns = (
                acted_on(memory, models, name, pairs),
                [float(models.vectors[a] @ models.vectors[b]) >= 0.9 for a, b in pairs],
                [token_set_ratio(a.lower(), b.lower()) >= 90 for a, b in pairs],
            )
            rates = (
                f"{100 * sum(c[:cut]) / cut:.1f} / {100 * sum(c[cut:]) / len(distinct):.1f}" for c in columns
            )
            print(
                f"{name:24}{f'{cut} + {len(distinct)}':16}", *(f"{r:>14}" for r in rates), sep="", flush=True
            )
            for at, (a, b) in enumerate(pairs if options.errors else ()):
                if columns[0][at] != (at < cut):
                    print(f"  {'missed' if at < cut else 'WRONG'}: {a} | {b}", flush=True)


if __name__ == "__main__":
    main()
