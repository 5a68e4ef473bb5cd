"""The vetoes, and the rules that propose a replacement. Neither needs a model."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk_workers.judge.comparisons import TextPair, outcome
from memdesk_workers.judge.interface import Judgement
from tests.gate.case_files import groups
from training.data import held_out, pairs_in


def action(first, second, judgement=None):
    return outcome(TextPair((first, second), {}), judgement).action


@pytest.mark.parametrize(
    ("first", "second", "veto"),
    [
        ("The table holds 10⁶ rows.", "The table holds 106 rows.", "number"),
        ("User has two cats.", "User keeps three cats.", "number"),
        ("User has 2 cats.", "User has cats.", "number"),
        ("The call is at 9:30.", "The call is at 9.", "number"),
        ("用户周二值班。", "用户星期五值班。", "number"),
        ("The link carries 100 Mb.", "The link carries 100 MB.", "unit"),
        ("The fee is $40.", "It costs forty euros.", "unit"),
        ("用户买了三斤苹果。", "用户买了3公斤苹果。", "unit"),
        ("The party is on Tuesday.", "Thursday is the day of the party.", "date"),
        ("The flight leaves at 7am.", "The flight leaves at 19:00.", "date"),
        ("用户明天上午出发。", "用户后天上午动身。", "date"),
        ("Run git branch -d", "Run git branch -D", "identifier"),
        ("Logs go to /var/app.", "Logs are written to /var/apps.", "identifier"),
        ("User's daughter is called Sara.", "User's daughter is called Sarah.", "name"),
        ("Sara works at the bakery.", "Sarah has a job at the bakery.", "name"),
        ("User lives in York.", "User lives in New York.", "name"),
        ("User flies with KLM.", "User flies with SAS.", "name"),
        ("用户的经理是张伟。", "张玮是用户的经理。", "name"),
        ("Alice owes Bob.", "Bob owes Alice.", "exchange"),
        ("User swims on Monday and rows on Friday.", "User swims on Friday and rows on Monday.", "exchange"),
        ("用户养猫。", "用户养猫头鹰。", "addition"),
        ("User eats fish.", "User doesn't eat fish.", "negation"),
        ("用戶喜歡喝茶。", "用戶不喜歡喝茶。", "negation"),
    ],
)
def test_each_veto_is_named_and_binds_any_judge(first, second, veto):
    assert TextPair((first, second), {}).veto == veto
    assert action(first, second, Judgement("same")) in ("keep", "replace")


@pytest.mark.parametrize(
    "pair",
    [
        ("The stall took 12,500 euros.", "The stall made €12.5k."),
        ("The call is at 15:00 on Mondays.", "Every Monday the call is at 3 pm."),
        ("User has two cats.", "User owns a pair of cats."),
        ("Mara's office is in Leeds.", "Leeds is where the office of Mara is."),
        ("用户每周三跑五公里。", "用户每个星期三跑5千米。"),
    ],
)
def test_another_way_to_write_a_detail_is_no_difference(pair):
    assert action(*pair, Judgement("same")) == "merge"


@pytest.mark.parametrize(
    "pair",
    [
        ("Anna wohnt in Berlin.", "Anna wohnte in Berlin."),
        ("El usuario vive cerca del mar.", "El usuario vivía cerca del mar."),
        ("ユーザーは猫が好きです", "ユーザーは猫が好きでした"),
        ("User likes green tea.", "用户喜欢绿茶。"),
    ],
)
def test_a_language_that_was_not_trained_for_is_only_proposed(pair):
    assert action(*pair, Judgement("same")) == "propose"


def test_the_judge_cannot_merge_what_the_gate_keeps_apart_for_its_spelling():
    pairs = [pair for group in groups("distinct.txt") for pair in combinations(group, 2)]
    assert [pair for pair in pairs if action(*pair, Judgement("same")) == "merge"] == []


def test_the_vetoes_let_rewordings_through():
    pairs = held_out("calibration")["same"]
    stopped = [pair for pair in pairs if action(*pair, Judgement("same")) != "merge"]
    assert len(stopped) <= 0.08 * len(pairs), stopped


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
