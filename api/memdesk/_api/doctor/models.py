"""Whether the configured models are there, and answer. Nothing is downloaded."""

import os
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

from memdesk._api.doctor.calls import LOCAL_SECONDS, check_call
from memdesk._api.doctor.finding import Finding, error, ok, warning
from memdesk_desk import summarisers
from memdesk_recall import embedders, endpoint
from memdesk_recall.batching import CONTROL as CONTROL_TEXT
from memdesk_store.errors import ConfigurationError
from memdesk_store.settings import Settings
from memdesk_workers.judge.checked import CheckedJudge
from memdesk_workers.judge.interface import CONTROL
from memdesk_workers.judge.network import revision

_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")


def check_models(settings: Settings) -> Iterator[Finding]:
    embedder, judge = embedders.choose(settings), CheckedJudge.chosen(settings)
    yield _model(
        "embedder", embedder.name if embedder else None, "Search goes by words alone.", settings, _embed
    )
    yield _model(
        "judge", judge.name if judge else None, "Synonyms are proposed, not merged.", settings, _judge
    )
    if name := settings.summariser:
        try:
            summarisers.chosen(settings)
        except ConfigurationError as problem:
            yield error("summariser", str(problem), "Install its module, or correct MEMDESK_SUMMARISER.")
        else:
            yield check_call("summariser", name, settings, _summarise)


def _embed(settings: Settings) -> None:
    if embedder := embedders.choose(settings):
        embedder.embed([CONTROL_TEXT])


def _judge(settings: Settings) -> None:
    if judge := CheckedJudge.chosen(settings):
        judge.ask([CONTROL])


def _summarise(settings: Settings) -> None:
    if summariser := summarisers.chosen(settings):
        summary = summariser("[r1] user: Is the door open?\n[r2] assistant: Yes, it is.", 50)
        if not isinstance(summary, str) or not summary.strip():
            raise ConfigurationError("It gave no summary.")


def _model(
    check: str, name: str | None, without: str, settings: Settings, call: Callable[[Settings], None]
) -> Finding:
    variable = f"MEMDESK_{check.upper()}"
    if name is None and getattr(settings, check):
        return ok(check, f"None, as set. {without}")
    if name is None:
        return warning(check, f"None. {without}", f"Install the `semantic` extra, or set {variable}=none.")
    if name.startswith(endpoint.PREFIX):
        return check_call(check, name, settings, call)
    if not find_spec("sentence_transformers"):
        return error(check, f"{name} cannot be run here.", "Install the `semantic` extra.")
    if _folder(name):
        return check_call(check, name, settings, call, LOCAL_SECONDS)
    if name.startswith(("/", ".", "~")) or name.count("/") > 1:
        return error(check, f"There is no model in {name}.", f"Correct {variable}.")
    return warning(
        check,
        f"{name} is not on this machine. Its first use downloads it.",
        f"To have it beforehand, run `hf download {name} --revision {revision(name)}` as the workers' user.",
    )


def _folder(name: str) -> Path | None:
    """The folder with the model's weights, or None if they are not on this machine.

    It looks for the weights themselves, because an interrupted download leaves only the small files.
    """
    from huggingface_hub import try_to_load_from_cache

    folders = [Path(name).expanduser()]
    for cache in {None, os.environ.get("SENTENCE_TRANSFORMERS_HOME")}:
        for repository in (name, f"sentence-transformers/{name}"):
            try:
                found = try_to_load_from_cache(repository, "config.json", cache, revision(name))
            except ValueError:  # It is a path, not a name on the hub.
                continue
            if isinstance(found, str):
                folders.append(Path(found).parent)
    return next((each for each in folders if any(any(each.glob(kind)) for kind in _WEIGHTS)), None)
