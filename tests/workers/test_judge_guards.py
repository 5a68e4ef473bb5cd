"""The guards and the rules for contradictions, which need no model."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk_workers.judge.hearing import Case, outcome
from memdesk_workers.judge.interface import Judgement
from tests.gate.case_files import groups
from tests.support.pairs import pairs_in


def action(first, second, judgement=None):
    return outcome(Case((first, second), {}), judgement).action


@pytest.mark.parametrize(
    "kind",
    ["Negation", "Numbers and units", "Dates", "Roles and order", "Modality and hedges"],
)
def test_a_judge_that_agrees_to_everything_cannot_merge_these(kind):
    pairs = pairs_in("tuning_keep", kind)
    assert pairs
    assert [pair for pair in pairs if action(*pair, Judgement("same")) == "merge"] == []


@pytest.mark.parametrize(
    ("first", "second", "objection"),
    [
        ("User's daughter is called Sara.", "User's daughter is called Sarah.", "name"),
        ("User lives in York.", "User lives in New York.", "name"),
        ("用户的经理是张伟。", "张玮是用户的经理。", "name"),
        ("The link carries 100 Mb.", "The link carries 100 MB.", "unit"),
        ("Run git branch -d", "Run git branch -D", "identifier"),
        ("The table holds 10⁶ rows.", "The table holds 106 rows.", "number"),
        ("User lives in Paris.", "User lived in Paris.", "tense"),
        ("用户在学日语。", "用户学过日语。", "tense"),
        ("User often works late.", "User sometimes works late.", "quantifier"),
        ("用户的姐姐是护士。", "用户的妹妹是护士。", "opposite"),
        ("用戶喜歡喝茶。", "用戶沒有喝茶。", "negation"),
        ("User has hypertension.", "User has hypotension.", "spelling"),
        ("User has a cat.", "User has cats.", "plural"),
        ("Only Sam reads the log.", "Sam only reads the log.", "quantifier"),
        ("只有主管能看报表。", "主管只能看报表。", "quantifier"),
        ("Eva is the best tester.", "Eva is one of the best testers.", "quantifier"),
        ("User is away Monday to Friday.", "User is away Monday and Friday.", "range"),
        ("用户周二到周五值班。", "用户周二和周五值班。", "range"),
        ("User leaves in two weeks.", "User leaves for two weeks.", "duration"),
        ("Keys rotate twice a month.", "Keys rotate every two months.", "duration"),
        ("The node crashed after the upgrade.", "The node crashed because of the upgrade.", "condition"),
        ("The node crashed after the upgrade.", "The upgrade crashed the node.", "sequence"),
        ("内存不足导致了重启。", "重启导致了内存不足。", "roles"),
        ("用户想买奶牛。", "用户想买牛奶。", "roles"),
        ("用户不吃午饭。", "用户没吃午饭。", "particle"),
        ("用户每天喝一杯红酒。", "用户每天喝一瓶红酒。", "particle"),
        ("User is bored at parties.", "User is boring at parties.", "spelling"),
        ("User is used to working nights.", "User used to work nights.", "tense"),
        ("User has lived in Riga for six years.", "User lived in Riga for six years.", "tense"),
        ("Guests must not sign in.", "Guests need not sign in.", "quantifier"),
        ("User nearly lost all the photos.", "User lost nearly all the photos.", "quantifier"),
        ("I hate fish.", "I do not like fishing.", "spelling"),
        ("User took the exam.", "User passed the exam.", "outcome"),
        ("Theo gave user a camera.", "Theo lent user a camera.", "outcome"),
        ("I like to crochet.", "I crochet.", "modality"),
        ("I like fish.", "I like to fish.", "spelling"),
        ("User has a black cat and a dog.", "User has a cat and a black dog.", "roles"),
        ("用户已经辞职了。", "用户已经辞职了。这是误传。", "addition"),
        ("User is diabetic.", "The father of the user is diabetic.", "addition"),
        ("User swims on Monday and rows on Friday.", "User rows on Monday and swims on Friday.", "roles"),
    ],
)
def test_each_difference_is_named(first, second, objection):
    assert Case((first, second), {}).pair.objection == objection


def test_the_judge_cannot_merge_what_the_gate_keeps_apart_for_its_spelling():
    pairs = [pair for group in groups("distinct.txt") for pair in combinations(group, 2)]
    assert [pair for pair in pairs if action(*pair, Judgement("same")) == "merge"] == []


@pytest.mark.parametrize("name", ["tuning_same", "captions_same"])
def test_the_guards_let_rewordings_through(name):
    pairs = pairs_in(name)
    stopped = [pair for pair in pairs if action(*pair, Judgement("same")) != "merge"]
    assert len(stopped) <= 0.03 * len(pairs), stopped


@pytest.mark.parametrize(
    "pair",
    [
        ("User lives in Porto.", "User lives in Lisbon."),
        ("User lives in Porto.", "User resides in Lisbon."),
        ("User works at Siemens.", "User works at Airbus."),
        ("User's favourite colour is green.", "User's favourite colour is blue."),
        ("User is 34 years old.", "User is 35 years old."),
        ("User smokes.", "User no longer smokes."),
        ("User likes jazz.", "User dislikes jazz."),
        ("Stand-up is at 9.", "Stand-up is at 10."),
        ("The party is on Tuesday.", "The party is on Thursday."),
        ("Two-factor login is enabled.", "Two-factor login is disabled."),
        ("Uploads are stored in /srv/app", "Uploads are stored in /srv/files"),
        ("用户住在北京。", "用户住在上海。"),
        ("用户喜欢吃辣。", "用户不喜欢吃辣。"),
        ("用户的职业是护士。", "用户的职业是律师。"),
        ("复诊安排在下周三上午九点。", "复诊安排在下周五上午九点。"),
    ],
)
def test_a_contradiction_is_proposed_as_a_replacement(pair):
    assert action(*pair) == "replace"


@pytest.mark.parametrize(
    "pair",
    [
        ("User likes cats.", "User likes dogs."),
        ("User visited Porto.", "User visited Lisbon."),
        ("Ann lives in Porto.", "Bob lives in Porto."),
        ("Ann lives in Porto.", "Bob lives in Lisbon."),
        ("User's sister lives in Porto.", "User's brother lives in Porto."),
        ("User has two cats.", "User has three dogs."),
        ("Room 12 has a projector.", "Room 14 has a projector."),
        ("User filed form 12.", "User filed form 13."),
        ("User likes tea.", "User does not like coffee."),
        ("User lives in Porto.", "User lives alone."),
        ("User works at Siemens.", "User works on Fridays."),
        ("Lena is the clinic's accountant.", "Lena organises the clinic's summer party."),
        ("用户喜欢猫。", "用户喜欢狗。"),
        ("小王住在北京。", "小李住在北京。"),
    ],
)
def test_facts_that_can_both_hold_raise_no_proposal(pair):
    assert action(*pair) == "keep"


WORDS = [word for pair in pairs_in("tuning_keep") for text in pair for word in text.split()]
TEXTS = st.text(min_size=1) | st.lists(st.sampled_from(WORDS) | st.text(max_size=2), min_size=1).map(" ".join)


@given(TEXTS, TEXTS)
def test_any_two_texts_get_one_outcome_in_either_order(first, second):
    assert action(first, second, Judgement("same")) == action(second, first, Judgement("same"))
