"""With no server on PATH, memdesk fetches one. Every channel here is on loopback or in a folder."""

import asyncio
import multiprocessing
import os
import signal
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from memdesk import AsyncMemory, ConfigurationError, Memory, Settings
from memdesk_store.embedded import condarc, find_server, install_server
from tests.support.channels import PACKAGE, Mirror, write_channel
from tests.support.servers import free_port, server_binary
from tests.support.waiting import eventually

ADVICE = r"Install one with `(sudo apt-get install redis-server|brew install valkey)`"
USE = """
import sys
from memdesk import Memory
with Memory() as memory:
    memory.stats()
assert "rattler" not in sys.modules
"""


@pytest.fixture(autouse=True)
def mirror(_own_environment, tmp_path, monkeypatch):
    write_channel(tmp_path / "mirror" / "conda-forge", server_binary())
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("CONDA", "PIXI_", "RATTLER_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("MEMDESK_SERVER_BINARY", raising=False)
    monkeypatch.delenv("MEMDESK_FETCH_SERVER")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    with Mirror(tmp_path / "mirror") as mirror:
        monkeypatch.setenv("MEMDESK_SERVER_CHANNEL", f"{mirror.origin}/conda-forge")
        yield mirror


def user():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", USE], text=True, start_new_session=True, **pipes)


def test_processes_that_start_together_fetch_once_and_say_so_on_standard_error(mirror, tmp_path):
    users = [user() for _ in range(3)]
    outs, errors = zip(*[each.communicate() for each in users], strict=True)
    assert [each.returncode for each in users] == [0, 0, 0], errors
    assert "".join(outs) == ""
    (notice,) = "".join(errors).splitlines()
    assert "Fetching valkey-server" in notice
    assert len(mirror.downloads) == 1
    assert sorted(path.name for path in (tmp_path / "home" / "tools").iterdir()) == ["install.log", "valkey"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "mirror"]


def test_threads_fetch_once_and_a_child_forked_meanwhile_keeps_nobody_waiting(mirror):
    mirror.open.clear()
    child = multiprocessing.get_context("fork").Process(target=signal.pause)
    with ThreadPoolExecutor(3) as pool:
        found = [pool.submit(install_server, Settings()) for _ in range(3)]
        eventually(lambda: mirror.downloads)
        child.start()
        try:
            mirror.open.set()
            assert {each.result(60) for each in found} == {find_server(Settings())}
        finally:
            child.kill()
            child.join()
    assert len(mirror.downloads) == 1


def test_it_fetches_from_a_folder_inside_a_running_event_loop(tmp_path):
    settings = Settings(server_channel=str(tmp_path / "mirror" / "conda-forge"), gate_budget_ms=5000)

    async def remember():
        async with AsyncMemory(settings=settings) as memory:
            return await memory.ingest("Mira keeps bees.")

    assert asyncio.run(remember()).status == "active"


def test_a_killed_fetch_is_never_used_and_is_done_again(mirror, tmp_path):
    mirror.open.clear()
    with user() as killed:
        eventually(lambda: mirror.downloads)
        os.killpg(killed.pid, signal.SIGKILL)
    mirror.open.set()
    remains = tmp_path / "home" / "tools" / "valkey" / "bin" / "valkey-server"
    remains.parent.mkdir(parents=True, exist_ok=True)
    remains.write_text("#!/bin/sh\necho v=9.0.0")
    remains.chmod(0o755)
    with pytest.raises(ConfigurationError):
        find_server(Settings())
    assert install_server(Settings()) == remains
    assert "exec" in remains.read_text()


def test_a_server_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "redis-server").write_text("#!/bin/sh\necho v=6.2.14")
    (tmp_path / "redis-server").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install_server(Settings()).is_relative_to(tmp_path / "home")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("MEMDESK_FETCH_SERVER", "false", ADVICE),
        ("MEMDESK_SERVER_BINARY", "missing", "MEMDESK_SERVER_BINARY"),
    ],
)
def test_nothing_is_fetched_if_that_is_forbidden_or_a_server_is_named(
    mirror, monkeypatch, capsys, name, value, message
):
    monkeypatch.setenv(name, value)
    with pytest.raises(ConfigurationError, match=message):
        Memory()
    assert (mirror.downloads, capsys.readouterr().err) == ([], "")


def test_offline_it_gives_the_cause_and_the_advice_but_no_secret():
    channel = f"http://kim:secret@127.0.0.1:{free_port()}/t/secret/conda-forge"
    with pytest.raises(ConfigurationError, match=rf"(?s)refused.*{ADVICE}") as raised:
        Memory(settings=Settings(server_channel=channel))
    assert "secret" not in str(raised.value)


def test_a_channel_that_never_answers_is_given_up(monkeypatch, tmp_path, capsys):
    from memdesk_store.embedded import fetch

    monkeypatch.setattr(fetch, "_ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv(
            "MEMDESK_SERVER_CHANNEL", f"http://127.0.0.1:{silent.getsockname()[1]}/conda-forge"
        )
        assert fetch.main(tmp_path / "prefix", tmp_path / "cache") == 1
    assert "did not answer" in capsys.readouterr().out


def test_a_package_that_does_not_match_its_checksum_is_refused(tmp_path):
    write_channel(tmp_path / "other", "/bin/true")
    (tmp_path / "other" / "noarch" / PACKAGE).replace(
        tmp_path / "mirror" / "conda-forge" / "noarch" / PACKAGE
    )
    with pytest.raises(ConfigurationError, match=r"(?s)none could be fetched.*hash"):
        install_server(Settings())


@pytest.mark.parametrize("where", ["HTTP_PROXY", ".condarc", ".pixi/config.toml"])
def test_a_users_proxy_or_mirror_is_used(mirror, tmp_path, monkeypatch, where):
    closed = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("MEMDESK_SERVER_CHANNEL", f"{closed}/conda-forge")
    if where == "HTTP_PROXY":
        monkeypatch.setenv(where, mirror.origin)
    elif where == ".condarc":
        monkeypatch.delenv("MEMDESK_SERVER_CHANNEL")
        (tmp_path / where).write_text(f"channel_alias: {closed}\nproxy_servers:\n  http: {mirror.origin}\n")
    else:
        (tmp_path / ".pixi").mkdir()
        (tmp_path / where).write_text(
            f'[mirrors]\n"{closed}/conda-forge" = ["{mirror.origin}/conda-forge"]\n'
        )
    install_server(Settings())
    assert len(mirror.downloads) == 1


@pytest.mark.parametrize(
    ("text", "channel"),
    [
        ("", "conda-forge"),
        ("channels: [defaults, conda-forge]\nssl_verify: true\ncustom_channels:", "conda-forge"),
        ("channel_alias: https://a.test/", "https://a.test/conda-forge"),
        (
            "\ufeff# 镜像\r\nchannel_alias: https://a.test\r\ncustom_channels: {conda-forge: https://b.test/cloud}",
            "https://b.test/cloud/conda-forge",
        ),
        ("channels: [https://c.test/main, https://c.test/conda-forge/]", "https://c.test/conda-forge/"),
        ("mirrored_channels: {conda-forge: [https://d.test/forge]}", "https://d.test/forge"),
    ],
)
def test_each_way_to_name_a_mirror_in_a_condarc(tmp_path, text, channel):
    (tmp_path / ".condarc").write_text(text, encoding="utf-8")
    assert condarc.conda_forge(condarc.read()) == channel


def test_a_mirrors_certificate_is_checked_against_the_users_authority(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Mirror(tmp_path / "mirror", tls) as secure:
        settings = Settings(server_channel=f"{secure.origin}/conda-forge")
        with pytest.raises(ConfigurationError, match="certificate"):
            install_server(settings)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert install_server(settings).is_file()


def test_a_condarc_names_certificates(tmp_path):
    (tmp_path / "ca.pem").touch()
    (tmp_path / ".condarc").write_text("ssl_verify: ~/ca.pem")
    assert condarc.environment(condarc.read()) == {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}


def test_a_broken_condarc_is_named(tmp_path):
    (tmp_path / ".condarc").write_text("channels: [")
    with pytest.raises(ValueError, match=r"\.condarc is not"):
        condarc.read()
