"""Every Redis key. docs/maintainers/storage.md describes the format that they make up.

A scope's keys share the hash tag of its shard with that shard's keys, so one script can change both,
on a cluster too. A scope appears in a key only as a digest, so no name can act as a pattern or a prefix.
"""

from base64 import urlsafe_b64encode
from functools import lru_cache
from hashlib import blake2b
from zlib import crc32

FORMAT = 3
SHARDS = 128

CONTROL = "memdesk:control"  # hash: format, the gate's switch, the last night that was tidied
TOKENS = "memdesk:tokens"  # hash: SHA-256 of an HTTP token -> JSON of what it may do
WORKERS = "memdesk:workers"  # string that expires: a worker is running
HEARTBEATS = "memdesk:heartbeats"  # hash: a queue, "beat" or "sweep" -> when it was last seen
BROKER_PREFIX = "memdesk:broker:"  # Celery's own keys

# Scripts write these as S.<name>.
SHARD_KEYS = (
    "scopes",  # hash: digest -> scope
    "due",  # sorted set: digest -> when a worker next has something to do there
    "untidy",  # sorted set: digest -> when its tidy is due or its lease ends
    "extraction_due",  # sorted set: digest -> when its messages are next to be taken
    "totals",  # hash: counters summed over the shard's scopes, and the gate's latency
    "troubled",  # sorted set: digests of scopes that have had dead letters
    "wiped",  # hash: digest -> when the scope was forgotten
    "unseen",  # hash: SHA-1 of a scope's digest and an id that it did not have -> when the id was forgotten
)

# Scripts write these as K.<name>.
SCOPE_KEYS = (
    "meta",  # hash: sequence number, cursors, counters
    "texts",  # hash: id -> text as given
    "attributes",  # hash: id -> JSON of tags, importance, metadata, ...
    "states",  # hash: id -> JSON of status, parent, fingerprint, ...
    "active",  # sorted set: id -> sequence number
    "merged",  # the same
    "superseded",  # the same
    "recent",  # sorted set: "id \n normalised text" -> sequence number; the gate's cache
    "prints",  # lexical set: live or retired, fingerprint, sequence number, id
    "links",  # lexical set: parent or set of copies, copy or head, sequence number, child
    "heirs",  # hash: a set of copies whose first row is erased -> the row that has it now
    "copies",  # lexical set: set of copies, digest of tags and importance, time of creation, copy
    "refiling",  # hash: set of copies -> how far its copies have been listed under their new status
    "versions",  # lexical set: a row, a row that it replaced
    "bans",  # lexical set: two fingerprints, in both orders
    "keyed",  # lexical set: the ids that name a key and its version
    "expiry",  # sorted set: id -> when its TTL ends
    "erased",  # hash: id -> its first audit entry, and a mark of its content
    "erased_prints",  # hash: fingerprint -> when it was forgotten
    "pending",  # sorted set: id -> when it was queued for review
    "leases",  # sorted set: id -> when its lease ends
    "attempts",  # hash: id -> reviews begun
    "dead",  # sorted set: id -> when review gave up
    "threads",  # string: each message's neighbours in its conversation, by sequence number
    "thread_ends",  # hash: digest of a session -> the sequence number and time of its latest message
    "transcripts",  # lexical set: digest of a session, place in it, mark of the message, id
    "session_messages",  # lexical set: SHA-1 of a session, sequence number, id of a stored message
    "sessions",  # lexical set: time and sequence number of a session's latest stored message, its SHA-1
    "citations",  # lexical set: message, fact that was drawn from it
    "unextracted",  # sorted set: id of a message that awaits the extractor -> sequence number
    "extraction_attempts",  # hash: id -> extractions begun
    "proposals",  # hash: "row \n target" -> JSON
    "ranking",  # sorted set: "row \n target" -> score
    "runs",  # lexical set: tidy run, row that it merged
    "timeline",  # sorted set: JSON of `meta` at a minute's first count -> that minute
    "audit",  # stream
    "mentions",  # lexical set: id, audit entry that names it
    "changed",  # sorted set: id -> the number of its latest change of status or place
    "postings",  # hash: term, or "term \n block" -> packed postings
    "row_terms",  # hash: sequence number -> where that row's postings lie
    "lineage",  # string: each row's parent and minute of creation, by sequence number
    "embedders",  # hash: digest of a model's name -> JSON of its name, size and cursor
    "embedding",  # string: when a task to embed was sent, until it ends
    "waking",  # string that expires: the mark of a wake-up that no worker has taken yet
    "reviewing",  # string that expires: the mark of the one task that is reviewing the scope
    "tidying",  # as "reviewing", for the task that is tidying the scope
    "extracting",  # as "reviewing", for the task that is extracting its facts
    "awaiting",  # lexical set: parent that a restore has yet to reach, child
    "desks",  # hash: digest -> session
    "staging",  # hash that expires: digests of desks whose items are being staged
    "preloads",  # lexical set: id, desk that holds it, ref there
    "unloading",  # lexical set: erased ids that some desks still hold
)

# Each desk has these, under the scope's "desks" key.
DESK_KEYS = (
    "head",  # hash: revision, counters and focus, the big desk, a draft summary
    "slots",  # hash: what is on the small desk, as shown
    "catalogue",  # hash: ref -> JSON of kind, label, size, ...
    "originals",  # hash: ref -> text, or JSON of a chat message
    "calls",  # hash: call id -> its answer, for a retry
    "call_order",  # list: the latest call ids
    "turns",  # hash: the user turns that an adapter has seen, and the ids in each one's block of memories
)


def digest(name: str) -> str:
    return urlsafe_b64encode(blake2b(name.encode(), digest_size=16).digest()).decode().rstrip("=")


def shard_prefix(shard: int) -> str:
    return f"memdesk:{{{shard}}}:"


class ScopeKeys:
    """The keys of the scope with this digest."""

    __slots__ = ("digest", "prefix", "shard")

    def __init__(self, digest: str) -> None:
        self.digest = digest
        self.shard = shard_prefix(crc32(digest.encode()) % SHARDS)
        self.prefix = f"{self.shard}{digest}:"

    @classmethod
    def of_shard(cls, shard: int) -> "ScopeKeys":
        """Keys that name no scope, for a script that touches only the keys of a shard."""
        keys = cls("")
        keys.shard = shard_prefix(shard)
        keys.prefix = f"{keys.shard}:"
        return keys

    def __getitem__(self, name: str) -> str:
        if name in SCOPE_KEYS:
            return self.prefix + name
        if name in SHARD_KEYS:
            return self.shard + name
        raise KeyError(name)


@lru_cache(maxsize=4096)
def scope_keys(scope: str) -> ScopeKeys:
    return ScopeKeys(digest(scope))


def desk_key(scope: ScopeKeys, desk: str, name: str) -> str:
    if name not in DESK_KEYS:
        raise KeyError(name)
    return f"{scope['desks']}:{desk}:{name}"


def vectors_key(scope: ScopeKeys, model: str) -> str:
    """The key of a hash: sequence number -> vector, from the model with this digest."""
    return f"{scope['embedders']}:{model}"


def refused_key(scope: ScopeKeys, model: str) -> str:
    """The key of a sorted set: id -> when the model with this digest last refused to embed that row."""
    return f"{vectors_key(scope, model)}:refused"


def shard_keys(name: str) -> list[str]:
    """This key in every shard."""
    if name not in SHARD_KEYS:
        raise KeyError(name)
    return [shard_prefix(shard) + name for shard in range(SHARDS)]
