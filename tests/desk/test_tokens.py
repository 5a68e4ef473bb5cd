import json
import random
import string
import sys
from pathlib import Path

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from memdesk import (
    ConfigurationError,
    InvalidInputError,
    estimate_tokens,
    huggingface_counter,
    tiktoken_counter,
)

ENGLISH = (
    "We agreed to move the workshop to the second week of June, because the hall is being painted. "
    "Mara will tell the caterers, and I still have to find out whether the projector can be borrowed. "
)
FLIGHTS = [{"flight": f"QX{n * 37}", "date": f"2031-04-{n}", "price": n * 19} for n in range(10, 25)]
COMMON = {
    "English": ENGLISH * 6,
    "Chinese": "我们决定把研讨会推迟到六月的第二周，因为礼堂正在粉刷。我还要问一下能不能借到投影仪。" * 3,
    "JSON": json.dumps(FLIGHTS),
    "code": Path(json.__file__).with_name("scanner.py").read_text(),
    "ids": "".join(random.Random(0).choices(string.ascii_letters + string.digits + "  ", k=600)),
}
OTHERS = [
    "Мы перенесли семинар на вторую неделю июня. ",
    "Το εργαστήριο μεταφέρθηκε τον Ιούνιο. ",
    "ワークショップは六月に延期されました。",
    "워크숍은 유월로 연기되었습니다. ",
    "تم تأجيل الورشة إلى يونيو. ",
    "कार्यशाला जून तक टाल दी गई। ",
    "👩‍🚀🎻🇳🇴",
    "7 3 9 1 ",
    "acgttgca",
    " " * 50,
]


@pytest.fixture(scope="module")
def real():
    try:
        return huggingface_counter("HuggingFaceTB/SmolLM2-135M-Instruct")
    except ConfigurationError:
        pytest.skip("The tokenizer could not be downloaded.")


@pytest.fixture
def tokenizer():
    """A token for each word or run of marks, set up as for a model's input."""
    made = Tokenizer(models.WordLevel({"?": 0, "<end>": 1}, unk_token="?"))
    made.pre_tokenizer = pre_tokenizers.Whitespace()
    made.add_special_tokens(["<end>"])
    made.post_processor = processors.TemplateProcessing(single="$A <end>", special_tokens=[("<end>", 1)])
    made.enable_truncation(8)
    made.enable_padding(length=8)
    return made


@pytest.fixture
def encoding():
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
    return tiktoken.Encoding("tiny", pat_str=r"\S+|\s", mergeable_ranks=ranks, special_tokens={"<end>": 257})


@pytest.mark.model
@pytest.mark.parametrize("name", COMMON)
def test_the_estimate_errs_high_without_wasting_the_window(real, name):
    assert 1 <= estimate_tokens(COMMON[name]) / real(COMMON[name]) <= 1.45


@pytest.mark.model
@pytest.mark.parametrize("text", OTHERS)
def test_other_scripts_and_odd_texts_are_not_undercounted(real, text):
    assert estimate_tokens(text * 30) >= real(text * 30)


@given(st.text(st.characters(exclude_categories=())))
def test_only_the_empty_text_is_free(text):
    assert (estimate_tokens(text) > 0) == bool(text)


def test_tiktoken_counts_a_special_token_as_text(encoding):
    assert tiktoken_counter(encoding)("ab <end>") == 7


@pytest.mark.parametrize("name", ["gpt-4o", "o200k_base"])
def test_tiktoken_takes_the_name_of_a_model_or_an_encoding(monkeypatch, encoding, name):
    monkeypatch.setattr(tiktoken, "get_encoding", {"o200k_base": encoding}.get)
    assert tiktoken_counter(name)("abab") == 2


def test_tiktoken_says_what_to_do_offline(monkeypatch):
    def offline(name):
        raise ConnectionError

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    with pytest.raises(ConfigurationError, match="TIKTOKEN_CACHE_DIR"):
        tiktoken_counter("gpt-4o")


def test_huggingface_neither_cuts_nor_pads_nor_sees_special_tokens(tokenizer, tmp_path):
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    for source in (tokenizer, tmp_path, str(tmp_path), tmp_path / "tokenizer.json"):
        assert list(map(huggingface_counter(source), ["", "word " * 100, "<end>"])) == [0, 100, 3]
    assert len(tokenizer.encode("word " * 100)) == 8


def test_what_is_no_tokenizer_is_refused(tmp_path):
    with pytest.raises(ConfigurationError, match=r"tokenizer\.json"):
        huggingface_counter(tmp_path)
    for make, wrong in [(huggingface_counter, 3), (tiktoken_counter, 3), (tiktoken_counter, "no-such-model")]:
        with pytest.raises(InvalidInputError):
            make(wrong)


@pytest.mark.parametrize(
    ("make", "library"), [(tiktoken_counter, "tiktoken"), (huggingface_counter, "tokenizers")]
)
def test_a_missing_library_is_named(monkeypatch, make, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ConfigurationError, match=f"pip install {library}"):
        make("any")
