import re
from pathlib import Path
from urllib.parse import quote

import pytest

from memdesk import ConfigurationError, Memory, Settings
from memdesk_store.urls import group
from memdesk_workers.broker import configuration
from tests.gate.outages import patient
from tests.support.topologies import SecureServer, certificates
from tests.support.waiting import eventually
from tests.topology.jobs import is_reviewed_by_a_worker, use_everything

PASSWORD = "p@ss:/;,?#密"


def documented_rules():
    manual = (Path(__file__).parents[2] / "docs/how-to/tls.md").read_text(encoding="utf-8")
    return re.search(r"ACL SETUSER memdesk on >PASSWORD (.*)", manual)[1].split()


def test_the_documented_acl_user_can_do_everything_over_tls(tmp_path, launch):
    with SecureServer(tmp_path / "server", certificates(tmp_path)) as server:
        server.ask("ACL", "SETUSER", "memdesk", "on", f">{PASSWORD}", *documented_rules())
        server.ask("ACL", "SETUSER", "default", "resetpass", ">admin")
        url = server.url.replace("//", f"//memdesk:{quote(PASSWORD, safe='')}@")
        with patient(url) as memory:
            use_everything(memory, "kim")
            worker = launch("worker", url=url)
            eventually(worker.ready)
            assert is_reviewed_by_a_worker(memory, "lee")
        assert server.ask("ACL", "LOG", password="admin") == []

        for bad, cause in (
            (url.replace("memdesk:", "nobody:"), "credentials"),
            (url.split("?")[0], "trusted"),
        ):
            with patient(bad) as memory:
                with pytest.raises(ConfigurationError, match=cause):
                    memory.ingest("Mira keeps bees.")
                assert memory.spooled() == 0


def test_a_certificate_for_another_host_is_refused_unless_the_url_says_otherwise(tmp_path):
    with SecureServer(tmp_path / "server", certificates(tmp_path)) as server:
        url = server.url.replace("127.0.0.1", "localhost")
        with patient(url) as memory, pytest.raises(ConfigurationError, match="trusted"):
            memory.ping()
        for option in ("ssl_check_hostname=false", "ssl_cert_reqs=none"):
            with patient(f"{url}&{option}") as memory:
                memory.ping()


def test_a_url_may_name_several_hosts_and_two_logins():
    url = "redis+sentinel://kim:p%40ss@b,[::1]:7000/my%20main/2?sentinel_password=s%26"
    found = group(url)
    assert (found.hosts, found.name, found.db) == (("b:26379", "[::1]:7000"), "my main", 2)
    assert "p@ss" not in repr(found) + found.address
    broker = configuration(Settings(url=url))
    assert broker["broker_url"] == "sentinel://kim:p%40ss@b:26379/2;sentinel://kim:p%40ss@[::1]:7000/2"
    assert broker["broker_transport_options"]["sentinel_kwargs"]["password"] == "s&"


@pytest.mark.parametrize(
    "rest",
    [
        "sentinel://:secret@a",
        "sentinel://:secret@a/m/x",
        "sentinel://:secret@a/m/0/1",
        "cluster://:secret@a/1",
        "cluster://:secret@a,",
        "cluster://:secret@a:port",
        "cluster://:sec/ret@a",
        "cluster://",
    ],
)
def test_a_malformed_url_is_refused_without_quoting_it(rest):
    with pytest.raises(ConfigurationError, match="must look like") as raised:
        Memory(f"redis+{rest}")
    assert "secret" not in str(raised.value)
