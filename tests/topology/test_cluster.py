import pytest
from redis.crc import key_slot

from memdesk import ConfigurationError, Settings, StoreUnavailableError
from memdesk_store.keys import scope_keys
from memdesk_workers.broker import broker_url
from tests.gate.outages import patient
from tests.support import topologies
from tests.support.checks import assert_sound, texts
from tests.support.waiting import eventually
from tests.topology.jobs import is_reviewed_by_a_worker, settled, use_everything

pytestmark = pytest.mark.cluster

SCOPES = [f"user {n}" for n in range(12)]


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with topologies.cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def cluster(shared_cluster):
    for node in shared_cluster.primaries:
        node.ask("FLUSHALL")
    return shared_cluster


def holders(nodes, scope):
    return [node for node in nodes if node.ask("KEYS", f"*{scope_keys(scope).digest}*")]


def test_scopes_are_spread_over_the_nodes_and_each_lies_on_one(cluster):
    with patient(cluster.url) as memory:
        for scope in SCOPES:
            use_everything(memory, scope)
        assert memory.scopes() == sorted(SCOPES)
        assert memory.metrics().counters["gate_absorbed"] >= len(SCOPES)
        assert len(memory._store.on_every_server("PING")) == 3
    homes = [holders(cluster.primaries, scope) for scope in SCOPES]
    assert {len(home) for home in homes} == {1}
    assert {home[0] for home in homes} == set(cluster.primaries)


def test_workers_serve_a_cluster_through_a_broker_of_their_own(cluster, server, launch):
    with pytest.raises(ConfigurationError, match="MEMDESK_BROKER_URL"):
        broker_url(Settings(url=cluster.url))
    worker = launch("worker", url=cluster.url, broker_url=server.url)
    eventually(worker.ready)
    with patient(cluster.url, broker_url=server.url) as memory:
        assert all(is_reviewed_by_a_worker(memory, scope) for scope in SCOPES[:4])
    with server.client() as broker:
        assert broker.keys("memdesk:{*") == []


def test_writes_to_a_slot_that_is_being_moved_wait_in_the_spool(cluster):
    with patient(cluster.url) as memory:
        first = memory.ingest("Mira keeps bees.")
        (source,) = holders(cluster.primaries, "default")
        target = next(node for node in cluster.primaries if node is not source)
        slot = key_slot(scope_keys("default").prefix.encode())
        target.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", source.ask("CLUSTER", "MYID"))
        source.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", target.ask("CLUSTER", "MYID"))
        for key in source.ask("CLUSTER", "GETKEYSINSLOT", slot, 1000):
            assert memory.ingest("Mira keeps bees.").status == "spooled"
            source.ask("MIGRATE", "127.0.0.1", target.port, key, 0, 5000)
        with pytest.raises(StoreUnavailableError):
            memory.get(first.id)
        spooled = memory.spooled()
        for node in (target, *cluster.primaries):
            node.ask("CLUSTER", "SETSLOT", slot, "NODE", target.ask("CLUSTER", "MYID"))
        assert memory.get(first.id).merge_count == spooled > 3
        assert holders(cluster.primaries, "default") == [target]
        assert_sound(memory)


def test_a_replica_takes_over_from_a_killed_node(tmp_path):
    with topologies.cluster(tmp_path, replicas=True) as cluster, patient(cluster.url) as memory:
        for scope in SCOPES:
            memory.ingest("Before.", scope)
        topologies.await_replica(cluster.primaries[0], cluster.replicas[0])
        cluster.primaries[0].kill()
        assert "spooled" in {memory.ingest("During.", scope).status for scope in SCOPES}
        eventually(lambda: memory.spooled() == 0)
        with patient(cluster.url) as newcomer:  # Its first seed is dead.
            for scope in SCOPES:
                assert eventually(lambda s=scope: settled(lambda: texts(newcomer, s))) == [
                    "Before.",
                    "During.",
                ]
                assert_sound(newcomer, scope)


def test_the_wrong_kind_of_url_is_named(cluster, url):
    with (
        patient(cluster.primaries[0].url) as memory,
        pytest.raises(ConfigurationError, match=r"redis\+cluster"),
    ):
        memory.scopes()
    with patient(url.replace("redis:", "redis+cluster:")) as memory:
        with pytest.raises(ConfigurationError, match="not a node of a cluster"):
            memory.ingest("Mira keeps bees.")
        assert memory.spooled() == 0
