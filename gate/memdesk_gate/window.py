"""This process's copy of each busy scope's latest rows, kept in step with the cache in Redis."""

from functools import lru_cache
from typing import NamedTuple

from memdesk_gate.rules import Form, analyse
from memdesk_store import upkeep, writes
from memdesk_store.keys import ScopeKeys
from memdesk_store.limits import RECENT_ROWS
from memdesk_store.store import Store

_MAX_SCOPES = 256

# A text is analysed as a write, and comes back a moment later as a candidate.
form_of = lru_cache(maxsize=512)(analyse)


class Window(NamedTuple):
    """The candidates, oldest first, as of a sequence number. Immutable, so threads can share it.

    `quiet` means that the last look found no other producer at work in the scope.
    """

    version: str = ""
    seq: int = 0
    ids: tuple[str, ...] = ()
    forms: tuple[Form, ...] = ()
    quiet: bool = False

    def plus(self, id: str, form: Form) -> "Window":
        keep = 1 - RECENT_ROWS
        return Window(self.version, self.seq, (*self.ids[keep:], id), (*self.forms[keep:], form), self.quiet)

    def without(self, id: str) -> "Window":
        if id not in self.ids:
            return self
        at = self.ids.index(id)
        return self._replace(
            ids=self.ids[:at] + self.ids[at + 1 :], forms=self.forms[:at] + self.forms[at + 1 :]
        )


_EMPTY = Window()


class Windows:
    """The `Window` of each scope that this process has written to lately."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, Window] = {}

    def assume(self, scope: ScopeKeys) -> Window | None:
        """Our copy, if it is probably current. Using it saves a round trip, and the commit checks it."""
        known = self._known.get(scope.digest, _EMPTY)
        return known if known.quiet else None

    def advance(self, scope: ScopeKeys, window: Window, seq: int, id: str, norm: str | None) -> None:
        """Note a commit of one write judged against `window`, with its text if it entered the cache."""
        if seq == window.seq + 1:
            version, _, ids, forms, quiet = window.plus(id, form_of(norm)) if norm else window
            self._known[scope.digest] = Window(version, seq, ids, forms, quiet)

    def read(self, scope: ScopeKeys, deadline: float) -> Window:
        known = self._known.get(scope.digest, _EMPTY)
        recent = writes.read_recent(self._store, scope, known.version, known.seq, deadline)
        if recent.expiry_due:
            upkeep.expire(self._store, scope, deadline)
            recent = writes.read_recent(self._store, scope, known.version, known.seq, deadline)
        ids, forms = ((), ()) if recent.whole else (known.ids, known.forms)
        if recent.entries:
            added = [entry.partition("\n") for entry in recent.entries]
            ids = (*ids, *[id for id, _, _ in added])[-RECENT_ROWS:]
            forms = (*forms, *[form_of(text) for _, _, text in added])[-RECENT_ROWS:]
        if known is _EMPTY and len(self._known) >= _MAX_SCOPES:
            self._known.clear()
        quiet = not recent.whole and recent.seq == known.seq
        window = self._known[scope.digest] = Window(recent.version, recent.seq, ids, forms, quiet)
        return window
