"""Merging, keeping and proposing, with judges whose answers are known."""

import json

import pytest

from memdesk import AsyncMemory, InvalidInputError, Judgement, Memory, Settings
from tests.support.checks import assert_sound
from tests.support.completions import completion
from tests.support.models import Endpoint

BOUGHT, PURCHASED = "User bought a used car.", "User purchased a second-hand car."


def credulous(pairs):
    return ["same"] * len(pairs)


def twins(texts):
    """An embedder to which all texts are one."""
    return [[1.0, 0.001 * (len(text) % 7)] for text in texts]


@pytest.fixture
def judged(url):
    opened = []

    def open_memory(judge=credulous, embedder=twins, **settings):
        settings = Settings(gate_budget_ms=5000, **settings)
        opened.append(Memory(url, settings=settings, embedder=embedder, judge=judge))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


def active(memory):
    return [row.text for row in memory.rows()]


def test_a_rewording_merges_into_the_older_row_and_a_revert_is_final(judged):
    memory = judged()
    old, new = memory.ingest_many([BOUGHT, PURCHASED])
    report = memory.tidy()
    assert report.model.endswith("credulous")
    assert [(m.row_id, m.survivor_id, m.reason) for m in report.merges] == [(new.id, old.id, "synonym")]
    assert [hit.id for hit in memory.search("purchased")] == [old.id]
    assert memory.revert_tidy(report.run_id) == [new.id]
    again = judged(lambda pairs: credulous(pairs)).tidy()
    assert (again.checked, again.merges, again.proposals) == (2, [], [])
    assert_sound(memory)


def test_review_asks_the_judge_and_ingest_never_does(judged):
    asked = []
    memory = judged(lambda pairs: asked.extend(pairs) or credulous(pairs))
    memory.ingest_many(["小周负责维护支付模块。", "支付模块由小周负责维护。"])
    assert asked == []
    assert (memory.review(), len(asked), active(memory)) == (1, 1, ["小周负责维护支付模块。"])


@pytest.mark.parametrize(
    "texts",
    [
        ("The boiler service is on 21 May.", "The boiler service is on 27 May."),
        ("Alice owes Bob.", "Bob owes Alice."),
        ("用户喜欢吃辣。", "用户不喜欢吃辣。"),
        ("Der Nutzer ist müde und das ist gut.", "Der Nutzer ist nicht müde und das ist gut."),
        ("ユーザーは猫が好きです", "ユーザーは猫が好きではありません"),
    ],
)
def test_no_model_overrules_the_vetoes(judged, texts):
    memory = judged()
    memory.ingest_many(texts)
    assert (memory.tidy().merges, active(memory)) == ([], list(texts))


CHAIN = a, b, c = "User likes the calm sea.", "User likes the quiet sea.", "User likes the silent sea."


@pytest.mark.parametrize("order", [(a, b, c), (a, c, b), (b, a, c), (b, c, a), (c, a, b), (c, b, a)])
@pytest.mark.parametrize("dry_run", [False, True])
def test_the_ends_of_a_chain_never_share_a_survivor(judged, order, dry_run):
    memory = judged(lambda pairs: ["same" if b in pair else "different" for pair in pairs])
    ids = dict(zip(order, (receipt.id for receipt in memory.ingest_many(order)), strict=True))
    assert len(memory.tidy(dry_run=dry_run).merges) == 1
    assert memory.get(ids[a]).survivor_id != memory.get(ids[c]).survivor_id
    assert len(active(memory)) == (3 if dry_run else 2)


def test_a_group_joins_only_a_survivor_that_matches_all_of_it(judged):
    first = judged(lambda pairs: ["same" if set(pair) == {b, c} else "different" for pair in pairs])
    first.ingest_many(CHAIN)
    first.tidy()
    second = judged(lambda pairs: ["same" if b in pair else "different" for pair in pairs])
    assert [proposal.reason for proposal in second.tidy().proposals] == ["group"]
    assert active(second) == [a, b]


def test_a_clause_merges_into_the_longer_text_only_if_the_judge_finds_it_there(judged):
    longer, clause = "用户在银行工作，用户的妹妹在读研究生。", "用户在银行工作。"
    doubter = judged(lambda pairs: ["different"] * len(pairs))
    doubter.ingest_many([clause, longer])
    assert doubter.tidy().merges == []
    memory = judged(lambda pairs: ["includes" if pair == (longer, clause) else "different" for pair in pairs])
    assert ([merge.reason for merge in memory.tidy().merges], active(memory)) == (["clause"], [longer])


def test_the_judge_sees_only_the_sentences_that_differ(judged):
    asked, filler = [], "The garden needs water in dry weeks. " * 60
    memory = judged(lambda pairs: asked.extend(pairs) or credulous(pairs))
    memory.ingest_many([f"{filler}{BOUGHT} {filler}", f"{filler}{PURCHASED} {filler}"])
    assert (len(memory.tidy().merges), asked) == (1, [(BOUGHT, PURCHASED)])


@pytest.mark.parametrize(
    ("answer", "kinds"),
    [
        ("unsure", ["merge"]),
        (Judgement("same", 0.6), ["merge"]),
        ("replaces", ["replace"]),
        ("contradicts", ["replace"]),
        ("includes", []),
        ("different", []),
    ],
)
def test_what_falls_short_of_a_merge_is_proposed_or_kept(judged, answer, kinds):
    memory = judged(lambda pairs: [answer] * len(pairs))
    memory.ingest_many(["User commutes by bicycle.", "User cycles to the office."])
    assert [proposal.kind for proposal in memory.tidy().proposals] == kinds
    assert len(active(memory)) == 2


def test_with_no_judge_contradictions_rank_first_and_a_rejection_is_final(memory, judged):
    memory.ingest_many(["Mara keeps her bees in the old orchard.", "Mara keeps her bees in an old orchard."])
    memory.ingest_many(["User is available on weekends.", "User is not available on weekends."])
    report = memory.tidy()
    assert (report.model, report.merges, "no judge" in report.note) == (None, [], True)
    assert [(p.kind, p.reason) for p in memory.proposals()] == [("replace", "negation"), ("merge", "similar")]
    for proposal in memory.proposals():
        memory.reject(proposal)
    later = judged(lambda pairs: ["same" if a[:4] == b[:4] else "different" for a, b in pairs]).tidy()
    assert (later.checked, later.merges, later.proposals) == (4, [], [])


def test_only_the_tidy_asks_whether_a_distant_row_is_replaced_and_it_gives_the_earlier_first(judged):
    asked, texts = [], ("User lives in Porto with two friends.", "User moved to Lisbon.")
    memory = judged(
        lambda pairs: asked.extend(pairs) or ["replaces"] * len(pairs),
        lambda batch: [[1.0, 0.0] if text == texts[0] else [0.5, 0.8] for text in batch],
    )
    memory.set_gate(False)
    memory.ingest_many(texts)
    assert (memory.review(), asked) == (2, [])
    [proposal] = memory.tidy().proposals
    assert (asked, proposal.kind, proposal.text, len(active(memory))) == ([texts], "replace", texts[1], 2)


def test_a_row_raises_one_proposal_and_sends_the_judge_few_pairs(judged):
    asked = []
    memory = judged(lambda pairs: asked.extend(pairs) or ["unsure"] * len(pairs))
    hobbies = ["chess", "origami", "pottery", "archery", "fencing", "baking", "karate"]
    memory.ingest_many(f"User enjoys {hobby}." for hobby in hobbies)
    rows = [proposal.row_id for proposal in memory.tidy().proposals]
    assert len(rows) == len(set(rows)) == len(hobbies) - 1
    assert len(asked) == len(set(asked)) <= 3 * len(rows)


def test_the_async_api_takes_a_judge_and_a_bad_one_is_refused(url):
    with pytest.raises(InvalidInputError, match=r"^judge"):
        AsyncMemory(url, judge="a name")


def remote(judged, endpoint, **settings):
    settings = Settings(judge="openai:small", openai_base_url=endpoint.url, **settings)
    memory = Memory(judged().settings.url, settings=settings)
    memory.ingest_many([BOUGHT, PURCHASED])
    return memory


def test_a_remote_judge_gets_texts_as_data_and_is_retried(judged):
    with (
        Endpoint(429, 503, answer=lambda _: completion('```json\n{"relation": "same"}\n```')) as endpoint,
        remote(judged, endpoint) as memory,
    ):
        report = memory.tidy()
    assert (report.model, len(report.merges), len(endpoint.requests)) == ("openai:small", 1, 3)
    system, user = endpoint.requests[0]["messages"]
    assert BOUGHT not in system["content"]
    assert json.loads(user["content"]) == {"first": BOUGHT, "second": PURCHASED}


@pytest.mark.parametrize(
    ("faults", "reply"),
    [
        ([500], None),
        (["hang"], None),
        ([400, 400], None),
        ([], completion('The note says {"relation": "same"}')),
        ([], completion('{"relation": "same"}', "length")),
        ([], completion('{"relation": ["same"]}')),
        ([], {"choices": []}),
    ],
)
def test_a_remote_fault_merges_nothing_and_the_next_tidy_asks_again(judged, caplog, faults, reply):
    with (
        Endpoint(*faults, answer=lambda _: reply) as endpoint,
        remote(judged, endpoint, openai_retries=0, openai_timeout_seconds=2) as memory,
    ):
        report = memory.tidy()
        assert (report.merges, report.model, "failed" in report.note) == ([], None, True)
        assert "used car" not in caplog.text + report.note
        endpoint.answer = lambda _: completion('{"relation": "same"}')
        assert len(memory.tidy().merges) == 1


def test_a_pair_that_the_endpoint_refuses_stays_apart_and_holds_nothing_up(judged):
    with (
        Endpoint(400, answer=lambda _: completion('{"relation": "different"}')) as endpoint,
        remote(judged, endpoint) as memory,
    ):
        report = memory.tidy()
        assert (report.merges, report.note, memory.tidy().checked) == ([], None, 0)
