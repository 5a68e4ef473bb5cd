"""What a user can see of a store."""

from pydantic_core import to_jsonable_python

QUERIES = ("bees", "honey", "发票", "stand-up")
_COUNTERS = {"rows", "gate_checked", "gate_absorbed", "reviewed", "pending"}


def view(memory):
    return to_jsonable_python({scope: _scope(memory, scope) for scope in memory.scopes()})


def _scope(memory, scope):
    desks = {session: memory.desk(session, scope=scope, create=False) for session in memory.desks(scope)}
    return {
        "rows": list(memory.rows(scope, None)),
        "audit": memory.audit(scope),
        "proposals": memory.proposals(scope),
        "stats": memory.stats(scope).model_dump(include=_COUNTERS),
        "found": {query: sorted(hit.id for hit in memory.search(query, scope)) for query in QUERIES},
        "desks": {
            session: {
                "big": desk.big_desk(),
                "items": {item.ref: desk.read(item.ref) for item in desk.items()},
            }
            for session, desk in desks.items()
        },
    }


def as_then(now, then):
    """`now` without the fields that later versions have added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now
