"""Character classes shared by the normaliser and the rules."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Scripts written without spaces, with their punctuation. Korean is not one: its spaces change meaning.
UNSPACED = HAN + "\u3001-\u3029\u3041-\u3096\u30a1-\u30ff"

HAS_HAN = re.compile(f"[{HAN}]").search

_ALNUM = "A-Za-z0-9Ａ-Ｚａ-ｚ０-９"
# Each branch stops at the next mark that could open it, so a scan is linear.
QUOTED = re.compile(
    "(``[^`]++``|`[^`]*+`"
    '|"[^"]*+"|“[^“”]*+”|‘[^‘’]*+’|「[^「」]*+」|『[^『』]*+』|«[^«»]*+»'
    f"|(?<![{_ALNUM}])'(?:[^']++|(?<=[{_ALNUM}])'(?=[{_ALNUM}]))*+'(?![{_ALNUM}]))"
)
HAS_QUOTE = re.compile("[`\"'“‘「『«]").search
