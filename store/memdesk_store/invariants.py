"""Checks that a scope's indexes and counters agree with its rows, while writers and workers go on.

Scans do not block the server, so they do not see a single instant. Two rules prevent false alarms: rows that
were written, moved or erased during a pass are left out of it, and a fault counts only if every pass finds
it.
"""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from memdesk_store import keyed
from memdesk_store.audit import pairs
from memdesk_store.keys import ScopeKeys, vectors_key
from memdesk_store.rows import STATUSES
from memdesk_store.store import Store

States = dict[str, dict[str, Any]]

# Entries of the queue and the keyword index can change without their row changing, but no single entry
# changes during every one of this many passes.
_PASSES = 3
_NAMED = 5


class _Fault(NamedTuple):
    """One inconsistency that a pass found."""

    kind: str
    subject: str  # a row's id, or its sequence number after "#"
    entry: str | bytes = ""  # tells one row's faults apart, and is never shown


class _Counts(NamedTuple):
    """A scope's counters and the sizes of its keys at one instant, as census.lua returns them."""

    meta: dict[str, str]
    wiped: str | None
    due: int | None
    states: int
    texts: int
    erased: int
    listed: int
    pending: int
    leases: int
    attempts: int
    unextracted: int
    extraction_due: int | None

    def number(self, name: str) -> int:
        return int(self.meta.get(name, 0))


def violations(store: Store, scope: ScopeKeys) -> list[str]:
    """What is wrong, naming rows by id and never by text."""
    faults = _one_pass(store, scope)
    for _ in range(_PASSES - 1):
        faults = faults and faults & _one_pass(store, scope)
    subjects = defaultdict(set)
    for fault in faults:
        subjects[fault.kind].add(fault.subject)
    return [
        *_counter_faults(_counts(store, scope)),
        *(f"{kind}: {_some(sorted(rows))}" for kind, rows in sorted(subjects.items())),
    ]


def _some(rows: list[str]) -> str:
    more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
    return ", ".join(rows[:_NAMED]) + more


def _counts(store: Store, scope: ScopeKeys) -> _Counts:
    meta, *rest = store.run("census", scope)
    return _Counts(pairs(meta), *rest)


def _counter_faults(now: _Counts) -> Iterator[str]:
    if not now.states == now.texts == now.listed:
        yield f"counters: {now.states} rows have a state, {now.texts} a text and {now.listed} a status"
    # Erased ids may include writes that never arrived, so the upper bound is not an equality.
    if not now.states <= (written := now.number("seq")) <= now.states + now.erased + now.number("trimmed"):
        yield f"counters: {written} rows were written, but {now.states} are stored and {now.erased} erased"
    verdicts = sum(map(now.number, ("skipped", "merged", "modified", "created")))
    if verdicts != now.number("reviewed"):
        yield f"counters: {now.number('reviewed')} rows were reviewed, with {verdicts} verdicts"
    if not now.attempts == now.leases <= now.pending:
        yield f"counters: {now.pending} rows are pending, {now.leases} leased and {now.attempts} attempted"
    if now.pending and not now.due:
        yield f"queue: {now.pending} rows are pending where no sweep will look"
    if now.unextracted and not now.extraction_due:
        yield f"queue: {now.unextracted} messages await the extractor where no sweep will look"


def _one_pass(store: Store, scope: ScopeKeys) -> set[_Fault]:
    def scan(command: str, name: str) -> dict[str, str]:
        return dict(store.scan(command, scope[name]))

    before, erased = _counts(store, scope), set(scan("HSCAN", "erased"))
    states = {id: json.loads(state) for id, state in scan("HSCAN", "states").items()}
    faults = {_Fault("a text or a state is missing", id) for id in states.keys() ^ scan("HSCAN", "texts")}
    faults |= {_Fault("attributes without a row", id) for id in scan("HSCAN", "attributes").keys() - states}
    faults |= {_Fault("changes without a row", id) for id in scan("ZSCAN", "changed").keys() - states}
    for id in set(filter(keyed.is_keyed, states)).symmetric_difference(scan("ZSCAN", "keyed")):
        faults.add(_Fault("keyed does not match the rows", id))
    for id, row in states.items():
        if not all(states.get(source, {}).get("message") for source in row.get("sources", ())):
            faults.add(_Fault("cites a message that is not stored", id))
    faults.update(_resolve_copies(states, scan("HSCAN", "heirs")))
    faults.update(_session_faults(states, scan("ZSCAN", "session_messages"), scan("ZSCAN", "sessions")))
    unfiled = set(scan("HSCAN", "refiling"))
    for name, expected in _indexes(states).items():
        for member in expected.symmetric_difference(scan("ZSCAN", name)):
            id = member.rpartition("\n")[2]
            if name not in STATUSES or states.get(id, {}).get("set") not in unfiled:
                faults.add(_Fault(f"{name} does not match the rows", id, member))
    if before.number("format"):
        faults.update(_derived_faults(states, erased, scan("ZSCAN", "copies"), scan("ZSCAN", "versions")))
    queue = {name: scan("ZSCAN", name) for name in ("pending", "leases", "dead", "recent", "ranking")}
    queue["unextracted"] = scan("ZSCAN", "unextracted")
    for id in scan("HSCAN", "extraction_attempts").keys() - queue["unextracted"]:
        faults.add(_Fault("extraction attempts without a waiting message", id))
    for name, members in queue.items():
        for member in members:
            for id in member.split("\n")[: 2 if name == "ranking" else 1]:
                if states.get(id, {}).get("status") != "active":
                    faults.add(_Fault(f"{name} holds a row that is not active", id))
    faults.update(_search_faults(store, scope, {row["seq"]: id for id, row in states.items()}))
    banned = {ban.partition("\n")[0] for ban in scan("ZSCAN", "bans")}

    # The sets are read in this order so that a row that moves between two of the reads shows in a later one.
    touched: set[str] = set()
    for name, counter in (*((status, "seq") for status in STATUSES), ("changed", "changes")):
        touched.update(store.call("ZRANGEBYSCORE", scope[name], f"({before.number(counter)}", "+inf"))
    touched |= scan("HSCAN", "erased").keys() - erased
    if _counts(store, scope).wiped != before.wiped:
        return set()
    # A copy's status and parent follow those of the row that owns its set, so it counts as touched too.
    touched |= {id for id, row in states.items() if "set" in row and {row["set"], row["parent"]} & touched}
    unreviewed = {*queue["pending"], *queue["dead"]}
    faults.update(_tree_faults(states, banned, unreviewed, touched))
    return {fault for fault in faults if fault.subject not in touched}


def _search_faults(store: Store, scope: ScopeKeys, ids: dict[int, str]) -> Iterator[_Fault]:
    def items(key: str) -> Iterator[tuple[bytes, bytes]]:
        cursor = b""
        while cursor != b"0":
            cursor, flat = store.call("HSCAN", key, cursor or 0, "COUNT", 1000, raw=True)
            yield from zip(flat[::2], flat[1::2], strict=True)

    # These are sets of (term, sequence number), so it does no harm if a scan returns an entry twice.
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
    for kind, odd in (("are missing", recorded - posted), ("are left over", posted - recorded)):
        for term, seq in odd:
            yield _Fault(f"postings {kind}", ids.get(seq, f"#{seq}"), term)
    for seq in {seq for _, seq in posted} - ids.keys():
        yield _Fault("postings without a row", f"#{seq}")
    for model in store.call("HKEYS", scope["embedders"]):
        for seq in {int(seq) for seq, _ in items(vectors_key(scope, model))} - ids.keys():
            yield _Fault("vectors without a row", f"#{seq}")


def _resolve_copies(states: States, heirs: dict[str, str]) -> Iterator[_Fault]:
    """Gives each copy its parent and status as `load` in base.lua does."""
    inherited = {row["inherited"]: id for id, row in states.items() if "inherited" in row}
    for _, id in inherited.items() ^ heirs.items():
        yield _Fault("heirs does not match the rows", id)
    for row in states.values():
        if row.get("link") == "copy":
            row["set"], row["parent"] = row["parent"], heirs.get(row["parent"], row["parent"])
            retired = states.get(row["parent"], {}).get("status") == "superseded"
            row["status"] = "superseded" if retired else "merged"


def _derived_faults(
    states: States, erased: set[str], copies: Iterable[str], versions: Container[str]
) -> Iterator[_Fault]:
    """Faults in the indexes `copies` and `versions`, which a scope of format 1 does not have yet."""
    listed = {(copy_set, labels, id) for copy_set, labels, _, id in (each.split("\n") for each in copies)}
    expected = {(row["set"], row.get("labels", ""), id) for id, row in states.items() if "set" in row}
    for copy_set, _, id in listed ^ expected:
        yield _Fault("copies does not match the rows", id, copy_set)
    for id, row in states.items():
        successor = row.get("replaced_by")
        known = (successor in states or successor in erased) and "awaits" not in row
        if known and f"{successor}\n{id}" not in versions:
            yield _Fault("versions does not match the rows", id)


def _session_faults(states: States, messages: Iterable[str], sessions: Iterable[str]) -> Iterator[_Fault]:
    listed = sorted(member.split("\n") for member in messages)
    for id in {id for _, _, id in listed} ^ {id for id, row in states.items() if "message" in row}:
        yield _Fault("session_messages does not match the rows", id)
    latest = {key: seq for key, seq, _ in listed}
    for key, seq in latest.items() ^ {(key, seq) for _, seq, key in (each.split("\n") for each in sessions)}:
        yield _Fault("sessions does not match the rows", f"#{int(seq)}", key)


def _indexes(states: States) -> dict[str, set[str]]:
    expected: dict[str, set[str]] = {
        name: set() for name in (*STATUSES, "prints", "links", "expiry", "citations")
    }
    for id, row in states.items():
        expected[row["status"]].add(id)
        place, copy = f"{row['seq']:012d}\n{id}", row.get("link") == "copy"
        if "fp" in row and not copy:
            expected["prints"].add(f"{'R' if row['status'] == 'superseded' else 'L'}{row['fp']}\n{place}")
        if "parent" in row:
            expected["links"].add(f"{row.get('set', row['parent'])}\n{'c' if copy else 'h'}\n{place}")
        if "expires" in row:
            expected["expiry"].add(id)
        expected["citations"].update(f"{source}\n{id}" for source in row.get("sources", ()))
    return expected


def _tree_faults(
    states: States, banned: set[str], unreviewed: set[str], touched: set[str]
) -> Iterator[_Fault]:
    groups: dict[str, set[str]] = defaultdict(set)
    for id, row in states.items():
        path = [id]
        while (parent := states[path[-1]].get("parent")) in states and parent not in path:
            path.append(parent)
        root = states[path[-1]]
        groups[path[-1]].add(row.get("fp", ""))
        if not touched.isdisjoint([*path, parent]):
            continue
        if parent:
            yield _Fault("in a cycle or under a missing row", id)
        elif root["status"] == "merged" or (len(path) > 1 and row["status"] == "active"):
            yield _Fault(f"{row['status']} under a root that is {root['status']}", id)
        elif (root["status"] == "superseded") != (row["status"] == "superseded"):
            yield _Fault("only a part of its group is superseded", id)
        elif len(path) > 1 and states[path[1]].get("link") == "copy":
            yield _Fault("under a copy", id)

    # Equal rows may both be active if a revert separated them, or if they still wait for review.
    parted = {fp for fps in groups.values() if not banned.isdisjoint(fps) for fp in fps}
    settled = defaultdict(list)
    for id in states.keys() - unreviewed - touched:
        if states[id]["status"] == "active" and "fp" in states[id]:
            settled[states[id]["fp"]].append(id)
    for fp, ids in settled.items():
        if len(ids) > 1 and fp not in parted:
            yield from (_Fault("active beside an equal row", id) for id in ids)
