"""Bearer tokens for the HTTP server. The store keeps only a hash of each limited token."""

import fcntl
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256

from memdesk._api.base import backend_of
from memdesk._api.memory import Memory
from memdesk_store import keys
from memdesk_store.embedded import open_private, private_home
from memdesk_store.errors import ConfigurationError, InvalidInputError, NotFoundError
from memdesk_store.limits import check_scope, check_string
from memdesk_store.models import Model
from memdesk_store.settings import Settings

PREFIX = "mdk_"


class Grant(Model):
    """What a token is allowed to do.

    `scopes` lists the scopes that it may use, and None means all of them. A `read_only` token cannot write.
    `name` is a label for people, and `id` identifies the token when you revoke it. Neither is secret.
    """

    id: str
    name: str
    scopes: list[str] | None = None
    read_only: bool = False
    created_at: datetime | None = None


def owner_token(settings: Settings) -> str:
    """Return the owner's token, which may do anything on the HTTP server.

    It is `MEMDESK_TOKEN` if that is set. Otherwise it is read from the file `token` in `MEMDESK_HOME`, which
    is created on first use.
    """
    if settings.token is not None:
        token = settings.token.strip()
    else:
        with open_private(private_home(settings) / "token") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if file.seek(0, 2) == 0:
                file.write(f"{_new_secret()}\n".encode())
            file.seek(0)
            token = file.readall().decode("utf-8-sig", errors="replace").strip()
    if not token or not token.isascii() or not token.isprintable():
        raise ConfigurationError(
            "The token in MEMDESK_TOKEN or the home's token file must be printable ASCII."
        )
    return token


def token_source(settings: Settings) -> str:
    """Where the owner's token is kept. Unlike the token, this is safe to print."""
    return str(settings.home / "token") if settings.token is None else "MEMDESK_TOKEN"


class Tokens:
    """The limited tokens of a store, besides the owner's. Every server on that store honours them."""

    def __init__(self, memory: Memory) -> None:
        self._store = backend_of(memory).store

    def create(
        self, name: str, scopes: Iterable[str] | None = None, read_only: bool = False
    ) -> tuple[str, Grant]:
        """Make a token, and return it with its grant. The token cannot be seen again."""
        if isinstance(scopes, str) or (scopes is not None and not (scopes := list(map(check_scope, scopes)))):
            raise InvalidInputError("scopes: must be a list of at least one scope, or None for all")
        secret = _new_secret()
        grant = Grant(
            id=_hash(secret)[:12],
            name=check_string("name", name, 200),
            scopes=scopes,
            read_only=read_only,
            created_at=datetime.now(UTC),
        )
        self._store.call("HSET", keys.TOKENS, _hash(secret), grant.model_dump_json())
        return secret, grant

    def grants(self) -> list[Grant]:
        """The grant of every token, oldest first."""
        found = map(Grant.model_validate_json, self._store.call("HVALS", keys.TOKENS))
        return sorted(found, key=lambda grant: str(grant.created_at))

    def revoke(self, id: str) -> None:
        """Refuse the token with this grant's id from the next request on."""
        hashes = [hashed for hashed in self._store.call("HKEYS", keys.TOKENS) if hashed[:12] == id]
        if not hashes:
            # The id is not repeated, since a token may have been given in its place.
            raise NotFoundError("There is no token with that id. `memdesk token list` shows the ids.")
        self._store.call("HDEL", keys.TOKENS, *hashes)

    def grant_for(self, secret: str) -> Grant | None:
        """What this token may do, or None if it is unknown or revoked."""
        # A secret without the prefix is not one of our tokens, so it is refused even while Redis is away.
        stored = secret.startswith(PREFIX) and self._store.call("HGET", keys.TOKENS, _hash(secret))
        return Grant.model_validate_json(stored) if stored else None


def _new_secret() -> str:
    return PREFIX + secrets.token_urlsafe(32)


def _hash(secret: str) -> str:
    # A token is 256 random bits, so a plain hash is as good as a slow one.
    return sha256(secret.encode()).hexdigest()
