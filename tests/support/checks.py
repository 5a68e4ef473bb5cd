from memdesk_store import rows, verdicts
from memdesk_store.invariants import violations
from memdesk_store.keys import scope_keys


def texts(memory, scope="default", status="active"):
    return [row.text for row in memory.rows(scope, status)]


def assert_sound(memory, scope="default"):
    assert violations(memory._store, scope_keys(scope)) == []


def dump(client, pattern="memdesk:{*"):
    """Every key and value that memdesk's scopes hold, as bytes."""
    readers = {
        b"hash": client.hgetall,
        b"zset": lambda key: client.zrange(key, 0, -1, withscores=True),
        b"stream": client.xrange,
        b"set": lambda key: sorted(client.smembers(key)),
        b"list": lambda key: client.lrange(key, 0, -1),
        b"string": client.get,
        b"none": lambda key: None,  # It has gone since the scan.
    }
    return {key: readers[client.type(key)](key) for key in client.scan_iter(pattern)}


def stored_anywhere(client, text):
    return repr(text.lower().encode())[2:-1] in repr(dump(client)).lower()


def end_ttl(client, id, scope="default"):
    """Stands in for the wait."""
    assert client.zadd(scope_keys(scope)["expiry"], {id: 1}, xx=True, ch=True) == 1


def merge_as_synonym(memory, id, survivor_id, scope="default"):
    """Stands in for a judge. Returns whether the store made the merge."""
    keys = scope_keys(scope)
    row, survivor = rows.read_heads(memory._store, keys, [id, survivor_id])
    matched = " ".join(head.fp for head in row.group())
    merge = verdicts.PlannedMerge(id, survivor_id, survivor.fp, matched, "synonym", "synonym", 0.9)
    return bool(verdicts.settle(memory._store, keys, [verdicts.Verdict(id, [merge])], "run").merges)
