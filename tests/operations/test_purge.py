import pytest

from memdesk import Memory, Settings, StoreError
from memdesk._api.doctor import examine
from memdesk._api.purge import purge
from tests.support import topologies
from tests.support.checks import end_ttl, texts
from tests.support.command_logs import log_every_command, logged
from tests.support.servers import Server
from tests.support.waiting import eventually

WORDS = ("quillfeather", "瓯越")
SECRET, KEPT = "Mira hides the key at quillfeather 瓯越.", "Mira keeps bees."


def holding(folder, words=WORDS):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {file.suffix for file in files if any(word.encode() in file.read_bytes() for word in words)}


def write(memory):
    """Returns the secret's id. It is now in the index, in a snapshot, and in the append-only file."""
    memory._store.call("CONFIG", "SET", "rdbcompression", "no")  # Or the bytes could not be looked for.
    receipt = memory.ingest_many([SECRET, SECRET, KEPT])[0]
    memory.index()
    memory._store.call("SAVE")
    return receipt.id


def test_forgotten_bytes_are_in_the_files_until_a_purge(cli, server, monkeypatch):
    monkeypatch.setenv("MEMDESK_URL", server.url)
    with Memory() as memory:
        memory.forget(write(memory))
        assert holding(server.folder) == {".aof", ".rdb"}
        [purged] = cli("purge", "--json").json
        assert (purged["append_only_file"], purged["snapshot"]) == (True, True)
        assert holding(server.folder) == set()
        assert holding(server.folder, [KEPT])
        server.kill()
        server.start()
        assert texts(memory, status=None) == [KEPT]


def test_the_embedded_home_is_purged_of_what_a_crash_left_too(cli):
    with Memory() as memory:
        home = memory.settings.home
        memory.forget(write(memory))
        (home / "server" / "temp-rewriteaof-1.aof").write_text(SECRET)
        assert holding(home) == {".aof", ".rdb"}
        assert "the append-only file and the snapshot" in cli("purge").out
        assert holding(home) == set()


def test_the_embedded_store_is_given_no_snapshot_that_it_lacked():
    with Memory() as memory:
        assert not purge(memory)[0].snapshot
        assert not (memory.settings.home / "server" / "dump.rdb").exists()


def test_a_rewrite_that_began_before_the_forget_does_not_count(server):
    with Memory(server.url) as memory, server.client() as client:
        id = write(memory)
        client.config_set("rdb-key-save-delay", 20_000)
        client.bgrewriteaof()
        client.config_set("rdb-key-save-delay", 0)
        memory.forget(id)
        purge(memory)
        assert holding(server.folder) == set()


def test_an_ended_ttl_and_a_spooled_forget_are_carried_out_first(server):
    with Memory(server.url) as memory, server.client() as client:
        end_ttl(client, memory.ingest(WORDS[0], "other", ttl=600).id, "other")
        server.stop()
        memory.forget(memory.ingest(WORDS[1]).id)
    server.start()
    with Memory(server.url) as memory:
        purge(memory)
        assert holding(server.folder) | holding(memory.settings.home) == set()


def test_a_replica_is_reported_and_can_be_purged_itself(cli, server, tmp_path, monkeypatch):
    following = ["--replicaof", "127.0.0.1", str(server.port), "--rdbcompression", "no"]
    with Memory(server.url) as memory, server.client() as client:
        client.config_set("repl-diskless-sync-delay", 0)
        id = write(memory)
        with Server(tmp_path / "replica", True, following) as replica:
            eventually(lambda: client.wait(1, 100) and holding(replica.folder))
            memory.forget(id)
            with replica.client() as copy:
                eventually(lambda: copy.info()["master_repl_offset"] == client.info()["master_repl_offset"])
            monkeypatch.setenv("MEMDESK_URL", server.url)
            assert "has 1 replica" in cli("purge").err
            assert holding(replica.folder)
            monkeypatch.setenv("MEMDESK_URL", replica.url)
            assert cli("purge").status == 0
            assert holding(replica.folder) == set()


@pytest.mark.cluster
def test_every_node_of_a_cluster_is_purged_and_examined(tmp_path, url):
    folder = tmp_path / "cluster"
    with (
        topologies.cluster(folder) as cluster,
        Memory(cluster.url, settings=Settings(broker_url=url)) as memory,
    ):
        memory._store.on_every_server("CONFIG", "SET", "rdbcompression", "no")
        ids = {f"user {n}": memory.ingest(SECRET, f"user {n}").id for n in range(12)}
        memory._store.on_every_server("SAVE")
        for scope, id in ids.items():
            memory.forget(id, scope)
        assert all(holding(node.folder) for node in cluster.primaries)
        assert len(purge(memory)) == 3
        assert holding(folder) == set()
        checks = [(each.check, each.level) for each in examine(memory.settings, deep=True)]
        assert checks.count(("eviction", "ok")) == 3
        assert ("invariants", "ok") in checks


def test_a_file_that_could_not_be_written_is_an_error(server):
    (server.folder / "dump.rdb").mkdir()
    with Memory(server.url) as memory, pytest.raises(StoreError, match="BGSAVE failed"):
        purge(memory)


def test_running_out_of_time_is_an_error(server):
    with Memory(server.url) as memory, server.client() as client:
        write(memory)
        client.config_set("rdb-key-save-delay", 900_000)
        with pytest.raises(StoreError, match="ran out of time"):
            purge(memory, timeout=0.2)


def test_a_user_without_the_right_is_told_what_it_needs(cli, server, monkeypatch):
    with server.client() as client:
        client.execute_command("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-bgrewriteaof")
    monkeypatch.setenv("MEMDESK_URL", server.url.replace("//", "//app:pw@"))
    result = cli("purge")
    assert result.status == 1
    assert "needs INFO, BGREWRITEAOF and BGSAVE" in result.err


def test_the_logs_of_slow_and_large_commands_are_emptied(server):
    with Memory(server.url) as memory, server.client() as client:
        log_every_command(client)
        memory.forget(write(memory))
        assert WORDS[0] in logged(client)
        assert purge(memory)[0].command_logs
        assert WORDS[0] not in logged(client)


def test_a_purge_that_may_not_empty_those_logs_says_so_and_does_the_rest(cli, server, monkeypatch):
    with Memory(server.url) as memory, server.client() as client:
        memory.forget(write(memory))
        rights = ["+@all", "-@admin", "+bgrewriteaof", "+bgsave"]
        client.execute_command("ACL", "SETUSER", "app", "on", ">pw", "~*", *rights)
    monkeypatch.setenv("MEMDESK_URL", server.url.replace("//", "//app:pw@"))
    result = cli("purge", "--json")
    assert (result.status, result.json[0]["command_logs"]) == (0, False)
    assert "SLOWLOG RESET" in " ".join(result.err.split())
    assert holding(server.folder) == set()
