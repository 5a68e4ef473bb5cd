"""Listing a scope's sessions, and the messages of one. A page costs the same in a scope of any size."""

import re

from memdesk_store import conversations, rows
from memdesk_store.errors import InvalidInputError, NotFoundError
from memdesk_store.keys import scope_keys
from memdesk_store.models import Page, SessionSummary, TranscriptMessage, from_micros
from memdesk_store.store import Store


def page(store: Store, scope: str, cursor: str | None, limit: int) -> Page[SessionSummary]:
    """One page of sessions, the latest first.

    A cursor is the time and the sequence number with which a member of the `sessions` key begins.
    """
    bound = "+" if cursor is None else "(" + _checked(cursor, r"-?[0-9]{18}_[0-9]{12}").replace("_", "\n")
    keys = scope_keys(scope)
    found = store.run("sessions", keys, bound, limit + 1)
    groups = rows.read_groups(store, keys, [id for _, _, id, _ in found[:limit]])
    firsts = {row.id: rows.to_row(store, scope, row) for row in groups}
    return Page(
        items=[
            SessionSummary(
                session=first.session,
                message_count=count,
                first_message=first,
                last_message_at=from_micros(int(latest)),
            )
            for _, count, id, latest in found[:limit]
            if (first := firsts.get(id))
        ],
        next_cursor="_".join(found[limit - 1][0].split("\n")[:2]) if found[limit:] else None,
    )


def transcript(
    store: Store, scope: str, session: str | None, cursor: str | None, limit: int, around: str | None
) -> Page[TranscriptMessage]:
    """One page of a session's messages. A cursor is the sequence number of its page's first message."""
    keys, start, earlier = scope_keys(scope), 0, 0
    if cursor is not None:
        start = int(_checked(cursor, r"[0-9]{1,12}"))
    elif around is not None:
        named = rows.read(store, keys, [around], text=False)
        if not (named and named[0].is_message and named[0].attributes.get("session") == session):
            raise NotFoundError(f"There is no message with id {around} in this session.")
        start, earlier = named[0].seq, limit // 2
    members = store.run("session_messages", keys, session or "", start, limit + 1, earlier)
    _, seqs, ids = zip(*(member.split("\n") for member in members), strict=True) if members else ((), (), ())
    citing = [fact.id for fact in sorted(conversations.citing(store, keys, ids[:limit]), key=lambda f: f.seq)]
    facts = [
        (fact.state.get("sources", ()), rows.to_row(store, scope, fact))
        for fact in rows.read_groups(store, keys, citing)
    ]
    return Page(
        items=[
            TranscriptMessage(
                **rows.fields(store, scope, message),
                facts=[fact for sources, fact in facts if message.id in sources],
            )
            for message in rows.read_groups(store, keys, ids[:limit])
        ],
        next_cursor=str(int(seqs[limit])) if seqs[limit:] else None,
    )


def _checked(cursor: object, pattern: str) -> str:
    if not (isinstance(cursor, str) and re.fullmatch(pattern, cursor)):
        raise InvalidInputError("cursor: must be the next_cursor of a page")
    return cursor
