"""Splits Markdown into items that make sense alone.

Each item's text begins with the headings and lead-ins above it. A lead-in is a paragraph that introduces a
list, a table, a quote or code.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memdesk._api.importing.markdown_blocks import TAG, parse
from memdesk._api.importing.markdown_lists import nested
from memdesk._api.importing.options import Item, LeftOut, Place
from memdesk_store.errors import InvalidInputError
from memdesk_text.cues import is_standing_order

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

MAX_CHARS = 2**22

# The headings and lead-ins above an item, the outermost first.
Trail = tuple[str, ...]

_SHORT_LEAD, _LONGEST_LEAD = 80, 300
# A line in bold ranks below every heading, and a line such as "Ruth:" below that.
_BOLD_LEVEL, _LABEL_LEVEL = 7, 8
_CODE = ("fence", "code_block")
_TAKES_LEAD_IN = ("bullet_list", "ordered_list", "table", "blockquote")
_HAN = "\u3000-\u9fff\uff00-\uffef"
_WRAP = re.compile(f"(?<=[{_HAN}])\n(?=[{_HAN}])")
_BOLD = re.compile(r"\*\*([^*]{1,100})\*\*[:：]?|<summary>(.{1,200})</summary>|##+([^#\s].{0,80})").fullmatch
_SENTENCE_END = re.compile(r"[.!?。！？][*_)\"”]*$").search
_LEADS_ON = re.compile(r"[:：](?:\*\*)?$").search
_STATEMENT = re.compile(f"\\S \\S+ \\S|[{_HAN}]{{6}}|[:：].").search
_SEVERAL_WORDS = re.compile(f"\\S \\S|[{_HAN}]{{4}}").search
_CLAUSE = re.compile(f" [a-z]+ [a-z]| (?:when|if|unless|to)$|[{_HAN}]{{6}}").search
_ITALIC = re.compile(r"([*_])([^*_:：\d]{1,60})\1").fullmatch
_TICK = re.compile(r"\W*|x|y|yes|true|default|是|默认", re.IGNORECASE).fullmatch
_OBSIDIAN_COMMENT = re.compile(r"%%(?:[^%]|%(?!%))*+%%").fullmatch
_DESCRIPTION = re.compile(r"^description: *[\"']?([^\s>|].*?)[\"']? *$", re.MULTILINE).search
_TITLE = re.compile(r"^(?:title|name): *[\"']?([^\s>|].*?)[\"']?$", re.MULTILINE).search
_IMAGES = re.compile(
    r"(?:\s*+\[?!\[[^\[\]]*+\]\([^()]*+\)(?:\]\([^()]*+\))?|\s*+!\[\[[^\[\]]*+\]\])++"
).fullmatch
_ANCHOR_LINK = re.compile(r"(?:\d+\. )?\[[^\[\]]*+\]\(#[^()]*+\)").fullmatch
_STRUCK = re.compile(r"(?:\d+\. )?(?:\[[ xX]\] )?~~(?:[^~]|~(?!~))++~~\.?").fullmatch
_CELL_BREAK = re.compile(r"(?<!\\)\|").split
_HTML = {"a", "br", "center", "details", "div", "hr", "img", "p", "picture", "source", "span", "summary"}


def items(text: str, subject: Trail = ()) -> Iterator[Item]:
    """Yield each item as a text, and a `LeftOut` for anything that is not an item, such as an image."""
    if len(text) > MAX_CHARS:
        raise InvalidInputError(f"A text is over the limit of {MAX_CHARS:,} characters for Markdown.")
    blocks = parse(text := text.lstrip("\ufeff"))
    if len(blocks) == 1 and blocks[0].type == "fence" and blocks[0].info.strip() in ("markdown", "md"):
        blocks = parse(text := blocks[0].content)  # Markdown copied from a chat is wrapped in a code fence.
    if blocks and blocks[0].type == "front_matter":
        yield Item(Place(1), LeftOut("front matter"))
        subject += (_abridged(title[1]),) if (title := _TITLE(blocks[0].content[:10_000])) else ()
        if described := _DESCRIPTION(blocks[0].content[:10_000]):
            yield Item(Place(1), under(subject, described[1]))
        blocks = blocks[1:]
    lines = re.split(r"\r\n?|\n", text)
    yield from _Outline(lines).blocks(nested(blocks, lines), subject)


def under(trail: Trail, text: str) -> str:
    """Put the trail in front of a text, as in `People > Ruth: Allergic to sesame`.

    Equal neighbours in the trail, such as a file's name and its title, appear only once.
    """
    parts = [_abridged(_bare(part)) for part in trail if part]
    parts = [part for part, after in zip(parts, [*parts[1:], ""], strict=False) if _key(part) != _key(after)]
    if not parts:
        return text
    label = " > ".join(parts)
    return (
        label
        + ("\n" if text.startswith(("```", "~~~")) else " " if _SENTENCE_END(label[-5:]) else ": ")
        + text
    )


class _Outline:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def blocks(self, nodes: Sequence["Node"], outer: Trail, marker: str | None = None) -> Iterator[Item]:
        """Yield the items in a run of blocks, each under `outer` and the headings above it.

        `marker` is given when the blocks are those of one list item. It is the item's number, or empty for a
        bullet, and the first paragraph is then the parent of the other blocks.
        """
        headings: dict[float, str] = {}
        tags: dict[str, str] = {}
        lead: Trail = ()
        nodes, notes = _without_comments(nodes)
        yield from notes
        alike = _tables_alike(nodes)
        for at, node in enumerate(nodes):
            following = nodes[at + 1] if at + 1 < len(nodes) else None
            if at and nodes[at - 1].type in _TAKES_LEAD_IN and node.type == "paragraph":
                headings = _after_a_list(headings, node, following)
            trail = (*outer, *headings.values(), *tags.values())
            parent = marker is not None and not at
            if node.type == "tag":
                _follow_tag(node.content, tags)
                if node.content == "</details>":
                    headings, lead = {k: v for k, v in headings.items() if k < _BOLD_LEVEL}, ()
                elif node.content.startswith("<img"):
                    yield Item(_place(node), LeftOut("images"))
            elif node.type == "hr":
                headings, lead = {k: v for k, v in headings.items() if k < _BOLD_LEVEL}, ()
            elif not parent and (rank := _rank_as_introduction(nodes, at, headings)):
                headings, lead = {k: v for k, v in headings.items() if k < rank}, ()
                if len(title := _text(node)) > _LONGEST_LEAD:
                    yield _item(node, (*outer, *headings.values(), *tags.values()), title)
                headings[rank] = _abridged(title)
            elif not parent and (level := _level(node, following)):
                if is_standing_order(_text(node)):  # "Always" must not go under "Never do these:".
                    headings.pop(level - 0.5, None)
                headings, lead = {k: v for k, v in headings.items() if k < level}, ()
                title, trail = _text(node), (*outer, *headings.values(), *tags.values())
                empty = not following or 0 < _level(following, node) <= min(level, _BOLD_LEVEL)
                says = _STATEMENT if node.type == "heading" else _SEVERAL_WORDS
                if len(title) > _LONGEST_LEAD or (empty and (says(_bare(title)) or is_standing_order(title))):
                    yield _item(node, trail, _bare(title))
                elif empty:
                    yield Item(_place(node), LeftOut("empty headings"))
                if (
                    level == _BOLD_LEVEL
                    and following
                    and following.type in _TAKES_LEAD_IN
                    and _is_lead_in(title)
                ):
                    lead = (_abridged(title),)
                else:
                    headings[level] = _abridged(title)
            elif node.type in ("paragraph", "html_block", "heading"):
                text = (marker or "") * parent + _text(node)
                lead = (
                    (_abridged(text),)
                    if following and (parent or following.type in (*_CODE, *_TAKES_LEAD_IN))
                    else ()
                )
                if following and following.type == "table" and not parent and at + 1 not in alike:
                    lead = lead if len(text) < _SHORT_LEAD or _LEADS_ON(text) else ()
                if _STRUCK(text) or _IMAGES(text) or _ANCHOR_LINK(text):
                    lead = lead if _STRUCK(text) else ()
                    yield _item(node, trail, text)
                elif following and following.type in _CODE:
                    yield _item(node, trail, f"{text}\n{_code(following)}")
                elif not lead or _SENTENCE_END(text[-5:]) or len(text) > _LONGEST_LEAD:
                    yield _item(node, trail, text)
                if parent:
                    outer, lead = outer + lead, ()
            elif node.type in _CODE:
                if not (at and _includes_code(nodes[at - 1], node, marker is not None and at == 1)):
                    yield _item(node, trail + lead, _code(node))
            elif node.type == "table":
                yield from self._rows(node, trail + lead)
                lead = ()
            elif node.type == "blockquote":
                yield from self.blocks(node.children, trail + lead)
            else:
                for entry in node.children:
                    yield from self.blocks(entry.children, trail + lead, f"{entry.info}. " * bool(entry.info))

    def _rows(self, table: "Node", trail: Trail) -> Iterator[Item]:
        head, *rows = (row for part in table.children for row in part.children)
        keys = [_text(cell) for cell in head.children]
        if not rows:
            yield _item(head, trail, " | ".join(filter(None, keys)))
        keys, first = [_abridged(_bare(key)) for key in keys], ""
        for row in rows:
            cells = [_text(cell) for cell in row.children]
            # The parser drops any cells beyond the header's, which arise when a text has an unescaped |. They
            # are joined to the last cell.
            typed = _CELL_BREAK(self._lines[_place(row).line - 1].lstrip("> \t").rstrip().removeprefix("|"))
            if any(rest.strip() for rest in typed[len(keys) :]):
                cells[-1] = "|".join(typed[len(keys) - 1 :]).removesuffix("|").strip()
            if any(cells):
                # An empty first cell repeats the one above it, like a merged cell, unless that one is a tick
                # such as "x" or "yes".
                cells[0] = first = cells[0] or ("" if _TICK(first) else _abridged(first))
                pairs = (
                    f"{key}: {cell}" if key else cell for key, cell in zip(keys, cells, strict=True) if cell
                )
                yield _item(row, trail, "; ".join(pairs))


def _item(node: "Node", trail: Trail, text: str) -> Item:
    value: str | LeftOut = under(trail, text)
    if _STRUCK(text) or any(_STRUCK(part) for part in trail if part.endswith(("~~", "~~."))):
        value = LeftOut("struck-through items")
    elif _IMAGES(text):
        value = LeftOut("images")
    elif _ANCHOR_LINK(text):
        value = LeftOut("links within the page")
    elif not text.strip("`~\n \u00a0\u3000\u200b\ufeff"):
        value = LeftOut("empty blocks")
    return Item(_place(node), value)


def _without_comments(nodes: Sequence["Node"]) -> tuple[list["Node"], list[Item]]:
    """Separate the comments from the other blocks.

    An HTML comment's block runs to the end of its line, so the block is kept if text follows the comment.
    """
    kept, comments = [], []
    for node in nodes:
        hidden = node.type == "paragraph" and _OBSIDIAN_COMMENT(_text(node))
        if hidden or node.type == "html_block":
            comments.append(Item(_place(node), LeftOut("comments")))
        if not hidden and (node.type != "html_block" or _text(node)):
            kept.append(node)
    return kept, comments


def _rank_as_introduction(nodes: Sequence["Node"], at: int, headings: dict[float, str]) -> float:
    """The rank of a line such as "Never do these:" that introduces groups with headings of their own.

    It ranks just above those headings. The result is 0 if the node is not such a line.
    """
    node, *rest = nodes[at : at + 3]
    if node.type != "paragraph" or len(rest) < 2 or not _LEADS_ON(_text(node)):
        return 0
    level = _level(*rest)
    inside = level > max((rank for rank in headings if rank in range(_BOLD_LEVEL)), default=0)
    return level - 0.5 if inside and not (_BOLD(_text(node)) and _LEADS_ON(_text(rest[0]))) else 0


def _after_a_list(headings: dict[float, str], node: "Node", following: "Node | None") -> dict[float, str]:
    """The headings that still apply to a paragraph after a list.

    A label such as "Never:" applies only to its lists, so it is dropped.
    """
    text = _text(node)
    if (
        following
        and (following.type in _TAKES_LEAD_IN or _level(node, following))
        and not is_standing_order(text)
    ):
        return headings  # The paragraph introduces another group under the same label.
    return {
        rank: label for rank, label in headings.items() if rank < _BOLD_LEVEL - 0.5 or not _is_lead_in(label)
    }


def _is_lead_in(label: str) -> bool:
    """Whether a label applies only to the lists under it, as an order or the start of a sentence does.

    A name, as in "Ruth:", applies to all that follows it.
    """
    return is_standing_order(_bare(label)) or bool(_LEADS_ON(label) and _CLAUSE(_bare(label)))


def _tables_alike(nodes: Sequence["Node"]) -> set[int]:
    """The positions of the tables that have the same section and header as another table.

    Only the text above such tables tells them apart, so their rows need it. Any other table makes sense
    alone, and a long paragraph in front of each row would drown out the row's own text.
    """
    groups: dict[tuple[object, ...], list[int]] = {}
    section = 0
    for at, node in enumerate(nodes):
        section += node.type == "heading"
        if node.type == "table":
            groups.setdefault((section, *map(_text, node.children[0].children[0].children)), []).append(at)
    return {at for group in groups.values() if len(group) > 1 for at in group}


def _includes_code(before: "Node", code: "Node", parent: bool) -> bool:
    if before.type not in ("paragraph", "html_block", "heading") or (not parent and _level(before, code)):
        return False
    return not any(kind(_text(before)) for kind in (_IMAGES, _ANCHOR_LINK))


def _level(node: "Node", following: "Node | None") -> int:
    """The node's rank as a heading, or 0 if it does not act as one."""
    if node.type == "heading":
        return int(node.tag[1])
    if node.type != "paragraph" or not following:
        return 0
    text = _text(node)
    if _BOLD(text) and not _SENTENCE_END(text):
        return _BOLD_LEVEL
    if _ITALIC(text) and not _SENTENCE_END(text):
        return _LABEL_LEVEL
    return (
        _LABEL_LEVEL if following.type == "paragraph" and len(text) < _SHORT_LEAD and _LEADS_ON(text) else 0
    )


def _follow_tag(line: str, open_tags: dict[str, str]) -> None:
    if (tag := TAG(line)) and tag[2].lower() not in _HTML and not tag[4]:
        open_tags.pop(tag[2], None)
        if not tag[1] and len(open_tags) < 20:
            open_tags[tag[2]] = _abridged(tag[2] + tag[3])


def _text(node: "Node") -> str:
    """A block's text on one line. Wrapped lines are joined with a space, except within Chinese text."""
    if node.type == "html_block":
        _, closed, after = node.content.partition("-->")
        typed = after if closed else node.content
    else:
        typed = node.children[0].content if node.children else ""
    return _WRAP.sub("", "\n".join(line.strip() for line in typed.strip().split("\n"))).replace("\n", " ")


def _code(node: "Node") -> str:
    fence = node.markup or "```"
    code = "\n".join(line.rstrip() for line in node.content.rstrip().split("\n"))
    return f"{fence}{node.info.strip()}\n{code}\n{fence}" if node.content.strip() else ""


def _bare(label: str) -> str:
    if bold := _BOLD(label):
        label = bold[1] or bold[2] or bold[3]
    elif italic := _ITALIC(label):
        label = italic[2]
    return label.rstrip(":： ")


def _key(label: str) -> str:
    return label.casefold().replace("-", " ").replace("_", " ")


def _abridged(lead: str) -> str:
    """Shorten a long lead-in to its start, which names the subject, and its end, which says what follows.

    Nothing is lost, because a long lead-in is also an item of its own.
    """
    if len(lead) <= _LONGEST_LEAD:
        return lead
    start, end = lead[: _LONGEST_LEAD // 3], lead[-_LONGEST_LEAD // 2 :]
    return f"{start.rpartition(' ')[0] or start} […] {end.partition(' ')[2] or end}"


def _place(node: "Node") -> Place:
    return Place(node.map[0] + 1 if node.map else 1)
