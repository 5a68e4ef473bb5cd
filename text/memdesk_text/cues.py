"""How a turn of a conversation hangs together with the turns around it, as far as its wording shows."""

import re
from enum import IntFlag

_READ_CHARS = 400
_ASKS = re.compile(
    r"[?？]|\b(?:tell me|let me know|give me|send me|remind me"
    r"|please (?:provide|enter|share|state|confirm|give))\b"
    r"|告诉我|告訴我|请(?:问|提供|输入|说|确认|告知)|說說|说说|说一下|[吗嗎呢](?:\W|$)",
    re.IGNORECASE,
)
_CORRECTS = re.compile(
    r"^\W*(?:sorry|oops|actually|wait|no[,.!]|nope|correction|scratch that|my mistake|on second thoughts?)"
    r"|\b(?:i meant|make (?:that|it)|instead)\b"
    r"|^\W*(?:不对|不對|不是|等等|抱歉|哦不|更正|算了)|[说說记記写寫打][错錯]了|应该是|應該是|改[成为為到]|我是[说說]",
    re.IGNORECASE,
)
# An imperative opens its clause. "I never fly" and "I don't know" are statements.
_ORDERS = re.compile(
    r"(?:^\W*|[,;:—] *|\b(?:please|and|but|also) +)(?:never|always|do not|don['’]?ts?|avoid|make sure)\b"
    r"(?! +(?:worry|mind|know|think|you)\b)"
    r"|\b(?:you (?:must|should (?:not|never|always)|may not|are not to)|must not|must never"
    r"|from now on|going forward|under no circumstances|forbidden|prohibited|not allowed)\b"
    r"|(?<![要我])不要|(?:^|[，,；：你请請万萬也都先可])[别別](?![人的处處])|不[许許准準]|(?<![怪恨舍捨巴])不得(?![不了已])|[请請切]勿|[严嚴]禁|禁止"
    r"|[务務]必|一律|一定要|[记記]住|[以今][后後]都|[从從][现現]在(?:起|[开開]始)",
    re.IGNORECASE,
)


class Cue(IntFlag):
    """What a turn's wording shows: that it asks or corrects. The values are stored, so must not change."""

    ASKS = 1
    CORRECTS = 2


def cues(text: str) -> Cue:
    """The cues of a turn. A request may stand at either end of a long turn, but a correction opens it."""
    asks = _ASKS.search(text[:_READ_CHARS]) or _ASKS.search(text[-_READ_CHARS:])
    return Cue(Cue.ASKS * bool(asks) | Cue.CORRECTS * bool(_CORRECTS.search(text[:_READ_CHARS])))


def is_standing_order(sentence: str) -> bool:
    """Whether it forbids something, or asks for something from now on."""
    return bool(_ORDERS.search(sentence[:_READ_CHARS]))
