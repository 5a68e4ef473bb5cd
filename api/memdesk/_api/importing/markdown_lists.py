"""Nests list items as their writer meant them, in cases where CommonMark makes them siblings."""

import re
from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

_LISTS = ("bullet_list", "ordered_list")
_LABEL = re.compile(r".{1,200}[:：](?:\*\*)?|\*\*[^*]{0,99}[^*.!?。！？]\*\*").fullmatch
_FIELD = re.compile(r"[^:：]{1,40}(?:：|:(?:\*\*)? )").match


def nested(nodes: Sequence["Node"], lines: Sequence[str]) -> list["Node"]:
    """The blocks, with each list item moved under the item that it belongs to.

    `lines` are the lines of the source text.
    """
    found: list[Node] = []
    for node in nodes:
        if node.type in (*_LISTS, "list_item", "blockquote"):
            node.children = nested(node.children, lines)
        if node.type == "bullet_list":
            node.children = _grouped(node, lines)
        if found and found[-1].type in _LISTS and node.type in _LISTS and _is_sublist(found[-1], node, lines):
            found[-1].children[-1].children.append(node)
        else:
            found.append(node)
    return found


def _is_sublist(before: "Node", after: "Node", lines: Sequence[str]) -> bool:
    """Whether a list belongs to the last item of the list before it, as bullets after `1. Ruth` do."""
    item = before.children[-1]
    if _indent(after, lines) > _indent(item, lines):
        return True
    touches = bool(after.map and lines[after.map[0] - 1].strip("> \t"))
    return after.type == "bullet_list" and (_is_label(item) or (before.type == "ordered_list" and touches))


def _grouped(bullets: "Node", lines: Sequence[str]) -> list["Node"]:
    """Nest the items of one bullet list, and return those that stay at its top level.

    An item becomes the parent of the following items that are indented slightly more. An item that is a
    label, such as `Ruth:`, becomes the parent of the items up to the next label.
    """
    groups: list[list[Node]] = []
    for item in bullets.children:
        head, *rest = groups[-1] if groups else [item]
        deeper = _indent(item, lines) > _indent(head, lines)
        by_indent = bool(rest) and _indent(rest[0], lines) > _indent(head, lines)
        # A label that is directly followed by a field, such as `Age: 40`, is an empty field and no parent.
        labelled = (
            _is_label(head) and not _LABEL(_first_text(item)) and (rest or not _FIELD(_first_text(item)))
        )
        if groups and (deeper or (labelled and not by_indent)):
            groups[-1].append(item)
        else:
            groups.append([item])
    for head, *rest in groups:
        if rest:
            inner = copy(bullets)
            inner.children = rest
            head.children.append(inner)
    return [group[0] for group in groups]


def _is_label(item: "Node") -> bool:
    return len(item.children) == 1 and bool(_LABEL(_first_text(item)))


def _first_text(item: "Node") -> str:
    return next((each.children[0].content for each in item.children[:1] if each.type == "paragraph"), "")


def _indent(node: "Node", lines: Sequence[str]) -> int:
    line = lines[node.map[0]] if node.map else ""
    return len(line) - len(line.lstrip("> \t\u00a0"))
