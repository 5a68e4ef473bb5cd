"""Checks that a scope's indexes agree with its rows. It reads the whole scope, which must be idle."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from memdesk_store.keys import ScopeKeys, vectors_key
from memdesk_store.rows import STATUSES
from memdesk_store.store import Store

States = dict[str, dict[str, Any]]


def violations(store: Store, scope: ScopeKeys) -> list[str]:
    """What is wrong, naming rows by id and never by text."""

    def scan(command: str, name: str) -> dict[str, str]:
        return dict(store.scan(command, scope[name]))

    states = {id: json.loads(state) for id, state in scan("HSCAN", "states").items()}
    faults = list(_tree_faults(states, set(scan("ZSCAN", "bans")), set(scan("ZSCAN", "pending"))))
    for name, expected in _indexes(states).items():
        if odd := expected.symmetric_difference(scan("ZSCAN", name)):
            faults.append(f"{name}: {len(odd)} entries do not match the rows")
    if odd := set(states).symmetric_difference(scan("HSCAN", "texts")):
        faults.append(f"a text or a state is missing: {sorted(odd)[:5]}")
    if odd := set(scan("HSCAN", "attributes")).difference(states):
        faults.append(f"attributes without a row: {sorted(odd)[:5]}")
    for name in ("pending", "leases", "dead", "recent", "ranking"):
        for member in scan("ZSCAN", name):
            for id in member.split("\n")[: 2 if name == "ranking" else 1]:
                if states.get(id, {}).get("status") != "active":
                    faults.append(f"{name}: {id} is not an active row")
    if odd := set(scan("ZSCAN", "changed")).difference(states):
        faults.append(f"changes without a row: {sorted(odd)[:5]}")
    return [*faults, *_search_faults(store, scope, {row["seq"] for row in states.values()})]


def _search_faults(store: Store, scope: ScopeKeys, seqs: set[int]) -> Iterator[str]:
    def items(key: str) -> Iterator[tuple[bytes, bytes]]:
        cursor = b""
        while cursor != b"0":
            cursor, flat = store.call("HSCAN", key, cursor or 0, "COUNT", 1000, raw=True)
            yield from zip(flat[::2], flat[1::2], strict=True)

    # Each set holds a term and a sequence number, so that a scan may repeat itself.
    recorded = {
        (field.partition(b"\n")[0], int(seq))
        for seq, record in items(scope["row_terms"])
        for field in record.split(b" ")[1:]
    }
    posted = {
        (field.partition(b"\n")[0], int.from_bytes(block[at : at + 4], "little"))
        for field, block in items(scope["postings"])
        for at in range(0 if b"\n" in field else 8, len(block), 7)
    }
    if odd := {seq for _, seq in recorded ^ posted} | ({seq for _, seq in posted} - seqs):
        yield f"postings: those of {len(odd)} rows are missing or left over"
    for model in store.call("HKEYS", scope["embedders"]):
        if odd := {int(seq) for seq, _ in items(vectors_key(scope, model))} - seqs:
            yield f"vectors: {len(odd)} have no row"


def _indexes(states: States) -> dict[str, set[str]]:
    expected: dict[str, set[str]] = {name: set() for name in (*STATUSES, "prints", "links", "expiry")}
    for id, row in states.items():
        expected[row["status"]].add(id)
        place, copy = f"{row['seq']:012d}\n{id}", row.get("link") == "copy"
        if "fp" in row and not copy:
            expected["prints"].add(f"{'R' if row['status'] == 'superseded' else 'L'}{row['fp']}\n{place}")
        if "parent" in row:
            expected["links"].add(f"{row['parent']}\n{'c' if copy else 'h'}\n{place}")
        if "expires" in row:
            expected["expiry"].add(id)
    return expected


def _tree_faults(states: States, bans: set[str], pending: set[str]) -> Iterator[str]:
    groups: dict[str, set[str]] = {}
    for id, row in states.items():
        path = [id]
        while (parent := states[path[-1]].get("parent")) in states and parent not in path:
            path.append(parent)
        root = states[path[-1]]
        if parent:
            yield f"{id} lies in a cycle or under a missing row"
        elif root["status"] == "merged" or (len(path) > 1 and row["status"] == "active"):
            yield f"{id} is {row['status']} under a root that is {root['status']}"
        elif (root["status"] == "superseded") != (row["status"] == "superseded"):
            yield f"only a part of the group of {id} is superseded"
        elif len(path) > 1 and states[path[1]].get("link") == "copy":
            yield f"{id} lies under a copy"
        groups.setdefault(path[-1], set()).add(row.get("fp", ""))

    # A revert may part equal rows, and with the gate off they wait for review.
    settled = Counter(
        row["fp"]
        for id, row in states.items()
        if row["status"] == "active" and "fp" in row and id not in pending
    )
    banned = {ban.partition("\n")[0] for ban in bans}
    for id, row in states.items():
        if row["status"] == "active" and settled[row.get("fp")] > 1 and not groups[id] & banned:
            equal = [other for other, fps in groups.items() if row["fp"] in fps]
            if not any(groups[other] & banned for other in equal):
                yield f"{id} is active beside an equal row"
