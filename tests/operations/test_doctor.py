import re
import shlex

import pytest

from memdesk import Memory, Settings
from memdesk._api.doctor import examine
from memdesk._api.doctor.server import judge_server
from memdesk._frontends.cli.demo.models import with_working_models
from memdesk_recall import embedders
from memdesk_store import keys, work
from memdesk_store.keys import scope_keys
from memdesk_workers.broker import REVIEW_QUEUE, TIDY_QUEUE
from memdesk_workers.judge import network
from tests.support.checks import dump
from tests.support.servers import Server, free_port

PARTS = (REVIEW_QUEUE, TIDY_QUEUE, work.BEAT)


@pytest.fixture
def memory(server, monkeypatch):
    """A durable store, with workers and beat lately seen."""
    monkeypatch.setenv("MEMDESK_URL", server.url)
    with Memory() as memory:
        memory.ingest("Mira keeps bees.")
        work.leave_heartbeats(memory._store, PARTS)
        yield memory


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client


def troubles(deep=False, **settings):
    found = [each for each in examine(Settings(**settings), deep) if each.level != "ok"]
    assert all(each.remedy for each in found)
    return {each.check: each.level for each in found}


def test_a_sound_installation_has_no_finding_and_is_left_as_it_was(cli, memory, client):
    before = dump(client)
    result = cli("doctor", "--deep", "--json")
    assert (result.status, result.json["ok"], result.json["warnings"]) == (0, True, 0)
    assert {"persistence", "invariants", "spool"} <= {each["check"] for each in result.json["findings"]}
    assert dump(client) == before


def test_warnings_alone_leave_the_status_at_zero(cli):
    result = cli("doctor")
    assert result.status == 0
    assert "0 errors, 3 warnings." in result.out
    assert "To mend: Run `memdesk beat`" in result.out


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("appendonly no", {"persistence": "error"}),
        ("appendfsync everysec", {"persistence": "warning"}),
        ("no-appendfsync-on-rewrite yes", {"persistence": "warning"}),
        ("maxmemory-policy allkeys-lru", {"eviction": "warning"}),
        ("maxmemory-policy allkeys-lru maxmemory 1gb", {"eviction": "error"}),
        ("maxmemory 1", {"store": "error", "memory": "error"}),
        ("min-replicas-to-write 1", {"store": "error"}),
    ],
)
def test_a_server_that_may_lose_or_refuse_writes_is_reported(cli, memory, client, config, expected):
    client.execute_command("CONFIG", "SET", *config.split())
    assert troubles(deep=True) == expected
    assert cli("doctor").status == int("error" in expected.values())


@pytest.mark.parametrize(
    ("info", "check", "level"),
    [
        ({"redis_version": "6.2.14"}, "version", "error"),
        ({"aof_last_write_status": "err"}, "persistence", "error"),
        ({"aof_last_bgrewrite_status": "err"}, "persistence", "warning"),
        ({"aof_enabled": "0", "connected_slaves": "1"}, "persistence", "warning"),
        ({"used_memory": "90", "maxmemory": "100"}, "memory", "warning"),
        ({"used_memory": "90", "total_system_memory": "100"}, "memory", "warning"),
    ],
)
def test_what_a_server_says_of_itself_is_judged(info, check, level):
    well = {"redis_version": "7.0.0", "aof_enabled": "1", "maxmemory_policy": "noeviction"}
    found = judge_server(well | info, {"appendfsync": "always"})
    assert [(each.check, each.level) for each in found if each.level != "ok"] == [(check, level)]


@pytest.mark.parametrize("forbidden", ["-config", "-@dangerous"])
def test_a_limited_user_gets_a_warning_and_the_other_checks(memory, client, server, forbidden):
    client.execute_command("ACL", "SETUSER", "app", "on", ">pw", "~memdesk:*", "+@all", forbidden)
    assert troubles(deep=True, url=server.url.replace("//", "//app:pw@")) == {"persistence": "warning"}


def test_a_server_without_config_is_still_checked(tmp_path):
    hidden = ["--rename-command", "CONFIG", "", "--maxmemory-policy", "allkeys-lru", "--maxmemory", "1gb"]
    with Server(tmp_path / "managed", True, hidden) as server:
        assert troubles(url=server.url).items() >= {("persistence", "warning"), ("eviction", "error")}


def test_a_wrong_password_is_an_error_that_does_not_show_it(cli, server, monkeypatch):
    monkeypatch.setenv("MEMDESK_URL", server.url.replace("//", "//app:hunter2@"))
    result = cli("doctor")
    assert result.status == 1
    assert "refused the credentials" in result.out
    assert "hunter2" not in result.out + result.err


def test_with_the_store_away_the_spool_is_still_checked_and_not_replayed(memory, server):
    server.kill()
    assert memory.ingest("Mira keeps goats.").status == "spooled"
    memory.close()
    assert troubles() == {"store": "error", "spool": "warning"}
    server.start()
    assert troubles() == {"spool": "warning"}
    [elsewhere] = [
        f for f in examine(Settings(url=server.url[:-1] + "1")) if f.level != "ok" and f.check == "spool"
    ]
    assert "--any-store" in elsewhere.remedy


def test_a_frozen_store_is_an_error(memory, server):
    server.freeze()
    assert troubles(timeout_seconds=0.2) == {"store": "error"}
    server.thaw()


def test_a_spool_that_cannot_be_used_is_an_error(memory, tmp_path):
    (tmp_path / "spool.sqlite3").write_text("not a database, " * 100)
    assert troubles(home=tmp_path) == {"spool": "error"}
    assert troubles(home=tmp_path / "spool.sqlite3" / "home") == {"spool": "error"}


def test_a_broker_that_is_away_is_an_error(memory):
    assert troubles(broker_url=f"redis://127.0.0.1:{free_port()}/0") == {"broker": "error"}


@pytest.mark.parametrize(
    ("part", "check"), list(zip(PARTS, ("review worker", "tidy worker", "beat"), strict=True))
)
def test_each_silent_process_is_named(memory, client, part, check):
    client.hincrby(keys.HEARTBEATS, part, -90_000)
    assert troubles() == {check: "warning"}


def test_the_gate_off_an_old_backlog_and_a_missed_night_are_warnings(memory, client):
    memory.set_gate(False)
    client.zadd(scope_keys("default")["pending"], {memory.ingest("Mira keeps bees.").id: 1})
    client.hset(keys.CONTROL, "night", 1)
    assert troubles(deep=True) == {"gate": "warning", "backlog": "warning", "tidy": "warning"}


def test_the_remedy_for_dead_letters_lists_and_retries_them(cli, memory):
    scope = "-小林's notes"
    memory.set_gate(False)
    ids = [receipt.id for receipt in memory.ingest_many(["Mira keeps bees."] * 2, scope)]
    memory.set_gate(True)
    for _ in range(2):
        work.claim(memory._store, scope_keys(scope), 50, 0, 1)
    assert troubles(deep=True) == {"dead letters": "warning"}

    [finding] = [each for each in examine(Settings()) if each.check == "dead letters"]
    listing, retrying = (shlex.split(command) for command in re.findall("`memdesk (.*?)`", finding.remedy))
    assert sorted(row["id"] for row in cli(*listing, "--json").json) == sorted(ids)
    assert cli(*retrying, "--json").json == {"requeued": 2}
    assert memory.review(scope) == 2
    assert troubles(deep=True) == {}


def test_damage_is_an_error_of_the_deep_check_alone(memory, client):
    client.hset(scope_keys("default")["states"], "odd", "{not json")
    assert troubles() == {}
    assert troubles(deep=True) == {"invariants": "error"}


@pytest.fixture
def lasting_heartbeats(memory, monkeypatch):
    """A model can take longer to download or load than a heartbeat counts as recent."""
    monkeypatch.setattr("memdesk._api.doctor.work._SILENT_SECONDS", 3600)


@pytest.mark.model
@pytest.mark.parametrize("check", ["embedder", "judge"])
def test_a_model_is_looked_for_on_disk(lasting_heartbeats, tmp_path, monkeypatch, check):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert troubles(**{check: "acme/tiny"}) == {check: "warning"}

    snapshot = tmp_path / "models--acme--tiny" / "snapshots" / "abc"
    snapshot.mkdir(parents=True)
    (snapshot.parents[1] / "refs").mkdir()
    (snapshot.parents[1] / "refs" / "main").write_text("abc")
    (snapshot / "config.json").write_text("{}")
    assert troubles(**{check: "acme/tiny"}) == {check: "warning"}
    assert troubles(**{check: str(snapshot)}) == {check: "error"}

    (snapshot / "model.safetensors").touch()
    assert troubles(**{check: str(snapshot)}) == {check: "error"}  # It is there, but does not load.


@pytest.mark.model
def test_local_models_are_run_on_the_device_that_is_set(lasting_heartbeats):
    models = {"embedder": embedders.DEFAULT_MODEL, "judge": network.DEFAULT_MODEL}
    assert with_working_models(Settings(**models)) == Settings(**models)
    assert troubles(**models, device="cpu") == {}
    found = [each for each in examine(Settings(**models, device="cuda:99")) if each.level != "ok"]
    assert [each.level for each in found] == ["error"] * 2
    assert [(each.check, "MEMDESK_DEVICE" in each.message) for each in found] == [(m, True) for m in models]


def test_a_remote_model_needs_an_endpoint_and_a_summariser_its_module(memory, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    remote = {"embedder": "openai:e", "judge": "openai:j", "summariser": "openai:s"}
    assert troubles(**remote) == dict.fromkeys(remote, "error")
    assert troubles(**remote, openai_base_url=f"http://127.0.0.1:{free_port()}/v1") == dict.fromkeys(
        remote, "error"
    )
    assert troubles(summariser="no_such_module:summarise") == {"summariser": "error"}


def test_with_no_server_the_advice_is_what_would_work_here(cli, tmp_path, monkeypatch):
    advice = "Install one with"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("MEMDESK_SERVER_BINARY")
    assert f"was found. {advice}" in cli("list").err
    finding = cli("doctor", "--json").json["findings"][0]
    assert finding["remedy"].startswith(advice)
    assert "server.log" not in finding["remedy"]


def test_the_deep_check_reads_desks(memory, client):
    ref = memory.desk("chat").put("The van is back.").ref
    assert troubles(deep=True) == {}
    client.hdel(keys.desk_key(scope_keys("default"), keys.digest("chat"), "originals"), ref)
    assert (troubles(), troubles(deep=True)) == ({}, {"invariants": "error"})


def no_facts(messages, known):
    return []


def test_an_extractor_that_cannot_be_imported_is_an_error(memory, tmp_path, monkeypatch):
    (tmp_path / "unfinished.py").write_text("def facts(")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("nowhere:facts", "unfinished:facts", "gpt-4"):
        assert troubles(extractor=name) == {"extractor": "error"}
    assert troubles(extractor=f"{__name__}:no_facts") == {}


def test_messages_that_are_not_moving_are_reported_only_with_an_extractor(memory, monkeypatch):
    name = f"{__name__}:no_facts"
    memory.add("I keep bees.", at="2020-01-01T00:00:00Z")
    assert troubles(extractor=name) == {}
    monkeypatch.setattr("memdesk._api.doctor.extraction._OVERDUE_SECONDS", -1)
    assert (troubles(), troubles(extractor=name)) == ({}, {"extraction": "warning"})
    with Memory(extractor=name) as working:
        working.extract()
    memory.add("I sell honey.")
    assert troubles(extractor=name) == {}
    with Memory(extractor=lambda messages, known: 1 / 0) as failing:
        failing.extract()
    assert troubles() == {"extraction": "warning"}
