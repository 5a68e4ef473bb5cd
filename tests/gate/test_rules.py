import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk_gate.rules import OutOfTime, Verdict, analyse, compare, contains, similarity
from memdesk_text.normalise import normalise
from tests.gate.case_files import groups, lines

PAIRS = [json.loads(line) for name in ("pairs.jsonl", "more_pairs.jsonl") for line in lines(name)]
LIMIT = pytest.mark.xfail(reason="a limit named in docs/reference/gate-rules.md", strict=True)
ENGLISH, CHINESE = lines("facts_en.txt"), lines("facts_zh.txt")
# After a sentence that names a relative, only a fact that names the user is sure to keep its meaning.
SCENES = (
    "User's sister studies in Leeds.",
    "User has two children.",
    "用户的妹妹在读研究生。",
    "用户有两个女儿。",
)
PERSONS = ("User", "The user", "I ", "用户", "用戶")


def form(text):
    return analyse(normalise(text))


def judge(new, *candidates):
    return compare(form(new), [form(text) for text in candidates])


def merges(old, new):
    return normalise(old) == normalise(new) or judge(new, old).reason in ("contained", "contains")


@pytest.mark.parametrize(
    "pair",
    [pytest.param(pair, marks=[LIMIT] if pair.get("known_limit") else []) for pair in PAIRS],
    ids=lambda pair: f"{pair['expect']}-{pair['kind']}",
)
def test_the_gate_merges_only_the_pairs_meant_for_it(pair):
    assert merges(pair["old"], pair["new"]) == (pair["expect"] == "gate")
    assert merges(pair["new"], pair["old"]) == (pair["expect"] == "gate")


@pytest.mark.parametrize("texts", groups("distinct.txt"), ids=lambda texts: texts[0])
def test_texts_that_may_differ_in_meaning_stay_apart(texts):
    assert [pair for pair in permutations(texts, 2) if merges(*pair)] == []


@pytest.mark.parametrize("qualifier", lines("qualifiers.txt"))
@pytest.mark.parametrize("fact", ["User lives in Porto.", "用户住在苏州。"])
def test_a_fact_is_not_contained_beside_a_sentence_that_bears_on_it(fact, qualifier):
    for longer in (f"{fact} {qualifier}", f"{qualifier} {fact}", f"{fact} User owns a boat. {qualifier}"):
        assert judge(fact, longer).reason in ("uncertain", "new"), longer


@pytest.mark.parametrize("fact", ENGLISH + CHINESE)
def test_a_fact_is_contained_beside_any_independent_fact(fact):
    others = [other for other in (ENGLISH if fact in ENGLISH else CHINESE) if other != fact]
    before = [other for other in others if other not in SCENES or fact.startswith(PERSONS)]
    texts = [f"{fact} {other}" for other in others]
    texts += [text for other in before for text in (f"{other} {fact}", f"{other[:-1]}; {fact}")]
    assert [text for text in texts if not contains(form(text), form(fact))] == []


@pytest.mark.parametrize(
    "facts", [ENGLISH[:4], CHINESE[:4], [ENGLISH[1], CHINESE[1], ENGLISH[2], CHINESE[2]]]
)
def test_a_run_of_sentences_is_contained_in_the_middle_of_a_text(facts):
    assert contains(form(" ".join(facts)), form(" ".join(facts[1:3])))
    assert contains(form(" ".join(facts)), form(facts[2]))


def test_contained_names_every_longer_candidate_and_wins_over_contains():
    a, b, c, d = ENGLISH[:4]
    assert judge(f"{a} {b}", a, f"{a} {b} {c}", d, f"{d} {a} {b}") == Verdict("contained", (1, 3), 1.0)


def test_contains_names_every_shorter_candidate():
    a, b, c = ENGLISH[:3]
    assert judge(f"{a} {b}", b, c, a) == Verdict("contains", (0, 2), 1.0)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("User lives in Porto.", "User lives in Porto."),
        ("User lives in Porto.", "User lives in Lisbon."),
        ("User prefers trains to planes.", "User prefers planes to trains."),
        ("Nadia reviews all database migrations.", "All database migrations are reviewed by Nadia."),
        ("It rains", "Nobody who has been to the Atacama in a normal year believes it rains there"),
        ("用户不抽烟。", "用户不吸烟。"),
        ("小周负责维护支付模块。", "支付模块由小周负责维护。"),
    ],
)
def test_a_near_text_is_uncertain_and_names_the_nearest_candidate(old, new):
    assert judge(new, "The boiler is serviced yearly.", old) == (
        "uncertain",
        (1,),
        similarity(form(old), form(new)),
    )


@pytest.mark.parametrize("repeats", [1, 200])
def test_only_equal_texts_score_one(repeats):
    a = form("Mara never drinks coffee in the morning. " * repeats)
    b = form("Mara drinks coffee in the morning. " * repeats)
    assert similarity(a, b) < similarity(a, a) == 1


def test_an_unlike_text_is_new():
    assert judge("User keeps bees.", *ENGLISH, *CHINESE) == Verdict("new", (), 0.0)
    assert judge("User keeps bees.") == Verdict("new", (), 0.0)


def test_a_passed_deadline_raises():
    with pytest.raises(OutOfTime):
        compare(form("a"), [form("b")], deadline=0.0)


def test_the_deadline_is_read_again_while_long_candidates_are_scored(monkeypatch):
    monkeypatch.setattr("memdesk_gate.rules.monotonic", iter(range(1000)).__next__)
    with pytest.raises(OutOfTime):
        compare(form("ab " * 600), [form("cd " * 600)] * 100, deadline=5)


@pytest.mark.parametrize(
    "unit", ["“", " 'a", "(", "!", "A. ", "\u0301\u0323", "/用", "\n ", "a-", "用户养猫。"]
)
def test_a_long_repetitive_text_gets_an_answer(unit):
    fact = "User lives in Porto."
    longer = form(f"{fact} {unit * (200_000 // len(unit))} 🙄")
    assert not contains(longer, form(fact))
    assert 0 <= similarity(longer, form(fact)) <= 1


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*ENGLISH, *CHINESE]) | st.text(min_size=1, max_size=8), min_size=2, max_size=4)
)
def test_containment_is_one_way_and_similarity_is_symmetric(parts):
    a, b = form(" ".join(parts)), form(parts[0])
    assert not contains(b, a)
    assert not contains(a, a)
    assert 0 <= similarity(a, b) == similarity(b, a) <= 1
