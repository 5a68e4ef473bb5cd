"""Chinese words, from jieba's dictionary, and simplified characters, from OpenCC's."""

import re
from functools import cache
from typing import Any

from memdesk_text.lists import listed
from memdesk_text.scripts import HAN

# The tags of people, places and organisations begin with these.
NAME_TAGS = ("nr", "ns", "nt")

_RUN = re.compile(f"[{HAN}]+")
# The keyword index leaves these out, so a change needs a new `terms.VERSION`.
_STOP_WORDS = listed("""
    的 地 得 了 着 过 吗 呢 吧 啊 呀 嘛 是 在 有 和 与 及 或 而 但 也 都 就 还 又 很 太 最 把 被 给 对 从 向
    于 为 以 之 我 你 您 他 她 它 们 我们 你们 他们 她们 它们 自己 这 那 这个 那个 这些 那些 这里 那里 个
    一个 一些 一下 会 要 能 谁 哪 啥 几 什么 哪个 哪些 哪里 哪儿 怎么 怎样 怎么样 如何 为什么 多少 是否
    是不是 有没有 可以 但是 因为 所以 如果
""")


def cut(run: str) -> list[str]:
    """A run of Han characters as simplified words, whose lengths add up to its own."""
    import rjieba

    return list(rjieba.cut(simplified(run)))


def tagged(run: str) -> list[tuple[str, str]]:
    """The words that `cut` gives, each with jieba's part of speech."""
    import rjieba

    return list(rjieba.tag(simplified(run)))


def is_known(word: str) -> bool:
    """Whether the dictionary has this simplified word. The segmenter guesses at others."""
    import rjieba

    return bool(rjieba.has_word(word))


def simplified(text: str) -> str:
    """The text in simplified characters. Its length never changes, so offsets stay valid."""
    return _RUN.sub(_simplified_run, text)


def _simplified_run(run: re.Match[str]) -> str:
    converted: str = _converter("tw2s").convert(run[0])
    return converted if len(converted) == len(run[0]) else run[0]


def has_japanese_forms(han: str) -> bool:
    """Whether a character is written as only Japan writes it, such as 駅 or 県."""
    rare = "".join(
        each for each in han if not (each.encode("gb2312", "ignore") or each.encode("big5", "ignore"))
    )
    return bool(rare and _converter("jp2t").convert(rare) != rare)


def is_stop_word(folded: str) -> bool:
    return folded in _STOP_WORDS


@cache
def _converter(name: str) -> Any:
    from opencc import OpenCC

    return OpenCC(name)
