import asyncio
import socket
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

from memdesk._frontends.http import connections
from tests.support.serving import served

GET = b"GET /healthz HTTP/1.1\r\nHost: x\r\n"
PIECE = b"x" * 16_384


@pytest.fixture(autouse=True)
def _frequent_checks(monkeypatch):
    monkeypatch.setattr(connections, "CHECK_SECONDS", 0.02)


@contextmanager
def connected(address):
    with socket.socket() as client:
        client.settimeout(30)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32_768)
        client.connect(("127.0.0.1", httpx.URL(address).port))
        yield client


def post(token, path="/v1/memories", length=100_000):
    headers = f"Host: x\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {length}\r\n\r\n".encode()


def sending(pieces, together=1, pause=0, gone=None):
    """An app that answers with so many pieces, and sets `gone` when it is done with the connection."""

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await asyncio.sleep(pause)
            await send({"type": "http.response.start", "status": 200})
            for _ in range(pieces // together):
                await send({"type": "http.response.body", "body": PIECE * together, "more_body": True})
            await send({"type": "http.response.body"})
            if gone:
                gone.set()

    return app


def test_a_client_that_falls_silent_is_closed_and_no_error_is_logged(address, token, caplog):
    starts = [b"", GET, GET + b"\r\n" + GET, post(token) + b'{"text":', post(token, "/v1/review") + b"{"]
    for start in [*starts, post(token, "/mcp") + b"{"]:
        with connected(address) as client:
            client.sendall(start)
            while client.recv(65_536):
                pass
    assert [each.message for each in caplog.records if each.levelname == "ERROR"] == []


@pytest.mark.parametrize("part", ["headers", "body", "refused body"])
def test_a_trickle_is_closed(address, token, part):
    start = {"headers": GET + b"X: ", "body": post(token), "refused body": post("wrong")}[part]
    with connected(address) as client:
        client.sendall(start)
        sent = 0
        with suppress(ConnectionError):
            while sent < 2_000:
                sent += client.send(b"a")
                time.sleep(0.01)
    assert sent < 2_000


@pytest.mark.parametrize("together", [1, 1_000])
def test_a_client_that_never_reads_is_closed(together):
    gone = threading.Event()
    with served(sending(1_000, together, gone=gone)) as address, connected(address) as client:
        client.sendall(GET + b"\r\n")
        assert gone.wait(30)
        assert len(client.makefile("rb").read()) < 1_000 * len(PIECE)


def test_a_slow_route_is_not_cut():
    with served(sending(1, pause=1)) as address:
        assert httpx.get(address, trust_env=False).content == PIECE


@pytest.mark.parametrize("together", [1, 500])
def test_a_long_answer_to_a_slow_reader_is_not_cut(together):
    with served(sending(500, together)) as address, connected(address) as client:
        client.sendall(GET + b"Connection: close\r\n\r\n")
        answer = client.makefile("rb")
        for _ in range(75):
            answer.read(len(PIECE))
            time.sleep(0.02)
        assert answer.read().endswith(b"\r\n0\r\n\r\n")


def test_a_slow_but_steady_body_is_not_cut(address, token):
    pieces = [*[b" " * connections.BODY_STEP_BYTES] * 20, b'{"text": "Mara keeps bees."}']
    with connected(address) as client:
        client.sendall(post(token, length=sum(map(len, pieces))))
        for piece in pieces:
            time.sleep(0.05)
            client.sendall(piece)
        assert client.recv(12) == b"HTTP/1.1 200"
