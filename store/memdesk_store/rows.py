"""Reading rows and their groups.

A survivor's tags, importance and last sighting are worked out here on every read and never stored,
which is what makes a revert lossless. Large groups are read in pages, so no script runs long.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Page, Row, Status, from_micros
from memdesk_store.records import DEFAULT_IMPORTANCE
from memdesk_store.store import Store

STATUSES: tuple[Status, ...] = ("active", "merged", "superseded")
_PAGE = 100


@dataclass(slots=True)
class Stored:
    """One row as stored. `text` is empty if it was not asked for."""

    id: str
    state: dict[str, Any]
    attributes: dict[str, Any]
    text: str
    root_id: str
    superseded_by: str | None
    children: list["Stored"] = field(default_factory=list)

    @property
    def seq(self) -> int:
        return int(self.state["seq"])

    @property
    def fp(self) -> str:
        """Empty for a row that is never merged."""
        return str(self.state.get("fp", ""))

    @property
    def active(self) -> bool:
        return bool(self.state["status"] == "active")

    @property
    def last_said(self) -> tuple[int, int]:
        """The time of the latest write that was read beneath it, and for ties, its place in arrival."""
        return max((int(row.state["created"]), row.seq) for row in self.group())

    def group(self) -> list["Stored"]:
        """This row and all that was read beneath it, parents first."""
        rows = [self]
        for row in rows:
            rows.extend(row.children)
        return rows

    def to_row(self, scope: str) -> Row:
        group = self.group()
        expires = self.state.get("expires")
        return Row(
            id=self.id,
            scope=scope,
            text=self.text,
            status=self.state["status"],
            merged_into=self.state.get("parent"),
            survivor_id=self.root_id,
            merged_from=[child.id for child in self.children],
            merge_count=len(group) - 1,
            merge_reason=self.state.get("why"),
            superseded_by=self.superseded_by,
            tags=list(dict.fromkeys(tag for row in group for tag in row.attributes.get("tags", ()))),
            importance=max(row.attributes.get("importance", DEFAULT_IMPORTANCE) for row in group),
            metadata=self.attributes.get("metadata", {}),
            dedupe=bool(self.fp),
            created_at=from_micros(int(self.state["created"])),
            last_seen_at=from_micros(max(int(row.state["created"]) for row in group)),
            expires_at=from_micros(expires * 1000) if expires else None,
        )


def read(store: Store, scope: ScopeKeys, ids: Sequence[str], *, text: bool = True) -> list[Stored]:
    """These rows alone, leaving out ids that are not there."""
    return [row for row, _ in _read(store, scope, ids, text, "", 0, None)]


def read_groups(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[Stored]:
    """These rows, each with all that is beneath it. Only they have their text."""
    return _read_trees(store, scope, ids, "", None)


def read_heads(
    store: Store, scope: ScopeKeys, ids: Sequence[str], deadline: float | None = None
) -> list[Stored]:
    """These rows, each with the distinct texts beneath it."""
    return _read_trees(store, scope, ids, "h", deadline)


def page_ids(
    store: Store,
    scope: ScopeKeys,
    statuses: Sequence[Status],
    after: int,
    limit: int = _PAGE,
    backward: bool = False,
) -> list[tuple[int, str]]:
    """Sequence numbers and ids in the order of arrival, or in reverse. An `after` of 0 is the beginning."""
    start = "+inf" if backward and not after else after
    flat = store.run("page", scope, start, limit, int(backward), *(scope[status] for status in statuses))
    return sorted(zip(map(int, flat[1::2]), flat[::2], strict=True), reverse=backward)[:limit]


def page(
    store: Store, scope: str, status: Status | None, after: int, limit: int, backward: bool
) -> Page[Row]:
    keys, statuses = scope_keys(scope), STATUSES if status is None else (status,)
    found = page_ids(store, keys, statuses, after, limit + 1, backward)
    groups = read_groups(store, keys, [id for _, id in found[:limit]])
    return Page(
        items=[row.to_row(scope) for row in groups if row.state["status"] in statuses],
        next_cursor=str(found[limit - 1][0]) if found[limit:] else None,
    )


def iterate(store: Store, scope: str, status: Status | None) -> Iterator[Row]:
    cursor: str | None = "0"
    while cursor:
        found = page(store, scope, status, int(cursor), _PAGE, backward=False)
        cursor = found.next_cursor
        yield from found.items


def _read_trees(
    store: Store, scope: ScopeKeys, ids: Sequence[str], kind: str, deadline: float | None
) -> list[Stored]:
    level = _read(store, scope, ids, True, kind, _PAGE, deadline)
    tops = [row for row, _ in level]
    while level:
        parents: dict[str, Stored] = {}
        for parent, links in level:
            for link in _all_links(store, scope, f"{parent.id}\n{kind}", links):
                parents[link.rpartition("\n")[2]] = parent
        found = _read(store, scope, list(parents), kind == "h", kind, _PAGE, deadline)
        # A row may have been reverted since its link was read.
        level = [pair for pair in found if pair[0].state.get("parent") == parents[pair[0].id].id]
        for child in sorted((row for row, _ in level), key=lambda row: row.seq):
            parents[child.id].children.append(child)
    return tops


def _all_links(store: Store, scope: ScopeKeys, prefix: str, links: list[str]) -> Iterator[str]:
    end = b"(" + prefix.encode() + b"\xff"
    yield from links
    while len(links) >= _PAGE:
        links = store.call("ZRANGEBYLEX", scope["links"], f"({links[-1]}", end, "LIMIT", 0, 10 * _PAGE)
        yield from links


def _read(
    store: Store,
    scope: ScopeKeys,
    ids: Sequence[str],
    text: bool,
    kind: str,
    links: int,
    deadline: float | None,
) -> list[tuple[Stored, list[str]]]:
    found = []
    for start in range(0, len(ids), _PAGE):
        chunk = ids[start : start + _PAGE]
        replies = store.run("read", scope, "text" if text else "bare", kind, links, *chunk, deadline=deadline)
        for id, reply in zip(chunk, replies, strict=True):
            if reply:
                state, attributes, body, root_id, successor, members = reply
                given = json.loads(attributes) if attributes else {}
                found.append((Stored(id, json.loads(state), given, body or "", root_id, successor), members))
    return found
