"""Chooses the threshold of each action on pairs that the adapter was not trained on."""

from collections.abc import Mapping, Sequence
from math import log

from memdesk_workers.judge.adapter import Scores, Thresholds
from memdesk_workers.judge.comparisons import TextPair, outcome
from training.data import Pair

# The share of each kind of wrong answer that is allowed.
FALSE_MERGES, FALSE_QUESTIONS, FALSE_REPLACEMENTS = 0.009, 0.05, 0.05
# The held-out data has too few pairs that look like a clause to set the `implies` threshold reliably, so that
# threshold has a minimum.
_LEAST_IMPLIES = log(19)


def calibrate(pairs: Mapping[str, Sequence[Pair]], scores: Mapping[Pair, Scores]) -> Thresholds:
    """Choose thresholds that keep each kind of wrong answer within its allowed share.

    The vetoes and the rules act alongside the judge, so their answers count towards each share.
    """
    near_misses, both_true = pairs["different"], pairs["also"]
    mergeable = [scores[pair].same for pair in near_misses if not TextPair(pair, {}).veto]
    unruled = [
        scores[pair].replaces for pair in both_true if outcome(TextPair(pair, {}), None).action != "replace"
    ]
    ruled = len(both_true) - len(unruled)
    return Thresholds(
        same=_above_all_but(mergeable, int(FALSE_MERGES * len(near_misses))),
        unsure=_above_all_but(mergeable, int(FALSE_QUESTIONS * len(near_misses))),
        implies=max(_LEAST_IMPLIES, _above_all_but([scores[pair].implies for pair in pairs["replaces"]], 0)),
        replaces=_above_all_but(unruled, max(0, int(FALSE_REPLACEMENTS * len(both_true)) - ruled)),
    )


def _above_all_but(scores: Sequence[float], count: int) -> float:
    return round(sorted(scores, reverse=True)[count] + 0.01, 3)
