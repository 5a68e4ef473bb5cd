"""Parsing Markdown into blocks, with two more rules for what CommonMark misreads in notes."""

import re
from functools import cache
from typing import TYPE_CHECKING

from memdesk_store.errors import InvalidInputError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.tree import SyntaxTreeNode

TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)((?: [^<>]*?)?)(/?)>").fullmatch

_MAX_NESTING = 100
_FRONT_MATTER = re.compile(r"--- *\n(?:\s*+#.*\n)*\s*+[\w-]+ ?:").match
_LABEL = re.compile(r"(?![a-z])(?:.{1,80}[:：]|\*\*.{1,80}\*\*|##+\S.{0,80})").fullmatch
_NAME = re.compile(r"(?![a-z])\w{1,20}(?: \w{1,20}){0,2}").fullmatch
# Text from a web page, or typed in Chinese, has other spaces around the marks that begin a line.
_MARKERS = re.compile(r"^[ \u00a0]*+(?:[-*+]|#{1,6}|\d{1,9}[.)])[ \u00a0\u3000]", re.MULTILINE)
_BULLET = re.compile(r"[-*+] |\d+[.)] ").match


def parse(text: str) -> list["SyntaxTreeNode"]:
    """The text inside a block is left as it was typed, so that `__init__.py` and `src/**/*.ts` stay."""
    from markdown_it.tree import SyntaxTreeNode

    text = _MARKERS.sub(lambda found: re.sub("[\u00a0\u3000]", " ", found[0]), text)
    tokens = _parser(bool(_FRONT_MATTER(text))).parse(text)
    for token in tokens:
        if token.level >= _MAX_NESTING - 1 and token.map:  # The parser would drop anything deeper.
            raise InvalidInputError(f"Line {token.map[0] + 1}: lists or quotes are nested too deeply.")
    return SyntaxTreeNode(tokens).children


@cache
def _parser(front_matter: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table")
    parser.disable(["inline", "reference", "html_block"])
    parser.block.ruler.before("heading", "markup", _markup, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("heading", "label", _label, {"alt": ["paragraph"]})
    return parser.use(front_matter_plugin) if front_matter else parser


def _markup(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """A block rule that makes a block of an HTML comment, and of a tag that is alone on its line.

    The text between a pair of tags is still parsed as Markdown.
    """
    from markdown_it.rules_block import html_block

    line = _line(state, start)
    if line.startswith("<!--"):
        return html_block(state, start, end, silent)
    if not TAG(line):
        return False
    if not silent:
        token = state.push("tag", "", 0)
        token.content, token.map, state.line = line, [start, start + 1], start + 1
    return True


def _label(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """A block rule that ends a paragraph at a label, such as `Tariq:`, that comes just before a list.

    CommonMark would add a label between two lists to the last item of the first. With this rule it introduces
    the second.
    """
    if not silent or start + 1 >= end or not _BULLET(_line(state, start + 1)):
        return False
    line = _line(state, start)
    if state.sCount[start] >= state.blkIndent:  # In one paragraph, a label after a label starts a group.
        return bool(_LABEL(line) and _LABEL(_line(state, start - 1)))
    if _LABEL(line) or not _NAME(line):
        return bool(_LABEL(line))
    # A name with no colon may be the wrapped end of a list item. It counts as a label only if the list before
    # it also has a name above it.
    above = (at for at in range(start - 1, max(-1, start - 200), -1) if not state.sCount[at])
    return bool(_NAME(next((text for at in above if not _BULLET(text := _line(state, at))), "")))


def _line(state: "StateBlock", number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()
