"""A real cluster, and a real primary and replica behind three sentinels, on loopback."""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import trustme

from tests.support.servers import Server, free_port, server_binary
from tests.support.waiting import eventually

SLOTS = 16384
_QUICK_SYNC = ("--repl-diskless-sync-delay", "0")


def certificates(folder):
    """A server's arguments for TLS, and the file of the authority that signed its certificate."""
    authority, ca, pem = trustme.CA(), folder / "ca.pem", folder / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    options = {"cert-file": pem, "key-file": pem, "ca-cert-file": ca, "auth-clients": "no"}
    options |= {"replication": "yes", "cluster": "yes"}
    return [part for name, value in options.items() for part in (f"--tls-{name}", str(value))], ca


class SecureServer(Server):
    """TLS only, if `tls` is what `certificates` gave."""

    def __init__(self, folder, tls=None, extra_args=(), **options):
        port, self._ca = free_port(), tls and tls[1]
        secure = ("--port", "0", "--tls-port", str(port), *tls[0]) if tls else ()
        super().__init__(folder, extra_args=(*secure, *extra_args), port=port, **options)
        self.host = f"127.0.0.1:{port}"
        if tls:
            self.url = f"rediss://{self.host}/0?ssl_ca_certs={self._ca}"

    def ask(self, *command, **login):
        with self.client(decode_responses=True, protocol=2, **login) as client:
            client.response_callbacks.clear()
            return client.execute_command(*command)


class Sentinel(SecureServer):
    _ready = b"+monitor"

    def __init__(self, folder, primary, tls):
        super().__init__(folder, tls)
        folder.mkdir()
        (folder / "sentinel.conf").write_text(
            f"sentinel monitor main 127.0.0.1 {primary.port} 2\n"
            "sentinel down-after-milliseconds main 1000\nsentinel failover-timeout main 3000\n"
        )
        self._command = [
            str(server_binary()),
            str(folder / "sentinel.conf"),
            "--sentinel",
            *self._command[1:],
        ]


@contextmanager
def cluster(folder, replicas=False):
    """Three primaries with a third of the slots each, and with `replicas`, one for each."""

    def node(name):
        options = ("--cluster-enabled", "yes", "--cluster-port", str(free_port()), *_QUICK_SYNC)
        timeouts = ("--cluster-node-timeout", "2000", "--cluster-replica-validity-factor", "0")
        return stack.enter_context(SecureServer(folder / name, extra_args=(*options, *timeouts)))

    with ExitStack() as stack:
        primaries = [node(f"primary{n}") for n in range(3)]
        followers = [node(f"replica{n}") for n in range(3 * replicas)]
        nodes = primaries + followers
        for n, each in enumerate(primaries):
            each.ask("CLUSTER", "ADDSLOTSRANGE", SLOTS * n // 3, SLOTS * (n + 1) // 3 - 1)
            each.ask("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
        bus = nodes[0].ask("CONFIG", "GET", "cluster-port")[1]
        for each in nodes[1:]:
            each.ask("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, bus)
        for each in nodes:
            eventually(lambda each=each: "cluster_state:ok" in each.ask("CLUSTER", "INFO"))
        for primary, follower in zip(primaries, followers, strict=False):
            follower.ask("CLUSTER", "REPLICATE", primary.ask("CLUSTER", "MYID"))
        for each in nodes:
            eventually(lambda each=each: each.ask("CLUSTER", "NODES").count("slave") == len(followers))
        for each in followers:
            eventually(lambda each=each: "master_link_status:up" in each.ask("INFO", "replication"))
        url = f"redis+cluster://{','.join(each.host for each in primaries)}"
        yield SimpleNamespace(url=url, primaries=primaries, replicas=followers)


@contextmanager
def sentinels(folder, tls=None):
    with ExitStack() as stack:
        primary = stack.enter_context(SecureServer(folder / "primary", tls, _QUICK_SYNC))
        following = ("--replicaof", "127.0.0.1", str(primary.port), *_QUICK_SYNC)
        replica = stack.enter_context(SecureServer(folder / "replica", tls, following))
        eventually(lambda: "state=online" in primary.ask("INFO", "replication"))
        watchers = [stack.enter_context(Sentinel(folder / f"sentinel{n}", primary, tls)) for n in range(3)]
        for each in watchers:
            eventually(lambda each=each: "slaves=1,sentinels=3" in each.ask("INFO", "sentinel"))
        url = f"redis{'s' * bool(tls)}+sentinel://{','.join(each.host for each in watchers)}/main"
        query = f"?ssl_ca_certs={tls[1]}" if tls else ""
        yield SimpleNamespace(url=url + query, primary=primary, replica=replica, watchers=watchers)


def await_replica(primary, replica):
    """Until the replica has all that the primary has now."""

    def offset(server):
        with server.client() as client:
            return client.info("replication")["master_repl_offset"]

    reached = offset(primary)
    eventually(lambda: offset(replica) >= reached)
