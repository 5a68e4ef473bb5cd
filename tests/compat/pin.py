"""The pinned hashes of all that fingerprints depend on, in a file for each VERSION of the normaliser.

A line is `kind name hash`. The kinds are `code`, `data` (word lists, patterns and constants) and `results`.
"""

import json
from hashlib import sha256
from pathlib import Path
from types import FunctionType

from tests.compat import corpus
from tests.compat.dependencies import is_code, plain, walk
from tests.compat.facts import RECORD, RECORDED

_NEW_FORMAT = (
    "Fingerprints are stored for ever, so after this change a store would no longer recognise its own texts, "
    "or those that were forgotten. Undo it. If it is needed, it is a new format: raise the normaliser's "
    f"VERSION, add a migration and fixtures (docs/storage.md), and run `{RECORD} --pin`."
)
_CODE_ALONE = (
    "The word lists, patterns and constants are the same, and so are the fingerprints of the corpus. If no "
    f"text at all can get another fingerprint, run `{RECORD} --pin`. Otherwise undo the change, or raise the "
    "normaliser's VERSION."
)


def sources(identify: FunctionType) -> set[str]:
    return {
        f"{'code' if is_code(value) else 'data'} {name} {_hash(plain(value))}"
        for name, value in walk(identify)
    }


def lines(identify: FunctionType) -> set[str]:
    return sources(identify) | {f"results corpus {_hash([identify(text) for text in corpus.texts()])}"}


def path(identify: FunctionType, folder: Path = RECORDED) -> Path:
    version = dict(walk(identify))["fingerprint"].__globals__["VERSION"]
    return folder / f"fingerprints-{version}.txt"


def complaint(identify: FunctionType, folder: Path = RECORDED) -> str | None:
    """What differs from the pin, and what to do about it."""
    file = path(identify, folder)
    if not file.exists():
        return f"This VERSION has no pin. Once it has a migration and fixtures, run `{RECORD} --pin`."
    pinned, current = set(file.read_text().splitlines()), lines(identify)
    return None if pinned == current else _explain(pinned, current)


def write(identify: FunctionType, folder: Path = RECORDED) -> Path:
    """Pin a new VERSION, or rearranged code. If a pinned version's data or results differ, exit."""
    file, current = path(identify, folder), lines(identify)
    if file.exists() and not _same_but_for_code(pinned := set(file.read_text().splitlines()), current):
        raise SystemExit(f"Nothing was pinned. {_explain(pinned, current)}")
    file.write_text("".join(f"{line}\n" for line in sorted(current)))
    return file


def _explain(pinned: set[str], current: set[str]) -> str:
    changed = ", ".join(sorted({line.rpartition(" ")[0] for line in pinned ^ current}))
    advice = _CODE_ALONE if _same_but_for_code(pinned, current) else _NEW_FORMAT
    return f"What fingerprints depend on has changed: {changed}.\n{advice}"


def _same_but_for_code(pinned: set[str], current: set[str]) -> bool:
    """Names are left out, so that a table may be renamed."""

    def hashes(of: set[str]) -> set[str]:
        return {line.split()[-1] for line in of if not line.startswith("code ")}

    return hashes(pinned) == hashes(current)


def _hash(data: object) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]
