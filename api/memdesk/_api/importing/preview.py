"""A dry run: the gate's own rules, over a scratch database in place of an empty store."""

import sqlite3
from collections.abc import Callable
from contextlib import closing

from memdesk._api.importing.loader import BATCH_ROWS
from memdesk._api.importing.options import OnFailure
from memdesk._api.importing.reading import Message, Reading
from memdesk._api.importing.summary import Group, Imported
from memdesk_gate.rules import analyse, compare, contains
from memdesk_gate.window import Window, form_of
from memdesk_store.limits import RECENT_ROWS
from memdesk_text.normalise import identify

_GROUPS = 10
_WORDINGS = 3
_WINDOWS = 32

# A row for each fingerprint. `root` is its survivor's, and `copies` counts the records that have it.
_SCHEMA = """
    CREATE TABLE heads (seq INTEGER PRIMARY KEY, scope, fp, text, norm, root, copies, UNIQUE (scope, fp));
    CREATE INDEX groups ON heads (scope, root);
    CREATE INDEX recent ON heads (scope, seq) WHERE root = fp AND norm IS NOT NULL;
"""


def preview(reading: Reading, on_failure: OnFailure, on_progress: Callable[[int], object]) -> Imported:
    result = Imported(format=reading.format, dry_run=True)
    with closing(_Rehearsal()) as gate:
        for _, each in reading.counted(result, on_failure):
            if isinstance(each, Message):
                scope, (decision, reason, merged) = str(each.record.scope), ("create", "message", 0)
            else:
                scope = str(each.scope)
                decision, reason, merged = (
                    gate.admit(scope, each.text) if each.dedupe else ("create", "dedupe_off", 0)
                )
            result.duplicates += merged
            result.scopes[scope] += 1
            result.decisions[decision] += 1
            result.reasons[reason] += 1
            if result.read % BATCH_ROWS == 0:
                on_progress(result.read)
        result.active = result.scopes.total() - result.duplicates
        result.groups = gate.largest_groups()
    return result


class _Rehearsal:
    """It does what `Gate` and commit.lua do to a store with no bans. A test holds the two together."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._windows: dict[str, Window] = {}

    def close(self) -> None:
        self._db.close()

    def admit(self, scope: str, text: str) -> tuple[str, str, int]:
        """The decision, its reason, and how many rows it leaves merged."""
        fp, norm = identify(text)
        first = self._db.execute(
            "SELECT seq, text FROM heads WHERE scope = ? AND fp = ?", (scope, fp)
        ).fetchone()
        if first:
            self._db.execute("UPDATE heads SET copies = copies + 1 WHERE seq = ?", first[:1])
            return "skip", "exact" if first[1] == text else "normalized", 1
        if norm is None:
            self._insert(scope, fp, text, None, fp)
            return "create", "uncertain", 0

        window = self._window(scope)
        verdict = compare(form := form_of(norm), window.forms)
        targets = [window.ids[at] for at in verdict.targets]
        if verdict.reason == "contained":
            self._insert(scope, fp, text, norm, targets[0])
            return "merge", "contained", 1
        self._insert(scope, fp, text, norm, fp)
        if verdict.reason == "contains" and (absorbed := self._absorb(scope, fp, norm, targets)):
            del self._windows[scope]
            return "modify", "contains", absorbed
        self._windows[scope] = window.plus(fp, form)
        return "create", "new" if verdict.reason == "new" else "uncertain", 0

    def largest_groups(self) -> list[Group]:
        groups = []
        for scope, root, rows in self._db.execute(
            "SELECT scope, root, sum(copies) AS size FROM heads GROUP BY scope, root HAVING size > 1 "
            "ORDER BY size DESC, min(seq) LIMIT ?",
            (_GROUPS,),
        ).fetchall():
            texts = self._db.execute(
                "SELECT text FROM heads WHERE scope = ? AND root = ? ORDER BY fp != root, seq LIMIT ?",
                (scope, root, 1 + _WORDINGS),
            )
            survivor, *others = (text for (text,) in texts)
            groups.append(Group(scope=scope, text=survivor, rows=rows, wordings=others))
        return groups

    def _insert(self, scope: str, fp: str, text: str, norm: str | None, root: str) -> None:
        self._db.execute("INSERT INTO heads VALUES (NULL, ?, ?, ?, ?, ?, 1)", (scope, fp, text, norm, root))

    def _absorb(self, scope: str, fp: str, norm: str, roots: list[str]) -> int:
        absorbed = 0
        for root in roots:
            group = self._db.execute("SELECT norm FROM heads WHERE scope = ? AND root = ?", (scope, root))
            if all(contains(form_of(norm), analyse(text)) for (text,) in group.fetchall()):
                self._db.execute("UPDATE heads SET root = ? WHERE scope = ? AND root = ?", (fp, scope, root))
                absorbed += 1
        return absorbed

    def _window(self, scope: str) -> Window:
        if scope not in self._windows:
            if len(self._windows) >= _WINDOWS:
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
