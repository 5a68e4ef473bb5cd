"""The default judge: two texts are the same if each entails the other."""

from collections.abc import Sequence
from pathlib import Path

from memdesk_workers.judge.entailment import Odds, infer
from memdesk_workers.judge.interface import Judgement, Texts

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

_LIKELY, _CERTAIN = 0.5, 0.95
# Below this many pairs, a second pass through the model costs more than it can save.
_FEW = 2


class LocalJudge:
    """An inference model, by its name on the Hugging Face Hub or from a folder. Making one loads nothing."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        folder = Path(model).expanduser()
        self.name = str(folder.resolve()) if folder.is_dir() else model

    def compare(self, pairs: Sequence[Texts]) -> list[Judgement]:
        pairs = [_in_one_dialect(*pair) for pair in pairs]
        first = [*pairs, *((b, a) for a, b in pairs if len(pairs) < _FEW)]
        odds = dict(zip(first, infer(self.name, first), strict=True))
        back = [(b, a) for a, b in pairs if odds[a, b].entails >= _LIKELY and (b, a) not in odds]
        odds.update(zip(back, infer(self.name, back), strict=True))
        return [_judgement((a, b), odds) for a, b in pairs]


def _in_one_dialect(first: str, second: str) -> Texts:
    from memdesk_workers.judge.lexicon import ALIASES

    for names in ALIASES:
        here, there = ([name for name in names if name in text] for text in (first, second))
        if len(here) == 1 == len(there):
            second = second.replace(there[0], here[0])
    return first, second


def _judgement(pair: Texts, odds: dict[Texts, Odds]) -> Judgement:
    from memdesk_workers.judge.conflicts import share_an_attribute

    forth = odds[pair]
    if forth.entails < _LIKELY:
        # To these models, "likes cats" contradicts "likes dogs".
        if forth.contradicts >= _CERTAIN and share_an_attribute(*pair):
            return Judgement("contradicts", forth.contradicts)
        return Judgement("different", 1 - forth.entails)
    back = odds[pair[::-1]]
    if back.entails < _LIKELY:
        return Judgement("includes", forth.entails)
    return Judgement("same", min(forth.entails, back.entails))
