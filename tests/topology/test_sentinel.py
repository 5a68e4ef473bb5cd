import pytest

from memdesk import ConfigurationError
from tests.gate.outages import patient
from tests.support import topologies
from tests.support.checks import assert_sound, texts
from tests.support.waiting import eventually
from tests.topology.jobs import is_reviewed_by_a_worker, settled, use_everything

pytestmark = pytest.mark.cluster


def test_producers_and_workers_follow_a_failover_over_tls(tmp_path, launch):
    with (
        topologies.sentinels(tmp_path, topologies.certificates(tmp_path)) as group,
        patient(group.url) as memory,
    ):
        use_everything(memory, "before")
        worker = launch("worker", url=group.url)
        eventually(worker.ready)
        assert is_reviewed_by_a_worker(memory, "first")
        topologies.await_replica(group.primary, group.replica)
        group.primary.kill()
        assert memory.ingest("During.").status == "spooled"
        eventually(lambda: memory.spooled() == 0)
        group.watchers[0].kill()
        assert is_reviewed_by_a_worker(memory, "second")
        assert (texts(memory), len(texts(memory, "before"))) == (["During."], 2)
        assert_sound(memory, "before")


def test_a_frozen_primary_gets_no_write_when_it_is_back(tmp_path):
    with topologies.sentinels(tmp_path) as group, patient(group.url) as idle:
        idle.ingest("Before.")
        topologies.await_replica(group.primary, group.replica)
        group.primary.freeze()
        with patient(group.url, gate_budget_ms=150, commit_grace_ms=60) as busy:
            assert busy.ingest("During.").status == "spooled"
            eventually(lambda: busy.spooled() == 0)
        for watcher in group.watchers:
            eventually(lambda watcher=watcher: group.replica.host in watcher.ask("INFO", "sentinel"))
        group.primary.thaw()
        assert idle.ingest("After.").status == "active"
        with patient(group.replica.url) as direct:
            assert texts(direct) == ["Before.", "During.", "After."]

        for url, cause in (
            (group.url.replace("/main", "/other"), "no primary named 'other'"),
            (f"redis+sentinel://{group.replica.host}/main", "is not a sentinel"),
        ):
            with patient(url) as memory, pytest.raises(ConfigurationError, match=cause):
                memory.ingest("Mira keeps bees.")


def test_a_failover_loses_what_the_replica_had_not_received_and_no_more(tmp_path):
    with topologies.sentinels(tmp_path) as group, patient(group.url) as memory:
        memory.ingest("Replicated.", id="one")
        topologies.await_replica(group.primary, group.replica)
        group.replica.freeze()
        group.primary.ask("CLIENT", "KILL", "TYPE", "replica")
        assert memory.ingest("Acknowledged, but not replicated.", id="two").status == "active"
        group.primary.kill()
        group.replica.thaw()
        assert eventually(lambda: settled(lambda: texts(memory))) == ["Replicated."]
        # Sending both again with their ids is the remedy.
        memory.ingest("Replicated.", id="one")
        memory.ingest("Acknowledged, but not replicated.", id="two")
        assert [row.id for row in memory.rows(status=None)] == ["one", "two"]
        assert_sound(memory)
