"""The fixed texts whose fingerprints are pinned. Any edit here changes the pin, as an edit of the code would.

Python's Unicode tables grow with each version, and a character that one version does not know is folded
differently by the next. So every character here was assigned by Unicode 3.2, which all versions know.
"""

import random

_WRITTEN = [
    *("", " ", ".", "!", "\u200b", "\ufeffUser likes tea.\u200b", "e" + "\u0301" * 300, "ｶ" + "ﾞ" * 9),
    *("User likes tea.", "USER LIKES GREEN TEA", "USER WORKS IN IT", "THE RAM IS NEW", "User is NOT here!"),
    *("The variable is named Total.", "The Users table is big", "Run cd Docs", "Use -f Name", "Class Field"),
    *("Set is to be Named", "Is To Be Named Tea", "x is to be named Tea", "The password is Hunter!"),
    *("Born in May", "Likes Polish food", "Flew to China", "Uses Slack daily", "Slack is open", "Has 5 MB"),
    *("Up at 7 AM", "Got an A in maths", "She is A doctor", "A user asked", "Press A now", "Then I left"),
    *("Я люблю чай", "Der Gefangene floh", "Lives in İzmir", "Uses GitHub and PyTorch", "x = Total"),
    *("It is 5!", "On floor 5!", "Call println!", "Great!!", 'He said "Go"!', "See src/.", "Wait..."),
    *("用户喜欢 Python 。", "变量是 Total", "Users 表很大", "用户名叫 Redis", "密码是好!", "太好了！"),
    *("不 要发货", "一 二", "/文件 夹子", "用户.喜欢", "你好, 世界", "ＡＢＣ￣１２３", "｢Ｔｅａ｣ ＂Ｔｅａ＂"),
    *("\n\n  def f():\n    return 1\n\n", "a\n- b\n  - c", "```\nA\n```", "One\nTwo", "A\n  B", "a\n+b"),
    *("It's 'Tea' Time", "Use `Total` and ``A`B``", "«Tea» “Tea” ‘Tea’ 『Tea』", "वह चाय पीता है।"),
    # These lie on both sides of the two limits on length.
    *(("The Tea " * 3000)[: length - 1] + "s" for length in (2_000, 2_001, 20_000, 20_001)),
]

_WORDS = """
    User USER user The THE the is IS Is in IN a A I i an not NOT Never likes Likes LIKES has named to as
    Tea TEA tea Green Mara O'Neil Jean-Luc iPhone GitHub REDIS Redis API Python US It IT RAM May Polish China
    Nice Slack password Password PIN token variable Class table Branch cd import -f --Force 5 12 3.5 AM PM MB
    Mb mW floor println x=Y f() A::B src/Main.py snake_Case Der ist Sie Я Ο Чай ΟΔΟΣ İzmir Straße ǅ É e\u0301
    用户 喜欢 不 没有 别 要 一 二 十 密码 是 叫 变量 值 表 方法 /文件 カ ｶﾞ ひらがな \u3099 한국 Ａ ｂ １ ￣ ￥
"""
_MARKS = [*".,;:!?()/\\*#-。，！？：、…।۔\"'`“”‘’「」＂\u200b\u3000\u00a0\t\n", "\n  ", "\n- ", "!!"]
# Latin, Greek and Cyrillic letters, combining marks, punctuation, kana and the wide forms.
_RANGES = (
    *((0x20, 0x17F), (0x300, 0x34E), (0x391, 0x3A1), (0x3A3, 0x3CE), (0x400, 0x45F), (0x2000, 0x2052)),
    *((0x3000, 0x303F), (0x3041, 0x3096), (0x3099, 0x30FF), (0xFF01, 0xFFBE), (0xFFE0, 0xFFE6)),
)


def texts() -> list[str]:
    characters = [chr(point) for first, last in _RANGES for point in range(first, last + 1)]
    return [*_WRITTEN, *(f"The {each}ab Te{each} 茶 {each}" for each in characters), *_generated(5_000)]


def _generated(count: int) -> list[str]:
    # Of a generator's methods, Python promises the same sequence in every version only for `random`.
    draw = random.Random(1).random
    words = _WORDS.split()

    def piece() -> str:
        mark = _MARKS[int(draw() * len(_MARKS))] if draw() < 0.25 else ""
        return words[int(draw() * len(words))] + mark + (" " if draw() < 0.85 else "")

    made = ["".join(piece() for _ in range(1 + int(draw() * 8))) for _ in range(count)]
    return [text.upper() if draw() < 0.1 else text for text in made]
