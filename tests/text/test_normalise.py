import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk_text.normalise import fingerprint, normalise
from tests.gate.case_files import groups

PIECES = [
    *" \n\t.!?,;:。！，．\"'`“”＂｢｣()/\\-=#_",
    *"用户不二十密码।カｶﾞ한İßΣǅéＡ１5aAI\u0301\u0323\u200b\u200d\u3000￣",
    *[
        "User",
        "USER",
        "IS",
        "the",
        "THE",
        "MB",
        "Polish",
        "class",
        "password",
        "May",
        "in",
        "AM",
        "Tea",
        "  ",
    ],
]
texts = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)


@pytest.mark.parametrize("variants", groups("same.txt"), ids=lambda variants: variants[0])
def test_variants_of_one_text_normalise_alike(variants):
    assert {normalise(text) for text in variants} == {normalise(variants[0])}


@seeded
@given(texts)
def test_normalising_twice_changes_nothing(text):
    assert normalise(normalise(text)) == normalise(text)


@seeded
@given(texts)
def test_only_blank_text_normalises_to_nothing(text):
    assert bool(normalise(text)) == bool(text.strip())


@seeded
@given(texts)
def test_canonically_equivalent_texts_normalise_alike(text):
    assert normalise(unicodedata.normalize("NFD", text)) == normalise(text)


@seeded
@given(texts)
def test_digits_signs_and_question_marks_survive(text):
    def kept(value):
        return [char for char in unicodedata.normalize("NFKC", value) if char in "0123456789+-?%"]

    assert kept(normalise(text)) == kept(text)


def test_stored_fingerprints_stay_valid():
    assert (
        normalise("User lives in Porto. User owns two bicycles.")
        == "user lives in porto. user owns two bicycles"
    )
    assert fingerprint("user lives in porto. user owns two bicycles") == "obXkQNWf45NVNMPyumsYBA"
