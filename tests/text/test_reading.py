"""Words, sentences, numbers and languages."""

import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk_text.language import language_of
from memdesk_text.numbers import numbers
from memdesk_text.sentences import sentences
from memdesk_text.words import key, names, words
from training.data import FOLDER, pairs_in


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("word", "tea don't Wi-Fi café Москва U.S ラーメン iPhone 上海 臺灣"),
        ("number", "5 -5 12,500 3.5 .5 10⁶ １２ 1e6 ½"),
        (
            "code",
            "mia_li_3668 /etc/hosts --force -f a@b.io v1.2.3 1.2.3 7:30 2024-01-05 getUser C++ https://a.io/b",
        ),
        ("emoji", "🍕 👍🏽 🇵🇹"),
    ],
)
def test_each_kind_is_told_apart_and_stays_whole(kind, written):
    assert [(word.text, word.kind) for word in words(written)] == [(each, kind) for each in written.split()]


def test_chinese_is_cut_into_words_and_units_from_their_numbers():
    assert [word.text for word in words("我們喜歡海鮮，跑5km")] == ["我們", "喜歡", "海鮮", "跑", "5", "km"]
    assert [word.text for word in names("小林在上海工作")] == ["小林", "上海"]


@pytest.mark.parametrize("forms", ["Running runs ran", "軟體 软体", "Café cafe", "ラーメン らーめん ﾗｰﾒﾝ"])
def test_the_forms_of_a_word_share_a_key(forms):
    assert len({key(form) for form in forms.split()}) == 1


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("12,.-e⁶⁻½万千一二十点半分之负个 ak\ud800"))
def test_any_text_is_read_and_offsets_hold(text):
    assert all(text[word.start : word.end] == word.text for word in words(text))
    assert all(0 <= number.start < number.end <= len(text) for number in numbers(text))
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12,500 or 3.5 or -5 or 10⁶, the 3rd, 1½", "12500 3.5 -5 1000000 3 1.5"),
        ("1.2万, 5k, 5km, 2 million, 3千克, a 5-year-old", "12000 5000 5 2000000 3 5"),
        ("Twenty-one, two hundred and five, third, twice, a dozen, half", "21 205 3 2 12 1/2"),
        ("two and a half, half a million, three point five, two thirds", "2.5 500000 3.5 2/3"),
        ("one million two hundred thousand, once a week, one two", "1200000 1 1 2"),
        ("No one often tends someone's second-hand v1.2.3 at once, two_fa", ""),
        ("三只猫，二十一岁，第三次，两百块，一万二，三楼，一個", "3 21 3 200 12000 3 1"),
        ("百分之三十，三点五，两个半小时，一半，零下五度，三分之一", "30 3.5 2.5 1/2 -5 1/3"),
        ("二〇二四年十二月，周三十点，下午一点，十分钟，半小时", "2024 12 3 10 1 10 1/2"),
        ("我们一起十分开心，一直一样，万一统一，千万别，张三在三亚吃三明治，有一点累，一些零食", ""),
    ],
)
def test_numbers_have_exact_values(text, values):
    assert [number.value for number in numbers(text)] == [Fraction(value) for value in values.split()]


def test_sentences_end_only_where_a_reader_would_stop():
    wanted = ["Dr. Lee paid 3.5 euros.", "J. Smith has 2.", "Why?", "好的。", "走吧！", "1. Call a.b.c"]
    assert sentences("Dr. Lee paid 3.5 euros. J. Smith has 2. Why? 好的。走吧！\n1. Call a.b.c") == wanted


OTHER_LANGUAGES = """
    Anna wohnt in Berlin | Anna wohnte in Berlin | Peter hat zwei Kinder | User trinkt keinen Alkohol
    Max spielt Tennis | Marie habite à Paris | Il aime le chocolat | Luc a deux chats | Juan vive en Madrid
    No come carne | Pedro trabaja en Google | Jan woont in Amsterdam | Piet is ziek | De server is traag
    Marco vive a Roma | Luca ama la pizza | João mora em Lisboa | O servidor caiu | Budi tinggal di Jakarta
    Saya suka kopi | Anna bor i Stockholm | Анна живёт в Москве | 田中さんは東京に住んでいる | 東京駅勤務
    서울에 살아요 | Maria mag Kaffee | Anna ist Vegetarierin | Emma speelt piano
"""


def test_other_languages_are_neither_english_nor_chinese():
    texts = [text.strip() for line in OTHER_LANGUAGES.strip().splitlines() for text in line.split("|")]
    assert [text for text in texts if language_of(text)] == []


def test_mixed_text_has_the_language_of_its_grammar():
    assert {language_of(text) for text in ("用 Visual Studio Code", "偏好 dark mode", "他住在臺北")} == {"zh"}
    assert language_of("User's sister is called 李明") == "en"


def test_terse_notes_are_english():
    texts = {text for file in FOLDER.glob("pairs/*.txt") for pair in pairs_in(file.stem) for text in pair}
    english = [text for text in texts if text.isascii()]
    assert sum(language_of(text) != "en" for text in english) <= len(english) / 100


def test_ingest_loads_no_language_library(url):
    program = f"""
import sys, memdesk
with memdesk.Memory({url!r}) as memory:
    for text in ("User has two cats.", "用戶住在上海。", "用户住在上海。用户养猫。"):
        memory.ingest(text)
print(*{{"Stemmer", "cn2an", "numpy", "opencc", "py3langid", "rjieba"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
