"""How Chinese names a period. `memdesk_text.periods` says what the groups mean."""

import re

from memdesk_text.lists import meanings

HINT = "[年月周週天日季晚早]|星期|[礼禮]拜"
SIMPLIFIED = str.maketrans("個這週禮號兩後過來幾間從於", "个这周礼号两后过来几间从于")

_DIGITS = str.maketrans("〇零○一二两三四五六七八九", "0001223456789")
_MEANINGS = meanings("""
    0 今 本 这, 1 去 昨 上 初 上旬 春, 2 前 上上 中 中旬 下 夏, 3 大前 上上上 几 底 末 下旬 秋, 4 冬,
    day 天 日 晚 早, week 周 星期 礼拜, weekend 周末, month 月, quarter 季度, half 半年, year 年, final 最后
""")

_NUMERAL = r"\d〇零○一二两三四五六七八九十"
_N = r"(?:\d\d?|[一二三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
_START = f"(?<![{_NUMERAL}百千万.第])"
_WEEK = "周(?![期年岁边围])|星期|礼拜"
# The look-behinds rule out characters that make another word, as in 以前, 如今, 过去, 马上 and 日本.
_NEAR = "(?<![以之目提当如至过失])(?P<back>大前|(?<!从)前|去(?=年)|昨(?!年)|今)"
_THIS = "(?<![马晚早线网加以日版成基样])(?:(?P<back>上{1,3}|这|本)|(?P<skip>下{1,2}|每))一?个?"
_YEAR = (
    rf"(?:{_START}(?P<year>(?:19|20|一九|二[〇零○])[{_NUMERAL}]{{2}}|[0-2]\d(?=年{_N}月)) ?年"
    f"|(?:{_NEAR}|(?P<skip>[明后每]))(?P<unit>年))"
)
_DAY = f"(?: ?(?P<day>{_N}) ?(?:[日号]?[到至~-](?P<to_day>{_N}))?[日号])"
_PART = (
    f"(?:的?(?P<third>[上中下]旬|[初底末]|中(?![国文心午]))"
    f"|的?第?(?P<week>(?<=第){_N}|最后)一?个?(?:{_WEEK}))"
)
# 一月一次 is "once a month", 五月天 is a band and 五月花 is a ship.
_MONTH = (
    f"(?P<month>{_N})(?:[到至~-](?P<to_month>{_N}))? ?月"
    f"(?!{_N}[次回遍趟]|天(?![气氣])|花(?![了费費多的]))份?{_DAY}?"
)
_IN_YEAR = f"(?:{_MONTH}|第?(?P<quarter>{_N})个?季度|(?P<half>[上下])半年|(?P<season>[春夏秋冬])[天季])"
_WEEKDAY = "(?!一[起共直些般]|天[气氣天]|日[记記程志])(?P<weekday>[一二三四五六日天1-7])(?![次回遍趟])"
_COUNT = rf"(?:(?P<count>\d{{1,3}}|{_N}|几) ?个?多?|(?=半年))(?P<unit>天|{_WEEK}|(?<=[个多])月|季度|半年|年)"
_PHRASES = (
    f"{_YEAR}(?:的? ?{_IN_YEAR}|年(?=[初中底末]))?{_PART}?",
    f"{_START}{_IN_YEAR}{_PART}?",
    f"(?<![{_NUMERAL}新成青少老中])(?P<unit>[年月])(?P<third>[初底末])",
    f"{_THIS}(?P<unit>周末|{_WEEK}|季度)",
    f"{_THIS}(?P<unit>月)(?:{_DAY}|月?{_PART})?",
    f"{_THIS}(?P<unit>{_WEEK})(?:的?(?:{_WEEK}))?{_WEEKDAY}",
    f"(?<![{_NUMERAL}每个])(?:{_WEEK}){_WEEKDAY}",
    f"{_NEAR}(?P<unit>[天日晚早])",
    f"{_START}{_COUNT}多?[以之]?(?P<ago>前)",
    f"(?P<past>最近|过去|近|这|前(?=[几两]))的? ?{_COUNT}(?:以?[内来])?",
)
PATTERNS = [f"(?:(?P<lead>(?<![现正存实])在|从) ?)?{phrase}" for phrase in _PHRASES]


def fields(match: re.Match[str]) -> dict[str, str]:
    said = {field: _meaning(word) for field, word in match.groupdict().items() if word}
    if said.get("weekday") == "day":
        said["weekday"] = "7"
    if len(said.get("year", "")) == 2:
        said["year"] = "20" + said["year"]
    return {"back": "0"} | said


def _meaning(word: str) -> str:
    if "十" in word:
        tens, _, ones = word.partition("十")
        word = (tens or "1") + (ones or "0")
    return _MEANINGS.get(word) or word.translate(_DIGITS)


def is_certain(match: re.Match[str]) -> bool:
    return True


def joins(lead: str, link: str, certain: bool) -> bool:
    """Whether two phrases with this link between them are the ends of one range."""
    return link in ("到", "至", "~", "-", "–", "—")
