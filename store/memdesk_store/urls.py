"""URLs that name several servers: a cluster's nodes, or the sentinels of a primary."""

from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from memdesk_store.errors import ConfigurationError

SINGLE = ("redis", "rediss", "unix")
SEVERAL = ("redis+cluster", "rediss+cluster", "redis+sentinel", "rediss+sentinel")


@dataclass(frozen=True)
class Group:
    """`hosts` are `host:port`. `name` is what the sentinels call the primary."""

    kind: Literal["cluster", "sentinel"]
    tls: bool
    hosts: tuple[str, ...]
    name: str
    db: int
    login: tuple[str, str] = field(repr=False)
    sentinel_login: tuple[str, str] = field(repr=False)
    options: dict[str, str] = field(repr=False)

    @property
    def address(self) -> str:
        return f"{self.kind}:{','.join(sorted(self.hosts))}/{self.name}/{self.db}"

    def server_url(self, host: str) -> str:
        return self._url(self.login, host, self.db)

    def sentinel_url(self, host: str) -> str:
        return self._url(self.sentinel_login, host, 0)

    def _url(self, login: tuple[str, str], host: str, db: int) -> str:
        scheme = "rediss" if self.tls else "redis"
        return f"{scheme}://{userinfo(*login)}{host}/{db}?{urlencode(self.options)}"


def userinfo(user: str, password: str) -> str:
    return f"{quote(user, safe='')}:{quote(password, safe='')}@" if user or password else ""


def tls(options: dict[str, Any]) -> dict[str, Any]:
    """A URL's TLS options. The certificate and its host name are checked unless the URL says otherwise.

    By default Celery would check no certificate, and redis-py 5 no host name.
    """
    given = {"ssl_cert_reqs": "required"} | {k: v for k, v in options.items() if k.startswith("ssl_")}
    return given if given["ssl_cert_reqs"] in ("none", "CERT_NONE") else {"ssl_check_hostname": True} | given


def group(url: str) -> Group | None:
    """Parse a cluster's or sentinels' URL. The URL of a single server gives None."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in SEVERAL:
        return None
    transport, _, kind = scheme.lower().partition("+")
    rest, _, query = rest.partition("?")
    netloc, *path = rest.rstrip("/").split("/")
    login, _, listed = netloc.rpartition("@")
    user, _, password = map(unquote, login.partition(":"))
    options = dict(parse_qsl(query))
    clustered = kind == "cluster"
    name = path.pop(0) if path and not clustered else ""
    try:
        hosts = tuple(_host(each.strip(), 6379 if clustered else 26379) for each in listed.split(","))
        (db,) = map(int, path or ["0"])
        if db != 0 if clustered else not name:
            raise ValueError
        return Group(
            "cluster" if clustered else "sentinel",
            transport == "rediss",
            hosts,
            unquote(name),
            db,
            (options.pop("username", user), options.pop("password", password)),
            (options.pop("sentinel_username", ""), options.pop("sentinel_password", "")),
            options,
        )
    except ValueError:
        # The URL is not quoted, as it may hold a password.
        raise ConfigurationError(
            f"The URL must look like {scheme}://user:password@host:port,host:port"
            f"{'' if clustered else '/name/0'}, with the password percent-encoded."
        ) from None


def readable(address: str) -> str:
    """A store's address as it is shown to a person. A Unix socket is shown as its plain path."""
    path, _, db = address.rpartition("/")
    if not address.startswith("/"):
        return address
    return path if db == "0" else f"{path} (database {db})"


def host_and_port(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _host(text: str, default_port: int) -> str:
    parts = urlsplit(f"//{text}")
    if not parts.hostname:
        raise ValueError
    return host_and_port(parts.hostname, parts.port or default_port)
