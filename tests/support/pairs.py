"""The model-labelled pairs on which the judge is tested and measured."""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "workers" / "cases"


def pairs_in(name, *sections):
    """The pairs of one file, or of those of its sections."""
    found, section = [], ""
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            section = line[2:]
        elif line and (not sections or section in sections):
            found.append(tuple(line.split(" | ")))
    return found
