"""Calls a model once with made-up text, and says what went wrong."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from time import monotonic

from memdesk._api.doctor.finding import Finding, error, ok, warning
from memdesk_recall import endpoint
from memdesk_recall.failures import diagnose
from memdesk_store.settings import Settings

_SECONDS = 10
# A local model gets longer to answer, because it must be loaded first.
LOCAL_SECONDS = 120
_QUOTED_CHARS = 200


def check_call(
    check: str, name: str, settings: Settings, call: Callable[[Settings], object], seconds: float = 0
) -> Finding:
    """Run `call` under a time limit, and report whether the model answered.

    `call` gets settings that allow one attempt. It must raise if the model's answer cannot be used.
    """
    seconds = seconds or min(_SECONDS, settings.openai_timeout_seconds)
    # The client's timeout is longer than the doctor's, so that every kind of hang gets the same report.
    once = settings.model_copy(update={"openai_timeout_seconds": seconds + 1, "openai_retries": 0})
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call(once))
        except Exception as problem:  # noqa: BLE001 - a model may raise anything
            outcome.set_exception(problem)

    began = monotonic()
    # The thread is a daemon, so that a call that never returns cannot keep the doctor from exiting.
    Thread(target=run, name="memdesk-doctor", daemon=True).start()
    if not wait([outcome], seconds).done:
        return warning(
            check,
            f"{name} did not answer within {seconds:g} s.",
            "It may still be loading, so try again. If it stays silent, see its log.",
        )
    if problem := outcome.exception():
        return _failed(check, name, problem, settings)
    return ok(check, f"{name} answered in {monotonic() - began:.1f} s.")


def _failed(check: str, name: str, problem: BaseException, settings: Settings) -> Finding:
    """Describe a failed call. It may quote the error, unlike a log, because the call sent no memory."""
    found = diagnose(problem)
    if not found.remedy and name.startswith(endpoint.PREFIX) and problem.__context__:
        # The extractor replaces the client's error with its own, so the original is diagnosed too.
        beneath = diagnose(problem.__context__)
        found = beneath if beneath.remedy else found
    said = found.said or ("" if found.remedy or str(found) == str(problem) else str(problem))
    if settings.openai_api_key:
        said = said.replace(settings.openai_api_key, "[the key]")
    report = warning if found.status == 429 else error
    return report(
        check,
        f"{name} failed. {found} {' '.join(said.split())[:_QUOTED_CHARS]}".strip(),
        found.remedy or f"Mend that, or correct MEMDESK_{check.upper()}.",
    )
