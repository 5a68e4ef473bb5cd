"""Facts about the public surface, and the rule that compares them with the recorded ones.

A fact is a line, `subject: claim`. A part of a subject is written `whole > part`. Each fact says that
something works, so a change that breaks no program only adds lines: a parameter that becomes optional gains
a line, and one that becomes required loses it.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

RECORD = "python -m tests.compat"
RECORDED = Path(__file__).parent / "recorded"

# A subject with a claim that starts with TAKEN is an input. It is required unless one starts with OPTIONAL.
TAKEN = "taken"
OPTIONAL = "optional"


def fact(subject: str, claim: str) -> str:
    return f"{subject}: {claim}"


def part(whole: str, name: str) -> str:
    return f"{whole} > {name}"


def optional(subject: str, default: str | None = None) -> str:
    return fact(subject, OPTIONAL if default is None else f"{OPTIONAL}, default {default}")


def breaks(recorded: set[str], current: set[str]) -> list[str]:
    """What would stop a program that was written against the recorded surface."""
    known = _subjects(recorded)
    new_inputs = _subjects(current, TAKEN) - _subjects(current, OPTIONAL) - known
    demanded = [subject for subject in new_inputs if subject.rpartition(" > ")[0] in known]
    return [
        *(f"no longer true: {line}" for line in _ordered(recorded - current)),
        *(f"new and required: {subject}" for subject in sorted(demanded)),
    ]


def additions(recorded: set[str], current: set[str]) -> list[str]:
    return _ordered(current - recorded)


def read(area: str, folder: Path = RECORDED) -> set[str]:
    path = folder / f"{area}.txt"
    return set(path.read_text(encoding="utf-8").splitlines()) - {""} if path.exists() else set()


def record(surface: Mapping[str, set[str]], folder: Path = RECORDED) -> list[str]:
    """Add the new facts of each area and return them. If anything is broken, exit and write nothing."""
    recorded = {area: read(area, folder) for area in surface}
    if found := [line for area in surface for line in breaks(recorded[area], surface[area])]:
        raise SystemExit(f"Nothing was recorded. {explain_breaks(found)}")
    for area, lines in surface.items():
        text = "".join(f"{line}\n" for line in _ordered(lines))
        (folder / f"{area}.txt").write_text(text, encoding="utf-8")
    return [line for area in surface for line in additions(recorded[area], surface[area])]


def explain_breaks(found: Iterable[str]) -> str:
    advice = "Keep the old form working beside the new one, and give each new input a default."
    return "\n  ".join([f"These changes break programs written against a release. {advice}", *found])


def explain_additions(found: Iterable[str]) -> str:
    advice = f"If it is meant to be public for good, run `{RECORD}` and commit the result."
    return "\n  ".join([f"This surface is not recorded yet. {advice}", *found])


def _split(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        subject, _, claim = line.partition(": ")
        yield subject, claim


def _subjects(lines: Iterable[str], start: str = "") -> set[str]:
    return {subject for subject, claim in _split(lines) if claim.startswith(start)}


def _ordered(lines: Iterable[str]) -> list[str]:
    """Each subject comes before its parts."""
    return [fact(*pair) for pair in sorted(_split(lines))]
