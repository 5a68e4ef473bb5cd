import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk_recall.ranking import Bm25
from memdesk_text.query import parse
from memdesk_text.terms import analyse, certain_terms, terms

BOOKING = json.dumps({"user_id": "mia_li_3668", "note": "猫\nZFA04Y", "mail": "mia.li@example.com"})


def held(text):
    return set().union(*analyse(text))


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
        own = {each.term for each in parse(query).asked} & set(terms(query))
        assert own
        assert own <= held(text)


@given(st.text())
def test_no_term_can_be_taken_for_the_index_s_own_marks(text):
    assert all(term.split() == [term] and term[0] != "#" for term in held(text))
    assert all(each.term for each in parse(text).asked)


@given(*[st.text("上海鲜晚乾净燥著名的猫ねコ학교 aB5,-", max_size=8)] * 3)
def test_a_text_has_the_certain_terms_of_each_of_its_sentences(before, sentence, after):
    assert certain_terms(sentence) <= held(f"{before}。{sentence}。{after}")


@given(*[st.text("上海鲜晚乾净燥著名的猫", max_size=8)] * 3)
def test_the_certain_terms_of_chinese_do_not_depend_on_how_it_is_cut(before, part, after):
    assert certain_terms(part) <= held(before + part + after)


def test_a_rare_term_and_a_short_text_score_higher():
    index = Bm25()
    for key, text in {
        "a": "red fox",
        "b": "red hen",
        "c": "red hen in a far green field",
        "d": "owl",
    }.items():
        index.add(key, terms(text))
    scores = index.scores(parse("red fox").asked)
    assert sorted(scores, key=scores.get) == ["c", "b", "a"]
    assert Bm25().scores(parse("fox").asked) == {}
