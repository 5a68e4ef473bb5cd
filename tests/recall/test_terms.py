import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk_recall.ranking import Bm25
from memdesk_recall.terms import terms

BOOKING = json.dumps({"user_id": "mia_li_3668", "note": "猫\nZFA04Y", "mail": "mia.li@example.com"})


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        (BOOKING, ["mia_li_3668", "3668", "zfa04y", "猫", "mia.li@example.com", "example.com", "user"]),
        ("Bob’s children went running", ["bob", "child", "go", "runs"]),
        ("Straße, Łódź, ＡＢＣ", ["strasse", "lodz", "abc"]),
        ("call getUserDetails in C++", ["user details", "getuserdetails", "c++"]),
        (r"C:\new\temp", ["new", "temp"]),
        ("She works in IT", ["IT", "it"]),
        ("done 👩‍🚀 ❤️ 完成", ["🚀", "❤", "完成"]),
        ("東京でラーメンを食べた 학교에 갔다 हिन्दी", ["ラーメン", "학교", "हिन्दी"]),
    ],
)
def test_a_text_has_every_term_of_the_queries_that_should_find_it(text, queries):
    for query in queries:
        assert terms(query)
        assert set(terms(query)) <= set(terms(text))


@given(st.text())
def test_no_term_can_be_taken_for_the_index_s_own_marks(text):
    assert all(term.split() == [term] and term[0] != "#" for term in terms(text))


def test_a_rare_term_and_a_short_text_score_higher():
    index = Bm25()
    for key, text in {
        "a": "red fox",
        "b": "red hen",
        "c": "red hen in a far green field",
        "d": "owl",
    }.items():
        index.add(key, terms(text))
    scores = index.scores(terms("red fox"))
    assert sorted(scores, key=scores.get) == ["c", "b", "a"]
    assert Bm25().scores(["fox"]) == {}
