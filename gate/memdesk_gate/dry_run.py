"""The gate with no store: what it would decide about a series of texts that began with empty scopes.

A dry run must work with no Redis, so it cannot call commit.lua. It decides with `judging`, as `Gate` does,
and keeps only what the next decision needs, in a temporary file so that memory does not grow with the input.
`tests/importing/test_dry_run.py` compares its outcomes with those of a real import.
"""

import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from memdesk_gate.judging import Group, judge
from memdesk_gate.window import Window, form_of
from memdesk_store.limits import RECENT_ROWS
from memdesk_store.models import Decision
from memdesk_text.normalise import identify

_MAX_WINDOWS = 32

# There is a row for each fingerprint, which serves as its id. `root` is the fingerprint of its survivor, and
# `copies` counts the writes that have this one.
_SCHEMA = """
    CREATE TABLE heads (seq INTEGER PRIMARY KEY, scope, fp, text, norm, root, copies, UNIQUE (scope, fp));
    CREATE INDEX groups ON heads (scope, root);
    CREATE INDEX recent ON heads (scope, seq) WHERE root = fp AND norm IS NOT NULL;
"""


class Outcome(NamedTuple):
    """`merged` counts the rows that the write would leave merged: itself, or those that it absorbed."""

    decision: Decision
    reason: str
    merged: int = 0


class LargeGroup(NamedTuple):
    """A group's scope, its number of rows, and its first distinct texts, beginning with the survivor's."""

    scope: str
    rows: int
    texts: list[str]


class DryRunGate:
    """Takes texts one at a time, and says what the real gate would do with each."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._windows: dict[str, Window] = {}

    def close(self) -> None:
        self._db.close()

    def admit(self, scope: str, text: str, dedupe: bool = True) -> Outcome:
        if not dedupe:
            return Outcome("create", "dedupe_off")
        fp, norm = identify(text)
        query = "SELECT seq, text FROM heads WHERE scope = ? AND fp = ?"
        if first := self._db.execute(query, (scope, fp)).fetchone():
            self._db.execute("UPDATE heads SET copies = copies + 1 WHERE seq = ?", first[:1])
            return Outcome("skip", "exact" if first[1] == text else "normalized", 1)

        window = self._window(scope)
        reason, targets, _, _ = judge(norm, window, partial(self._groups, scope))
        root = targets[0].id if reason == "contained" else fp
        self._db.execute("INSERT INTO heads VALUES (NULL, ?, ?, ?, ?, ?, 1)", (scope, fp, text, norm, root))
        if reason == "contained":
            return Outcome("merge", reason, 1)
        if reason == "contains":
            absorbed = [(fp, scope, target.id) for target in targets]
            self._db.executemany("UPDATE heads SET root = ? WHERE scope = ? AND root = ?", absorbed)
            del self._windows[scope]
            return Outcome("modify", reason, len(targets))
        if norm is not None:
            self._windows[scope] = window.plus(fp, form_of(norm))
        return Outcome("create", reason)

    def largest_groups(self, limit: int, texts_each: int) -> Iterator[LargeGroup]:
        for scope, root, rows in self._db.execute(
            "SELECT scope, root, sum(copies) AS size FROM heads GROUP BY scope, root HAVING size > 1 "
            "ORDER BY size DESC, min(seq) LIMIT ?",
            (limit,),
        ).fetchall():
            texts = self._db.execute(
                "SELECT text FROM heads WHERE scope = ? AND root = ? ORDER BY fp != root, seq LIMIT ?",
                (scope, root, texts_each),
            )
            yield LargeGroup(scope, rows, [text for (text,) in texts])

    def _groups(self, scope: str, roots: list[str]) -> Iterator[Group]:
        for root in roots:
            texts = self._db.execute("SELECT fp, norm FROM heads WHERE scope = ? AND root = ?", (scope, root))
            yield Group(root, root, texts.fetchall())

    def _window(self, scope: str) -> Window:
        if scope not in self._windows:
            if len(self._windows) >= _MAX_WINDOWS:
                self._windows.popitem()
            latest = self._db.execute(
                "SELECT fp, norm FROM heads INDEXED BY recent WHERE scope = ? AND root = fp "
                "AND norm IS NOT NULL ORDER BY seq DESC LIMIT ?",
                (scope, RECENT_ROWS),
            ).fetchall()[::-1]
            self._windows[scope] = Window(
                ids=tuple(fp for fp, _ in latest), forms=tuple(form_of(norm) for _, norm in latest)
            )
        return self._windows[scope]
