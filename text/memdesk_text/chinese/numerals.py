"""Numbers in Chinese numerals. cn2an gives their values, and the segmenter tells them from other words."""

import re
from collections.abc import Iterator
from fractions import Fraction

from memdesk_text.chinese import segmenter
from memdesk_text.lists import listed
from memdesk_text.models import Number
from memdesk_text.scripts import HAN

SCALES = {"百": 100, "千": 1_000, "万": 10**4, "亿": 10**8}

_DIGITS = "零〇一二两三四五六七八九"
_WHOLE = f"[{_DIGITS}十][{_DIGITS}十百千万亿]{{0,30}}"
_MEASURES = listed("""
    个 只 条 位 名 人 口 次 遍 回 趟 倍 岁 年 月 日 号 天 周 晚 点 点钟 秒 分钟 小时 刻 季度 年级 楼 层 室
    间 栋 套 台 辆 部 本 张 页 章 件 份 双 对 杯 瓶 碗 片 粒 颗 顿 家 门 节 场 期 届 级 档 线 路 班 组 元 块
    毛 折 成 米 公里 斤 公斤 克 吨 升 度 个月 月份 号线 星 胎
""")
_NUMERAL = (
    f"(?P<percent>百分之)?(?:(?P<parts>{_WHOLE})分之)?(?P<minus>负|零下)?"
    # 三点五 is a decimal, and 三点五十 and 三点零五分 are times.
    f"(?P<whole>{_WHOLE}|(?<=百分之)百)(?P<decimals>点[{_DIGITS}]{{1,20}}+(?![十分刻些起直])[万亿]?)?"
    f"(?P<and_half>[个年天岁斤米倍]半)?|(?P<half>半)"
)
_WEEKS = ("周", "星期", "礼拜")
_COUNTS_ON = ("第", *_WEEKS)
# These are a numeral and a measure word, but more often "a little", "together" and the like.
_IDIOMS = listed("一点 一块 一度 一路 一线 一刻 十分 十足 一对一 一半")
_ONE_O_CLOCK = re.compile(f"(?<=[午晨夜上])一点|一点(?=[钟半整{_DIGITS}十])|一块(?=钱)").match


def numbers(text: str) -> Iterator[Number]:
    for run in re.finditer(f"[{HAN}〇]+", text):
        tagged = segmenter.tagged(run[0])
        simple = "".join(piece for piece, _ in tagged)
        # For each character: where its word starts, the word, and its part of speech.
        around: list[tuple[int, str, str]] = []
        for piece, tag in tagged:
            around += [(len(around), piece, tag)] * len(piece)
        for match in re.finditer(_NUMERAL, simple):
            if _stands_alone(match, around):
                for value, start, end in _values(match):
                    yield Number(value, run.start() + start, run.start() + end)


def _stands_alone(match: re.Match[str], around: list[tuple[int, str, str]]) -> bool:
    """Whether the numeral counts something, and is not a part of a word such as 一起, 统一 or 三明治."""
    start, end = match.span()
    first, word, tag = around[start]
    before = match.string[first:start]
    last, last_word, _ = around[end - 1]
    after = last_word[end - last :]
    if match["percent"] or match["parts"] or before.endswith(_COUNTS_ON) or _ONE_O_CLOCK(match.string, start):
        return True
    if match["half"]:
        return before in ("", "一") and (not after or after.removeprefix("个") in _MEASURES)
    if word in _IDIOMS or (match.string.startswith("一点", start) and not match["decimals"]):
        return False
    counting = tag in ("m", "mq", "t")
    if before and not (counting and match[0] != "一"):
        return before == "每" and after in _MEASURES
    return not after or after in _MEASURES or (counting and match[0] not in "一十零")


def _values(match: re.Match[str]) -> Iterator[Number]:
    if match["half"]:
        yield Number(Fraction(1, 2), *match.span())
        return
    whole, decimals = match["whole"], match["decimals"] or ""
    # 三四个 is "three or four", and 周三十点 is ten o'clock on Wednesday.
    apart = len(whole) == 2 and whole[0] not in "零〇十" and whole[1] in _DIGITS
    before = match.string[max(match.start() - 2, 0) : match.start()]
    if apart or (len(whole) > 1 and before.endswith(_WEEKS) and before != "每周" and whole[0] != "十"):
        at = match.start("whole")
        for part, start in ((whole[0], at), (whole[1:], at + 1)):
            if (each := _value(part)) is not None:
                yield Number(each, start, start + len(part))
        return
    value = _value(whole + decimals.rstrip("万亿"))
    parts = _value(match["parts"] or "一")
    if value is not None and parts:
        value = value * SCALES.get(decimals[-1:], 1) / parts + Fraction(bool(match["and_half"]), 2)
        yield Number(-value if match["minus"] else value, *match.span())


def _value(numeral: str) -> Fraction | None:
    from cn2an import cn2an

    try:
        return Fraction(str(cn2an("一百" if numeral == "百" else numeral.replace("〇", "零"), "normal")))
    except (ValueError, KeyError, IndexError):
        return None
