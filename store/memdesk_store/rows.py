"""Reading rows and their groups.

A group is a tree of merged rows. A "copy" is a row that arrived with the text of a stored one, and a "head"
is any other row. A survivor's tags, importance and `last_seen_at` are worked out from its group on every read
and never stored, which is what makes a revert lossless. If a row has many copies, only the few that decide
those values are read.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Page, Row, Status, from_micros, to_micros
from memdesk_store.records import DEFAULT_IMPORTANCE
from memdesk_store.store import Store

STATUSES: tuple[Status, ...] = ("active", "merged", "superseded")
_PAGE = 100
# Up to this many copies of a row are all read.
_FEW_COPIES = 50


class _Reply(NamedTuple):
    """What read.lua returns for a row. For a copy, `status` and `parent` override those in its state."""

    state: str
    status: Status
    parent: str | None
    attributes: str | None
    text: str | None
    root_id: str
    superseded_by: str | None
    top_id: str
    links: list[str]
    copies: int
    ended: str | None


@dataclass(slots=True)
class Stored:
    """One row as stored. `text` is empty if it was not asked for.

    `root_id` names the root of its group. `top_id` names the highest row that says the same, which differs if
    the root only contains it. `copies` counts its copies, if the rows beneath it were asked for, and
    `children` may hold only some of them. `ended` is when its group ceased to hold. Times are in
    microseconds.
    """

    id: str
    state: dict[str, Any]
    attributes: dict[str, Any]
    text: str
    root_id: str
    top_id: str
    superseded_by: str | None
    copies: int
    ended: int | None = None
    children: list["Stored"] = field(default_factory=list)

    @property
    def seq(self) -> int:
        return int(self.state["seq"])

    @property
    def fp(self) -> str:
        """The fingerprint of its normalised text. It is empty for a row that is never merged."""
        return str(self.state.get("fp", ""))

    @property
    def active(self) -> bool:
        return bool(self.state["status"] == "active")

    @property
    def superseded(self) -> bool:
        return bool(self.state["status"] == "superseded")

    @property
    def said(self) -> float:
        """When it was written, in milliseconds on the server's clock."""
        return float(self.state.get("said") or self.state["audit"].partition("-")[0])

    @property
    def is_copy(self) -> bool:
        return self.state.get("link") == "copy"

    @property
    def copy_set(self) -> str:
        """The id under which its copies are linked."""
        return str(self.state.get("inherited", self.id))

    @property
    def has_unread_copies(self) -> bool:
        return self.copies > sum(child.is_copy for child in self.children)

    @property
    def is_message(self) -> bool:
        return "message" in self.state

    @property
    def revision(self) -> int:
        """The number of its latest update, or 0. All the updates in a scope are numbered in one sequence."""
        return int(self.state.get("revision", 0))

    @property
    def created(self) -> int:
        return int(self.state["created"])

    @property
    def begins(self) -> int:
        """When this one write began to hold."""
        given = self.attributes.get("valid_from")
        return to_micros(datetime.fromisoformat(given)) if given else self.created

    @property
    def valid_from(self) -> int:
        return min(row.begins for row in self.equivalents()) if self.children else self.begins

    @property
    def last_said(self) -> tuple[int, int]:
        """The time of the latest write among it and the rows beneath it, and that write's sequence number."""
        return (
            max((row.created, row.seq) for row in self.group()) if self.children else (self.created, self.seq)
        )

    def said_by(self, time: int | None) -> tuple[int, int]:
        """`last_said`, counting only the writes said by `time`. If there are none, it uses `valid_from`."""
        if time is None:
            return self.last_said
        said = ((row.created, row.seq) for row in self.group() if row.created <= time)
        return max(said, default=(self.valid_from, self.seq))

    def holds_at(self, time: int) -> bool:
        return self.valid_from <= time and (self.ended is None or time < self.ended)

    @property
    def tags(self) -> list[str]:
        tags = dict.fromkeys(tag for row in self.contributors("tags") for tag in row.own_tags)
        for tag in sorted({tag for row in self.group() for tag in row.state.get("tag_overrules", ())}):
            if any(tag in row.own_tags for row in self.contributors("tags", tag)):
                tags[tag] = None
            else:
                tags.pop(tag, None)
        return list(tags)

    @property
    def own_tags(self) -> list[str]:
        return list(self.attributes.get("tags", ()))

    @property
    def importance(self) -> float:
        rows = self.contributors("importance")
        return float(max(row.attributes.get("importance", DEFAULT_IMPORTANCE) for row in rows))

    def contributors(self, attribute: str, tag: str | None = None) -> list["Stored"]:
        """The rows of its group that count towards its "tags" or "importance", or towards having one `tag`.

        A row that was given the attribute by an update overrules those that were beneath it by then. They
        keep their own values, so a revert is still lossless.
        """
        if not self.children:
            return [self]
        found, waiting = [], [(self, 0)]
        for row, overruled in waiting:
            if int(row.state.get("joined", 0)) >= overruled:
                overruled = 0
            own = row.state.get("overrules", {}).get(attribute, 0)
            own = max(own, row.state.get("tag_overrules", {}).get(tag, 0))
            if own >= overruled:
                found.append(row)
            waiting += ((child, max(own, overruled)) for child in row.children)
        return found

    def group(self) -> list["Stored"]:
        """This row and all that was read beneath it, parents first."""
        rows = [self]
        for row in rows:
            rows.extend(row.children)
        return rows

    def equivalents(self) -> list["Stored"]:
        """Like `group`, but without the shorter rows that this one only contains."""
        rows = [self]
        for row in rows:
            rows.extend(child for child in row.children if child.state["link"] != "contained")
        return rows


def to_row(store: Store, scope: str, row: Stored) -> Row:
    """A row from `read_groups` as callers see it."""
    return Row(**fields(store, scope, row))


def fields(store: Store, scope: str, row: Stored) -> dict[str, Any]:
    """The fields of the `Row` that callers see, for building it or one of its subclasses."""
    group, expires = row.group(), row.state.get("expires")
    if row.has_unread_copies:
        heads = [(child.seq, child.id) for child in row.children if not child.is_copy]
        merged_from = [id for _, id in merge(heads, copy_ids(store, scope_keys(scope), row))]
    else:
        merged_from = [child.id for child in row.children]
    return {
        "id": row.id,
        "scope": scope,
        "text": row.text,
        "status": row.state["status"],
        "merged_into": row.state.get("parent"),
        "survivor_id": row.root_id,
        "merged_from": merged_from,
        "merge_count": sum(each.copies + (not each.is_copy) for each in group[1:]) + row.copies,
        "merge_reason": row.state.get("why"),
        "superseded_by": row.superseded_by,
        "tags": row.tags,
        "importance": row.importance,
        "metadata": row.attributes.get("metadata", {}),
        "dedupe": bool(row.fp),
        "created_at": from_micros(row.created),
        "last_seen_at": from_micros(max(each.created for each in group)),
        "expires_at": from_micros(expires * 1000) if expires else None,
        "kind": "message" if row.is_message else "fact",
        "role": row.attributes.get("role"),
        "speaker": row.attributes.get("speaker") or row.attributes.get("role"),
        "session": row.attributes.get("session"),
        "sources": list(dict.fromkeys(id for each in group for id in each.state.get("sources", ()))),
        "first_seen_at": from_micros(min(each.created for each in row.equivalents())),
        "valid_from": from_micros(begins := row.valid_from),
        "valid_until": None if row.ended is None else from_micros(max(row.ended, begins)),
    }


def read(
    store: Store, scope: ScopeKeys, ids: Sequence[str], *, text: bool = True, deadline: float | None = None
) -> list[Stored]:
    """Read these rows without those beneath them. Ids that are not stored are left out."""
    return [row for row, _ in _read(store, scope, ids, text, None, deadline)]


def read_groups(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[Stored]:
    """Read these rows, each with the rows beneath it. Those beneath are read without their text."""
    return _read_trees(store, scope, ids, True, None)


def read_heads(
    store: Store, scope: ScopeKeys, ids: Sequence[str], deadline: float | None = None
) -> list[Stored]:
    """Read these rows, each with the heads beneath it and their texts, but with no copies."""
    return _read_trees(store, scope, ids, False, deadline)


def copy_ids(store: Store, scope: ScopeKeys, row: Stored) -> Iterator[tuple[int, str]]:
    """The sequence number and id of each of a row's copies, in order of arrival."""
    for link in store.starting(scope["links"], f"{row.copy_set}\nc"):
        _, _, seq, id = link.split("\n")
        yield int(seq), id


def all_copies(store: Store, scope: ScopeKeys, row: Stored) -> Iterator[Stored]:
    """All of a row's copies, without their text, read a page at a time."""
    ids = (id for _, id in copy_ids(store, scope, row))
    while page := list(islice(ids, _PAGE)):
        yield from read(store, scope, page, text=False)


def holders(store: Store, scope: ScopeKeys, fp: str, *, live: bool) -> list[str]:
    """The ids of the heads with this fingerprint: the active and merged if `live`, else the superseded."""
    found = store.starting(scope["prints"], f"{'L' if live else 'R'}{fp}\n")
    return [member.rpartition("\n")[2] for member in found]


def missing_among(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[str]:
    there = store.pipeline([("HEXISTS", scope["states"], id) for id in ids])
    return [id for id, found in zip(ids, there, strict=True) if not found]


def ids_at(store: Store, scope: ScopeKeys, seqs: Sequence[int]) -> list[str]:
    """The ids of the rows with these sequence numbers, leaving out those that are gone."""
    found: list[str] = []
    for start in range(0, len(seqs), _PAGE):
        chunk = seqs[start : start + _PAGE]
        asked = [("ZRANGEBYSCORE", scope[status], seq, seq) for seq in chunk for status in STATUSES]
        found += (id for ids in store.pipeline(asked) for id in ids)
    return found


def earlier_versions(store: Store, scope: ScopeKeys, ids: Sequence[str]) -> list[str]:
    """The rows that these replaced, those that they replaced, and so on. Some may have been erased."""
    found: dict[str, None] = {}
    waiting = list(ids) if store.call("EXISTS", scope["versions"]) else []
    while waiting:
        chunk, waiting[-5 * _PAGE :] = waiting[-5 * _PAGE :], []
        asked = [("ZRANGEBYLEX", scope["versions"], f"[{id}\n", f"({id}\v") for id in chunk]
        older = [link.partition("\n")[2] for links in store.pipeline(asked) for link in links]
        waiting += (id for id in older if id not in found)
        found.update(dict.fromkeys(older))
    return list(found)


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
        items=[to_row(store, scope, row) for row in groups if row.state["status"] in statuses],
        next_cursor=str(found[limit - 1][0]) if found[limit:] else None,
    )


def iterate(store: Store, scope: str, status: Status | None) -> Iterator[Row]:
    cursor: str | None = "0"
    while cursor:
        found = page(store, scope, status, int(cursor), _PAGE, backward=False)
        cursor = found.next_cursor
        yield from found.items


def _read_trees(
    store: Store, scope: ScopeKeys, ids: Sequence[str], copies: bool, deadline: float | None
) -> list[Stored]:
    most_copies = _FEW_COPIES if copies else 0
    level = _read(store, scope, ids, True, most_copies, deadline)
    tops = [row for row, _ in level]
    while level:
        parents: dict[str, Stored] = {}
        for parent, children in level:
            if copies and parent.copies > most_copies:
                children += _representative_copies(store, scope, parent)
            parents.update(dict.fromkeys(children, parent))
        found = _read(store, scope, list(parents), not copies, most_copies, deadline)
        # A row may have been reverted since its link was read.
        level = [pair for pair in found if pair[0].state.get("parent") == parents[pair[0].id].id]
        for child in sorted((row for row, _ in level), key=lambda row: row.seq):
            parents[child.id].children.append(child)
    return tops


def _representative_copies(store: Store, scope: ScopeKeys, row: Stored) -> list[str]:
    """The ids of a few copies that can stand for all of a row's copies.

    They are the first and the last said of each combination of tags and importance.
    """
    ids: list[str] = []
    after: str | None = ""
    while after is not None:
        if not (reply := store.run("read_copies", scope, row.copy_set, after)):
            return [id for _, id in copy_ids(store, scope, row)]  # The scope is not migrated yet.
        after, more = reply
        ids += more
    return ids


def _read(
    store: Store,
    scope: ScopeKeys,
    ids: Sequence[str],
    text: bool,
    most_copies: int | None = None,
    deadline: float | None = None,
) -> list[tuple[Stored, list[str]]]:
    """Read rows, each with the ids of its children, which are listed only if `most_copies` is given.

    The list has its heads, and also its copies if there are at most that many.
    """
    found: list[tuple[Stored, list[str]]] = []
    options, done = ("text" if text else "bare", "" if most_copies is None else most_copies), 0
    while chunk := ids[done : done + _PAGE]:
        replies = store.run("read", scope, *options, *chunk, deadline=deadline)
        found += (_stored(id, _Reply(*reply)) for id, reply in zip(chunk, replies, strict=False) if reply)
        done += len(replies)
    return found


def _stored(id: str, reply: _Reply) -> tuple[Stored, list[str]]:
    state = json.loads(reply.state)
    if reply.parent:
        state["status"], state["parent"] = reply.status, reply.parent
    attributes = json.loads(reply.attributes) if reply.attributes else {}
    row = Stored(
        id,
        state,
        attributes,
        reply.text or "",
        reply.root_id,
        reply.top_id,
        reply.superseded_by,
        reply.copies,
        int(reply.ended) if reply.ended else None,
    )
    return row, [link.rpartition("\n")[2] for link in reply.links]
