"""From a new text and the latest rows to the merges that the gate asks for. It reads no store itself.

`Gate` and `DryRunGate` both decide here, and differ only in where their rows are kept.
"""

from collections.abc import Callable, Iterable, Sequence
from time import monotonic
from typing import NamedTuple

from memdesk_gate.rules import OutOfTime, analyse, compare, contains
from memdesk_gate.window import Window, form_of
from memdesk_store.writes import Target
from memdesk_text.normalise import fingerprint


class Group(NamedTuple):
    """An active row, with the fingerprint and normalised text of each distinct text at or beneath it."""

    id: str
    fp: str
    texts: Sequence[tuple[str, str | None]]


class Finding(NamedTuple):
    """The reason for the gate's decision, the rows to merge with, and the most similar row with its score."""

    reason: str
    targets: Sequence[Target] = ()
    nearest: str | None = None
    score: float | None = None


ReadGroups = Callable[[list[str]], Iterable[Group]]

_NEW, _TOO_LONG = Finding("new"), Finding("uncertain")


def judge(
    norm: str | None, window: Window, read_groups: ReadGroups | None, deadline: float | None = None
) -> Finding:
    """`norm` is None for a text that is too long to compare. Raises OutOfTime once the deadline passes.

    With no `read_groups`, a text that contains others is reported as such, but with no targets.
    """
    if norm is None:
        return _TOO_LONG
    verdict = compare(form_of(norm), window.forms, deadline)
    if verdict.reason == "new":
        return _NEW
    reason: str = verdict.reason
    ids = [window.ids[at] for at in verdict.targets]
    targets: list[Target] = []
    if reason == "contained":
        targets = [Target(window.ids[at], fingerprint(window.forms[at].text)) for at in verdict.targets]
    elif reason == "contains" and read_groups:
        targets = _absorbable(norm, read_groups(ids), deadline)
        reason = reason if targets else "uncertain"
    return Finding(reason, targets, ids[0], verdict.score)


def _absorbable(norm: str, groups: Iterable[Group], deadline: float | None) -> list[Target]:
    """The groups of which the new text contains every distinct text."""
    longer, targets = form_of(norm), []
    for group in groups:
        if all(text and contains(longer, analyse(text)) for _, text in group.texts):
            targets.append(Target(group.id, group.fp, " ".join(fp for fp, _ in group.texts)))
        if deadline is not None and monotonic() > deadline:
            raise OutOfTime
    return targets
