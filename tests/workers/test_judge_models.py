"""The default models, for real."""

import json
from pathlib import Path

import pytest

from memdesk import Memory, Settings
from memdesk_recall.embedders import DEFAULT_MODEL as EMBEDDER
from memdesk_workers.judge import entailment
from memdesk_workers.judge.local import DEFAULT_MODEL as JUDGE

pytestmark = [pytest.mark.model, pytest.mark.timeout(1800)]  # The first run downloads them.

CASES = Path(__file__).parents[1] / "gate" / "cases" / "pairs.jsonl"


@pytest.fixture(autouse=True)
def _semantic_extra():
    """In a fixture, so that a run which leaves these tests out does not import torch."""
    pytest.importorskip("sentence_transformers")


@pytest.fixture
def memory(url):
    with Memory(url, settings=Settings(embedder=EMBEDDER, judge=JUDGE, gate_budget_ms=5000)) as memory:
        yield memory


def test_rewordings_merge_and_near_misses_never_do(memory):
    merged = {"tidy": [], "keep": []}
    for scope, case in enumerate(map(json.loads, CASES.read_text(encoding="utf-8").splitlines())):
        if case["expect"] in merged:
            memory.ingest_many([case["old"], case["new"]], str(scope))
            report = memory.tidy(str(scope))
            assert (report.model, report.note) == (JUDGE, None)
            merged[case["expect"]] += [bool(report.merges)]
    assert not any(merged["keep"])
    assert sum(merged["tidy"]) >= 0.85 * len(merged["tidy"])


def test_ten_rewordings_become_one_and_a_neighbour_stays(memory):
    rewordings = [
        "User is allergic to peanuts.",
        "User has a peanut allergy.",
        "The user has an allergy to peanuts.",
        "User suffers from a peanut allergy.",
        "The user is allergic to peanuts.",
        "Peanuts are something the user is allergic to.",
        "User has an allergic reaction to peanuts.",
        "User is someone with a peanut allergy.",
        "User reacts allergically to peanuts.",
        "Peanuts give the user an allergic reaction.",
    ]
    memory.ingest_many([*rewordings, "User is allergic to walnuts."])
    memory.tidy()
    assert [row.text for row in memory.rows()] == [rewordings[0], "User is allergic to walnuts."]


def test_narrowing_the_positions_changes_no_answer(monkeypatch):
    pairs = [("A man walks the old dog along the river. " * 14, "A dog is near the water.")]
    narrowed = entailment.infer(JUDGE, pairs)
    narrow = entailment._narrow_positions
    monkeypatch.setattr(entailment, "_narrow_positions", lambda network, _: narrow(network, 512))
    assert entailment.infer(JUDGE, pairs)[0] == pytest.approx(narrowed[0], abs=1e-4)


def test_a_pair_too_long_for_the_model_is_not_cut_short():
    assert entailment.infer(JUDGE, [("猫 🐈 " * 200, "猫 🐈 " * 200)]) == [(0, 0)]
