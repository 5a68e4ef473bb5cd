"""Fetches the models before the worker needs them, or finds out that they cannot be had."""

from memdesk import Settings
from memdesk._frontends.cli.output import note
from memdesk_recall import embedders
from memdesk_recall.vectors import Vectors
from memdesk_workers.judge import network
from memdesk_workers.judge.checked import CheckedJudge

_SIZES = {embedders.DEFAULT_MODEL: "about 500 MB", network.DEFAULT_MODEL: "about 600 MB"}


def with_working_models(settings: Settings) -> Settings:
    """The settings, with `none` for a model that is not installed or does not answer."""
    vectors, judge = Vectors.chosen(settings), CheckedJudge.chosen(settings)
    if names := [model.name for model in (vectors, judge) if model]:
        note("Loading the models. One that is not on this machine yet is downloaded first:")
        for name in names:
            note(f"  {name}" + (f" ({_SIZES[name]}, from the Hugging Face Hub)" if name in _SIZES else ""))
    # A model that fails logs the cause itself, so it is not reported here.
    works = {
        "embedder": vectors and vectors.embed(["Ready?"]) is not None,
        "judge": judge and judge.compare([("Ready?", "All set?")]) is not None,
    }
    if names and not all(works.values()):
        note(f"The demo goes on with no {' and no '.join(role for role in works if not works[role])}.")
    return settings.model_copy(update={role: "none" for role in works if not works[role]})
