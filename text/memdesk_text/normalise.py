"""The form in which two texts count as the same.

Equal normalised text is merged without review, so every step must be unable to change meaning. Fingerprints
are stored for ever: any change to what `normalise` returns needs a new VERSION.
"""

import re
from base64 import urlsafe_b64encode
from hashlib import blake2b
from unicodedata import normalize

from memdesk_text import casing
from memdesk_text.casefold import fold_case
from memdesk_text.scripts import HAN, HAS_HAN, HAS_QUOTE, QUOTED, UNSPACED

VERSION = 1

# Longer texts would use up the gate's budget. Past the first limit they get the fingerprint check and a
# review; past the second, the fingerprint is of the text as given.
MAX_COMPARED_CHARS = 2_000
MAX_NORMALISED_CHARS = 20_000

_PERSON = f"memdesk/{VERSION}".encode()
# Stands in for a quotation while the text around it is folded. No valid text holds a lone surrogate.
_HOLE = "\ud800"

_INVISIBLE = re.compile("[\u200b\ufeff]")
# Unicode normalisation sorts a run of combining marks in quadratic time.
_MARK_FLOOD = re.compile(r"(?<![^\w\s\x00-\x7f])[^\w\s\x00-\x7f]{256}|[\uff9e\uff9f]{8}").search
_WIDE = re.compile("[\uff01-\uff9f\uffe0-\uffe6]+")
_WIDE_QUOTES = re.compile("[＂＇｀｢｣]")

_INDENTED = re.compile(r"\n[ \t]++\S").search
_STRUCTURE = re.compile(r"[:={}()<>]|\n[ \t]++(?:[-*+]|\d++\.) ").search
_LINE_BOUND = re.compile(r"```|(?:^|\s)(?:#|//|--) |\n[-+|]\S").search

_NUMERAL = "〇零一二三四五六七八九十百千万萬亿億两兩"
# Chinese is often typed with a space for a comma: "不 要发货" is "no, ship it". Such a space stands beside a
# lone character or after a negator.
_PAUSE = (
    f"(?<=[{HAN}])(?: (?=[{HAN}](?![{HAN}]))"
    f"|(?:(?<![{HAN}]{{2}})|(?<=[不没沒别別])|(?<=[不没沒].)) (?=[{HAN}]))"
)
# Group 1 holds the spaces that matter: a pause, after a path's Chinese folder, between numerals, and before a
# dot or a stray voicing mark, which would join the character before it.
_UNSPACED_GAP = re.compile(
    f"({_PAUSE}|[/\\\\][{HAN}]++ |(?<=[{_NUMERAL}]) (?=[{_NUMERAL}])| (?=[.\u3099\u309a]))"
    f"|(?<=[{UNSPACED}]) | (?=[{UNSPACED}])"
)
_GAP_AFTER_MARK = re.compile(f"(?<=\\D[,;]) |(?<=[,;]) (?!\\d)|(?<=[{HAN}][:!?]) ")
_NARROW_STOP = re.compile(f"(?<=[{HAN}])\\.(?=[{HAN}])")

# Latin, Chinese, Devanagari and Urdu.
_FULL_STOPS = frozenset(".。\u0964\u06d4")
_EXCLAIMED_WORD = re.compile(rf"[^\W\d_]{{2,}}+(?:['’-][^\W\d_]++)*+\)?|{_HOLE}").fullmatch
_SECRET = re.compile(
    rf"(?<![a-z])(?:{'|'.join(sorted(casing.SECRETS))})(?![a-z])|{'|'.join(sorted(casing.CHINESE_SECRETS))}"
).search
_STATES_SECRET = re.compile(
    f"(?:{'|'.join(sorted(casing.CHINESE_SECRETS))})[{''.join(casing.CHINESE_LINKS)}:]"
).search


def identify(text: str) -> tuple[str, str | None]:
    """A text's fingerprint, and its normal form if it is short enough to compare."""
    if len(text) > MAX_NORMALISED_CHARS:
        return fingerprint(text), None
    norm = normalise(text)
    return fingerprint(norm), norm if len(norm) <= MAX_COMPARED_CHARS else None


def normalise(text: str) -> str:
    """Fold what cannot change meaning. Idempotent, linear, and empty only for blank text."""
    if not text.isascii():
        visible = _INVISIBLE.sub("", text)
        if _HOLE in text or not visible.strip() or _MARK_FLOOD(visible):
            return text.strip()
        text = _WIDE_QUOTES.sub(_narrow, normalize("NFC", visible))
    if "\n" in text and _has_layout(text.strip()):
        return _trim_lines(text)
    if not HAS_QUOTE(text):
        return _fold(text)
    pieces = QUOTED.split(text)
    pieces[::2] = _fold(_HOLE.join(pieces[::2])).split(_HOLE)
    return "".join(pieces)


def fingerprint(normalised: str) -> str:
    """A 128-bit digest in 22 URL-safe characters."""
    digest = blake2b(normalised.encode(), digest_size=16, person=_PERSON).digest()
    return urlsafe_b64encode(digest)[:22].decode()


def _has_layout(text: str) -> bool:
    """Whether line breaks or indentation carry meaning, as in code, YAML, diffs and nested lists."""
    return "\n" in text and bool(_LINE_BOUND(text) or (_INDENTED(text) and _STRUCTURE(text)))


def _trim_lines(text: str) -> str:
    """Drop the blank lines around a text but keep the first line's indentation."""
    first = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first) + 1 :].rstrip()


def _narrow(match: re.Match[str]) -> str:
    # NFKC would turn the wide macron into a space and a combining mark.
    return "￣".join([normalize("NFKC", run) for run in match[0].split("￣")])


def _fold(text: str) -> str:
    if text.isascii():
        return fold_case(_without_closing_mark(" ".join(text.split())))
    text = " ".join(normalize("NFC", _WIDE.sub(_narrow, text)).split())
    if " " in text:
        text = _UNSPACED_GAP.sub(_kept_gap, text)
        if HAS_HAN(text):
            text = _GAP_AFTER_MARK.sub("", text)
    return fold_case(_without_closing_mark(_NARROW_STOP.sub("。", text)))


def _kept_gap(match: re.Match[str]) -> str:
    return match[1] or ""


def _without_closing_mark(text: str) -> str:
    mark = text[-1:]
    if mark == "!":
        body = text.rstrip("!")
        return body if _is_exclamation(body) else text
    if mark not in _FULL_STOPS or len(text) == 1 or text[-2] in _FULL_STOPS or text[-2] in " !?…":
        return text
    # "src/." and "*." end in a dot that belongs to the path.
    return text if mark == "." and text[-2] in "/\\*" else text[:-1]


def _is_exclamation(body: str) -> bool:
    """Whether a "!" after `body` is punctuation, not a factorial, a macro or part of a password."""
    lower = body.lower()
    if HAS_HAN(body[-1:]):
        return not _STATES_SECRET(lower)
    head, _, last = lower.rpartition(" ")
    if _SECRET(lower) or last in casing.BANG_WORDS:
        return False
    if last.isdecimal():
        return head.rpartition(" ")[2] in casing.NUMBER_LABELS
    return _EXCLAIMED_WORD(last) is not None
