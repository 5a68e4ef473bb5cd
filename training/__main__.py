"""Train the default judge's adapter, choose its thresholds, and write it into the package."""

import argparse
from functools import partial
from math import inf
from pathlib import Path
from random import Random

from memdesk_workers.judge import network
from memdesk_workers.judge.adapter import FILE, Adapter, Thresholds
from memdesk_workers.judge.local import Scorer
from training import data, replacing
from training.calibrate import calibrate
from training.fit import fit

say = partial(print, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument(
        "public", nargs="?", type=Path, help="a folder with stsb/ and paws/; see docs/maintainers/judge.md"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--resume", action="store_true", help="start from the adapter as it is, and skip the first stage"
    )
    parser.add_argument("--changes", action="store_true", help="fit only the score for a changed fact")
    parser.add_argument(
        "--calibrate", action="store_true", help="keep the weights, as after a change to a veto"
    )
    parser.add_argument("--output", type=Path, default=FILE)
    options = parser.parse_args()

    def stage(examples: list[data.Example], random: Random, start: Adapter | None) -> None:
        model = network.load(network.DEFAULT_MODEL)
        base = model.digest()
        tensors = fit(model, examples, random, say, start.tensors if start else None)
        Adapter(tensors, base, Thresholds(inf, inf, inf, inf)).write(options.output)

    if not (options.calibrate or options.changes):
        random = Random(options.seed)
        examples = data.examples(options.public, random)
        if not options.resume:
            stage(examples, random, None)
        random = Random(options.seed)
        stage(data.further_examples(examples, random), random, Adapter.read(options.output))
    if not options.calibrate:
        replacing.refit(Adapter.read(options.output), replacing.examples()).write(options.output)
    # The adapter is read back from its file so that it is scored as it is shipped, in half precision.
    adapter, held_out = Adapter.read(options.output), data.held_out("calibration")
    pairs = [pair for label in ("different", "also", "replaces") for pair in held_out[label]]
    scores = Scorer(network.DEFAULT_MODEL, adapter).both_ways(pairs, least=-5)
    thresholds = calibrate(held_out, dict(zip(pairs, scores, strict=True)))
    adapter._replace(thresholds=thresholds).write(options.output)
    say(f"Wrote {options.output}, with {thresholds}.")


if __name__ == "__main__":
    main()
