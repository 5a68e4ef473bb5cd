import json
import random

import pytest

from tests.support.checks import dump

FACTS = [
    "User lives in Porto.",
    "User owns two bicycles.",
    "Mara keeps bees.",
    "Lena is a nurse.",
    "Kim speaks French.",
    "用户住在上海。",
    "用户养了一只橘猫。",
]


def records(seed):
    """Copies, containment both ways, several owners, and enough else to push rows out of the gate's view."""
    rng = random.Random(seed)
    for n in range(400):
        text = " ".join(rng.sample(FACTS, rng.choice([1, 1, 2, 2, 3, 4])))
        if rng.random() < seed % 3 * 0.4:
            text = f"Parcel {n} weighs {rng.randrange(10**6)} g."
        text = rng.choice([text] * 20 + [text.lower(), f" {text}", text.ljust(2_001, "…")])
        yield {"text": text, "user": rng.choice("aaaab"), "dedupe": rng.random() > 0.02}


@pytest.mark.parametrize("seed", range(3))
def test_a_dry_run_counts_what_an_import_into_an_empty_store_does(load, memory, seed):
    content = list(records(seed))
    dry, real = load(content, "--dry-run"), load(content)
    assert (dry.decisions, dry.reasons, dry.scopes) == (real.decisions, real.reasons, real.scopes)
    merged = [row for scope in "ab" for row in memory.rows(scope, "merged")]
    assert dry.duplicates == real.duplicates == len(merged) == dry.read - dry.active > 0
    sizes = {(row.scope, row.text): row.merge_count + 1 for s in "ab" for row in memory.rows(s) if row.dedupe}
    assert [group["rows"] for group in dry.groups] == sorted(sizes.values(), reverse=True)[: len(dry.groups)]
    assert all(sizes[group["scope"], group["text"]] == group["rows"] for group in dry.groups)


def test_a_dry_run_needs_no_server_and_makes_no_home(run, client, tmp_path, monkeypatch):
    monkeypatch.delenv("MEMDESK_URL")
    (file := tmp_path / "notes.txt").write_text("Mara keeps bees.\nmara keeps bees\nKim is here.\n")
    result = run("import", str(file), "--dry-run")
    assert "1 duplicate (33%)" in result.out
    assert "2 × Mara keeps bees." in result.out
    assert (result.status, list(tmp_path.iterdir()), dump(client)) == (0, [file], {})


def test_a_dry_run_reports_bad_records_as_an_import_does(load):
    content = "\n".join(json.dumps({"text": text}) for text in ("a", "\ud83d", "a"))
    dry, real = load(content, "--dry-run"), load(content)
    assert (dry.status, dry.err, dry.failed, dry.duplicates) == (1, real.err, 1, 1)
    assert dry.err.startswith("Line 2: ")
