"""Ids that are the same whenever a file is read, which is why importing it again adds nothing."""

import json
import sqlite3
import unicodedata
from hashlib import blake2b

from memdesk._api.importing.options import Turn
from memdesk_store.models import to_micros
from memdesk_store.records import Record, to_json


class Ids:
    """An id comes from a record's content and its place among equal ones, so no edit moves another's.

    A file's own ids are not used as they are: two files may both count from 1.
    """

    def __init__(self) -> None:
        # A database with no name spills into a temporary file, which keeps memory flat.
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def next_for(self, record: Record) -> str:
        content = blake2b(_identity(record).encode(), digest_size=16).digest()
        return _id(content, self._times(content, record))

    def next_for_message(self, turn: Turn, record: Record) -> str | None:
        """None for a second copy of a message that has an id of its own."""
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
    # A record with an id of its own is the same one in a later export, whatever its access count is by then.
    source_id = (record.metadata or {}).get("source_id")
    details = record.attributes() if source_id is None else str(source_id)
    created = record.created_at and to_micros(record.created_at)
    return unicodedata.normalize("NFC", to_json([record.text.strip(), created, details]))
