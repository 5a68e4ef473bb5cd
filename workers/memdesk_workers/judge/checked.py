"""Chooses the judge, and shields its callers from its failures and malformed answers."""

import logging
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, Self, get_args

from memdesk_recall import endpoint
from memdesk_recall.embedders import name_of
from memdesk_recall.outage import Outage
from memdesk_store.errors import ConfigurationError, InvalidInputError
from memdesk_store.settings import Settings
from memdesk_workers.judge.interface import CONTROL, JudgeLike, Judgement, Relation, Texts
from memdesk_workers.judge.local import LocalJudge
from memdesk_workers.judge.remote import OpenAIJudge

logger = logging.getLogger("memdesk.workers")


class CheckedJudge:
    """A wrapper around a judge that validates its answers and catches its errors.

    After a failure the judge rests: it is not asked again for a while, and only the rules merge.
    """

    def __init__(self, judge: JudgeLike) -> None:
        compare: Any = getattr(judge, "compare", judge)
        if not callable(compare):
            raise InvalidInputError(
                "judge: must have a `compare` method, or be a function from pairs of texts to judgements"
            )
        self._compare = compare
        self.name = name_of(judge)
        self.outage = Outage(logger, f"The judge {self.name} failed, so only rules merge for now.")
        #: What a row cost in the last batch that had this judge, or 0 before the first.
        self.seconds_a_row = 0.0

    @classmethod
    def chosen(cls, settings: Settings, given: JudgeLike | None = None) -> Self | None:
        """The judge that is given or set.

        With neither, the default model if the `semantic` extra is there.
        """
        if given is not None:
            return cls(given)
        if (model := settings.judge) is None:
            return cls(LocalJudge(on_device=settings.device)) if find_spec("sentence_transformers") else None
        if model.startswith(endpoint.PREFIX):
            return cls(OpenAIJudge(model.removeprefix(endpoint.PREFIX), settings))
        return None if model.lower() == "none" else cls(LocalJudge(model, settings.device))

    def compare(self, pairs: Sequence[Texts]) -> list[Judgement] | None:
        """The judge's answers, or None if it fails or is resting."""
        if self.outage.resting:
            return None
        try:
            answers = self.ask(pairs)
        except Exception as error:  # noqa: BLE001 - a model may raise anything
            self.outage.failed(error)
            return None
        self.outage.answered()
        return answers

    def answers_control(self) -> bool:
        """Whether the judge can answer a fixed, harmless pair. It is asked even while it rests.

        If it can, its last failure was caused by the texts, and its rest ends.
        """
        try:
            self.ask([CONTROL])
        except Exception as error:  # noqa: BLE001 - a model may raise anything
            if not self.outage.resting:
                self.outage.failed(error)
            return False
        self.outage.answered()
        self.outage.end_rest()
        return True

    def ask(self, pairs: Sequence[Texts]) -> list[Judgement]:
        """Ask the judge and validate its answers. Unlike `compare`, this raises, and ignores any rest."""
        answers = [_checked(answer) for answer in self._compare(list(pairs))]
        if len(answers) != len(pairs):
            raise ConfigurationError("It did not give one answer for each pair.")
        return answers


def _checked(answer: Any) -> Judgement:
    relation, score = answer if isinstance(answer, tuple) else (answer, 1.0)
    if relation not in get_args(Relation) or not 0 <= score <= 1:
        raise ConfigurationError(
            f"Each answer must be one of {', '.join(get_args(Relation))}, with any score from 0 to 1."
        )
    return Judgement(relation, float(score))
