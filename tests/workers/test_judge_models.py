"""The default models, for real."""

import json
from pathlib import Path
from random import Random

import pytest

from memdesk import Judgement, Memory, Settings
from memdesk._frontends.cli.demo import judge as scene
from memdesk_recall.embedders import DEFAULT_MODEL as EMBEDDER
from memdesk_workers.judge import network
from memdesk_workers.judge.adapter import FILE, Adapter
from memdesk_workers.judge.local import LocalJudge, Scorer, judgement
from memdesk_workers.judge.network import DEFAULT_MODEL as JUDGE
from training.data import Example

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


def test_a_changed_fact_is_proposed_and_a_second_liking_is_not(memory):
    memory.ingest_many(["User smokes a pack a day.", "User gave up cigarettes last spring."], "changed")
    memory.ingest_many(["用户喜欢爬山。", "用户也喜欢游泳。"], "both")
    assert [[each.kind for each in memory.tidy(scope).proposals] for scope in ("changed", "both")] == [
        ["replace"],
        [],
    ]


def test_the_adapter_is_for_this_revision_and_any_other_gets_plain_entailment(caplog):
    trained = Adapter.read()
    assert (network.load(JUDGE).digest(), FILE.stat().st_size < 2 * 2**20) == (trained.base, True)
    plain = Scorer(JUDGE, trained._replace(base="another"))
    pairs = [
        ("The shop is shut today.", "The shop is closed today."),
        ("User likes cats.", "User likes dogs."),
    ]
    answers = [judgement(scores, plain.thresholds).relation for scores in plain.both_ways(pairs, 0)]
    assert (answers, "not the revision" in caplog.text) == (["same", "different"], True)


@pytest.mark.parametrize("repeats", [1, 14])
def test_narrowing_the_positions_changes_no_answer(monkeypatch, repeats):
    pairs = [("A man walks the old dog along the river. " * repeats, "A dog is near the water.")]
    narrowed = Scorer(JUDGE, Adapter.read()).scores(pairs)
    monkeypatch.setattr(network.Network, "narrow_positions", lambda self, length: None)
    assert Scorer(JUDGE, Adapter.read()).scores(pairs)[0] == pytest.approx(narrowed[0], abs=1e-3)


def test_a_pair_too_long_for_the_model_is_not_cut_short():
    assert LocalJudge().compare([("猫 🐈 " * 200, "猫 🐈 " * 200)]) == [Judgement("different")]


def test_training_is_seeded_and_its_adapter_scores_as_it_was_taught(monkeypatch):
    from training import fit

    monkeypatch.setattr(fit, "EPOCHS", 12)
    monkeypatch.setattr(fit, "PEAK_RATE", 5e-3)
    taught = [Example("The van is red.", "The van is red!", 0, 0, 1), Example("A cat.", "A dog.", 1, 1, 0)]
    first, second = (fit.fit(network.load(JUDGE), taught, Random(1), print) for _ in range(2))
    assert all(first[name].allclose(second[name], atol=1e-5) for name in first)
    scorer = Scorer(JUDGE, Adapter.read()._replace(tensors=first))
    assert [
        [int(score > 0) for score in scores] for scores in scorer.scores([each[:2] for each in taught])
    ] == [list(each[2:]) for each in taught]


def test_the_demo_shows_a_merge_and_a_proposal_in_each_language(url, capsys, monkeypatch):
    monkeypatch.setattr(scene, "settled", Memory.review)
    with Memory(url, settings=Settings(embedder=EMBEDDER, judge=JUDGE)) as memory:
        scene.play(memory)
    out = capsys.readouterr().out
    assert (out.count("synonym of"), out.count("proposed: replace")) == (2, 2)


def test_near_neighbours_on_other_matters_are_not_taken_for_changes():
    pairs = [
        ("My father is a retired pilot.", "Uncle Piet went into a nursing home after his stroke."),
        ("The user gets free lunch at work.", "The user sold the old sofa and bought a futon."),
        ("婷婷在实验中学读初二。", "王立新硕士毕业于浙江大学。"),
        ("The wiki is backed up weekly.", "The user came back from a week in Rome."),
    ]
    assert [answer.relation for answer in LocalJudge().compare(pairs)] == ["different"] * 4
