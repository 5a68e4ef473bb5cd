"""Gives records the same ids every time that a file is read, so that importing it again adds nothing."""

import json
import sqlite3
import unicodedata
from hashlib import blake2b

from memdesk._api.importing.options import Turn
from memdesk_store.models import to_micros
from memdesk_store.records import Record, to_json


class Ids:
    """Makes an id from a record's content and the number of equal records before it.

    Editing one record therefore does not change the ids of unrelated ones. A file's own ids are not used
    directly, because two files may both count from 1.
    """

    def __init__(self) -> None:
        # SQLite keeps a database with no name in a temporary file, so memory does not grow with the input.
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def next_for(self, record: Record) -> str:
        content = blake2b(_identity(record).encode(), digest_size=16).digest()
        return _id(content, self._times(content, record))

    def next_for_message(self, turn: Turn, record: Record) -> str | None:
        """The message's id, or None if it is a repeated copy of a message with a unique key."""
        created = record.created_at and to_micros(record.created_at)
        text = unicodedata.normalize("NFC", record.text.strip())
        identity = json.dumps([turn.key, turn.role, turn.speaker, text, created])
        content = blake2b(identity.encode(), digest_size=16).digest()
        times = self._times(content, record)
        return None if turn.unique and times > 1 else _id(content, times)

    def is_new_session(self, session: str, record: Record) -> bool:
        return self._times(blake2b(session.encode(), digest_size=16).digest(), record) == 1

    def _times(self, content: bytes, record: Record) -> int:
        key = content + str(record.scope).encode()
        self._counts.execute(
            "INSERT INTO seen VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET times = times + 1", (key,)
        )
        return int(self._counts.execute("SELECT times FROM seen WHERE key = ?", (key,)).fetchone()[0])

    def close(self) -> None:
        self._counts.close()


def _id(content: bytes, times: int) -> str:
    return blake2b(b"%b%d" % (content, times), digest_size=10).hexdigest()


def _identity(record: Record) -> str:
    # If a record has its own id, that is used in place of its other fields. The record then keeps its
    # identity in a later export, even if a field such as its access count has changed.
    source_id = (record.metadata or {}).get("source_id")
    details = record.attributes() if source_id is None else str(source_id)
    created = record.created_at and to_micros(record.created_at)
    return unicodedata.normalize("NFC", to_json([record.text.strip(), created, details]))
