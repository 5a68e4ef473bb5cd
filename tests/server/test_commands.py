import json
import os
import signal
import socket
import subprocess
import sys

import httpx


def output(result, status=0):
    """Checks the status, and returns what the command printed, which is its error if it failed."""
    assert result.status == status, result.err
    return result.err if status else result.out


def test_serve_says_where_it_is_and_not_what_the_token_is(run):
    command = [sys.executable, "-m", "memdesk", "serve", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"MEMDESK_PORT": "0"}, text=True, **pipes) as process:
        try:
            line = process.stdout.readline()
            address, token = json.loads(line)["console"], output(run("token", "show")).strip()
            assert address.startswith("http://127.0.0.1:")
            login = {"Authorization": f"Bearer {token}"}
            assert httpx.get(f"{address}/v1/me", headers=login, timeout=60, trust_env=False).is_success
        finally:
            process.send_signal(signal.SIGINT)
        said = line + "".join(process.communicate())
    assert token not in said
    assert "Traceback" not in said


def test_serve_explains_a_taken_port(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in output(run("serve", "--port", str(taken.getsockname()[1])), status=1)


def test_a_token_is_shown_once_then_listed_and_revoked_by_its_id(run, tokens):
    secret = output(run("token", "create", "客服", "-s", "a", "-s", "b", "--read-only")).strip()
    grant = tokens.grant_for(secret)
    assert (grant.name, grant.scopes, grant.read_only) == ("客服", ["a", "b"], True)
    assert grant.id in output(run("token", "list"))
    assert secret not in output(run("token", "list", "--json"))
    assert secret not in output(run("token", "revoke", secret), status=1)
    assert run("token", "revoke", grant.id).status == 0
    assert tokens.grant_for(secret) is None
