"""Picks the sentences, codes and names that the running summary may keep of an item. It does no I/O."""

import json
import re
from collections.abc import Iterator

from memdesk_desk import message
from memdesk_desk.message import Json
from memdesk_desk.quoting import CLOSING, OPENING, unquoted
from memdesk_desk.state import FIND_TOOL, RECALL_TOOL, CatalogueEntry, Excerpt, Slot
from memdesk_text.cues import is_standing_order
from memdesk_text.sentences import sentences

_READ_CHARS, _ORDER_CHARS = 12_000, 50_000
_SENTENCE_CHARS = 240
_CODES_PER_ITEM, _USER_SENTENCES, _OTHER_SENTENCES = 40, 12, 3
# An id or code is worth 1, and these less. An excerpt is worth less the further down its item it stands.
_NAME_WORTH, _DATE_WORTH, _SENTENCE_WORTH = 0.4, 0.3, 0.3
_HALVING_RANK = 10

_TOOL = f"(?:{FIND_TOOL}|{RECALL_TOOL})"
_ECHO = re.compile(rf"(?:.* )?{_TOOL}(?: .*)?$")
_ECHO_CALL = re.compile(rf"assistant: {_TOOL}\(")
# A replaced identity or system prompt must not find its way back to the big desk.
_ONCE_PINNED = re.compile(r"(?:earlier (?:identity|index)|epoch \d+ (?:summary|directory))$")
_SYSTEM = ("system: ", "developer: ")

_THINKING = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_THINKING_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_CUT_MARK = re.compile(rf"\[r\d+ (?:goes on|is cut here)[^\]]{{0,60}}\]|{OPENING}|{CLOSING}")
# A JSON field with its value if that is a short one, or else a word that could be a code.
_FIELD_OR_WORD = re.compile(
    r'"([\w-]{1,40})": ?(?:"([^"\\]{1,60})"|(\d{1,30})(?![\d.]))?'
    r"|\\(?:u[0-9a-fA-F]{4}|[nrt])|([A-Za-z0-9][A-Za-z0-9_@./-]{2,78}[A-Za-z0-9])"
)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!\d+[a-z]{1,4}$)\S{4,}|[A-Z]{5,}|\d[\d-]{4,}|\S+[@/]\S+\.\w+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ID_FIELD = re.compile(r"(?:^|[_-])(?i:id|code|number|key|ref)$|[a-z]I[dD]$")
_NAME_FIELD = re.compile(r"(?:name|title)$", re.IGNORECASE)


def may_be_summarised(entry: CatalogueEntry) -> bool:
    """Whether an item may go into a summary.

    A copy of a memory may not, as `forget` could not reach it there. Nor may text that was once pinned, or
    the calls and results of the desk's own tools, which only repeat other items.
    """
    if entry.memory:
        return False
    if not entry.digest:
        return not (_ONCE_PINNED.match(entry.label) or entry.label in (FIND_TOOL, RECALL_TOOL))
    echo = _ECHO if entry.kind == "tool_result" else _ECHO_CALL
    return not (entry.label.startswith(_SYSTEM) or echo.match(entry.label))


def without_thinking(text: str) -> str:
    """The text without its `<think>` sections.

    Some chat templates open the tag themselves, so a reply may have only the closing one.
    """
    return _THINKING_END.split(_THINKING.sub("", text))[-1]


def told(body: Json) -> str:
    """What a message says, without a model's thinking and the ids of its calls."""
    if body["role"] != "assistant":
        return message.readable(body)
    if isinstance(content := body.get("content"), list):
        content = "\n".join(
            f"{part.get('name')}({message.encode(part.get('input'))})"
            if part["type"] == "tool_use"
            else str(part.get("text", ""))
            for part in content
        )
    return message.readable(body | {"content": without_thinking(content or "")})


def of_slot(slot: Slot) -> list[Excerpt]:
    """An evicted item's excerpts. User text beside a result is left to `of_user`: a stub still shows it."""
    entry = slot.entry
    if slot.role == "user":
        return of_user(slot)
    if slot.role == "note":
        source, text = "", without_thinking(unquoted(slot.shown))
    else:
        source, text = entry.label[:40] if slot.call else slot.role, told(json.loads(slot.shown))
    text = _CUT_MARK.sub("", text[:_READ_CHARS])
    found = [(key, code, worth) for code, (key, worth) in _codes(text).items()][:_CODES_PER_ITEM]
    prose = [each for each in _sentences(text[:2_000]) if '":' not in each and not each.endswith("({})")]
    found += [("", each, _SENTENCE_WORTH) for each in prose[:_OTHER_SENTENCES]]
    return [
        Excerpt(entry.ref, source, key, text, slot.tick, round(worth * (0.5 + entry.importance) / fall, 3))
        for rank, (key, text, worth) in enumerate(found)
        if (fall := 1 + rank / _HALVING_RANK)
    ]


def of_user(slot: Slot) -> list[Excerpt]:
    """The user's sentences, and the codes in them. A long message gives its ends and standing orders."""
    content = json.loads(slot.shown).get("content")
    if isinstance(content, list):
        content = "\n".join(str(part.get("text", "")) for part in content)
    elif slot.role != "user":
        return []
    whole, half = _CUT_MARK.sub("", content or ""), _READ_CHARS // 2
    text = whole if len(whole) <= _READ_CHARS else f"{whole[:half]}\n{whole[-half:]}"
    said, half = list(dict.fromkeys(_sentences(text))), _USER_SENTENCES // 2
    if len(said) > _USER_SENTENCES:
        orders = list(filter(is_standing_order, _sentences(whole[:_ORDER_CHARS])))[:half]
        said = list(dict.fromkeys(said[:half] + orders + said[-half:]))
    ref, codes = slot.entry.ref, list(_codes(text).items())[:_CODES_PER_ITEM]
    return [Excerpt(ref, "user", "", each, slot.tick, from_user=True) for each in said] + [
        Excerpt(ref, "user", key, code, slot.tick, 2 * worth) for code, (key, worth) in codes
    ]


def _sentences(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        sentence = " ".join(sentence.split())
        yield sentence if len(sentence) <= _SENTENCE_CHARS else sentence[:_SENTENCE_CHARS] + "…"


def _codes(text: str) -> dict[str, tuple[str, float]]:
    """Map each id, code, date and name to its key (a field name or the words before it) and its worth."""
    found: dict[str, tuple[str, float]] = {}
    field = ""
    for match in _FIELD_OR_WORD.finditer(text):
        name, string, number, word = match.groups()
        field, value = name or field, string or number or word or name
        if not value or value in found:
            continue
        if string and " " in string and not _NAME_FIELD.search(field):
            found |= {code: (f"{field}=", worth) for code, (_, worth) in _codes(string).items()}
            continue
        if _DATE.match(value):
            worth = _DATE_WORTH if len(value) == len("2000-01-01") else 0
        elif _CODE.fullmatch(value) or ((string or number) and _ID_FIELD.search(field)):
            worth = 1
        else:
            worth = _NAME_WORTH if string and _NAME_FIELD.search(field) else 0
        if worth and value == name:
            found[value] = ("", worth)
        elif worth and (name or (field and text[match.start() - 1] == '"')):
            found[value] = (f"{field}=", worth)
        elif worth:
            before = text[max(0, match.start() - 24) : match.start()].rpartition("\n")[2].split()[-2:]
            found[value] = ("".join(f"{each} " for each in before), worth)
    return found
