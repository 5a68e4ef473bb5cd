"""Calls that hang keep no write waiting. Each test lets them go only after the write has returned."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from contextvars import ContextVar

import httpx
import pytest

from memdesk import AsyncMemory, Memory, Settings
from memdesk._api.backend import Backend
from memdesk.server import create_app
from memdesk.tokens import owner_token
from memdesk_gate.intake import Intake
from memdesk_store.store import Store

pytestmark = pytest.mark.anyio

CROWD = 60  # More than any pool has threads.
SEARCH = {"name": "search", "arguments": {"query": "bees"}}
REMEMBER = {"name": "remember", "arguments": {"text": "Mara keeps bees."}}


def tool_call(params, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}


@asynccontextmanager
async def hanging(owner, name, call, threads):
    """Makes a crowd of calls, which hang in this method. Yields them once so many threads are in it."""
    release, entered, method = threading.Event(), [], getattr(owner, name)

    def held(*args, **kwargs):
        entered.append(threading.get_ident())
        release.wait()
        return method(*args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, held)
        calls = [asyncio.ensure_future(call()) for _ in range(CROWD)]
        try:
            async with asyncio.timeout(30):
                while len(entered) < threads:
                    await asyncio.sleep(0.01)
                yield calls, entered
        finally:
            release.set()
            await asyncio.gather(*calls)


def client_of(memory):
    headers = {"Authorization": f"Bearer {owner_token(memory.settings)}", "Accept": "application/json"}
    transport = httpx.ASGITransport(create_app(memory))
    return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1", headers=headers)


async def test_async_writes_return_while_reads_hang(url):
    async with (
        AsyncMemory(url) as memory,
        hanging(Backend, "open", lambda: memory.search("bees"), 1) as (reads, _),
    ):
        receipts = [
            await memory.ingest("Mara keeps bees."),
            *await memory.ingest_many(["Omar rows."]),
            *await memory.try_ingest_many(["Kim sings."]),
        ]
        assert len({receipt.id for receipt in receipts}) == 3
        assert not any(read.done() for read in reads)


async def test_a_single_write_returns_while_batches_hang(url, memory):
    async with AsyncMemory(url) as aio, client_of(memory) as http:

        def batches():
            posted = http.post("/v1/memories/batch", json={"memories": [{"text": "Kim sings."}]})
            return asyncio.gather(posted, aio.ingest_many(["Omar rows."]))

        async with hanging(Intake, "submit_all", batches, 16):
            await aio.ingest("Mara keeps bees.")
            assert (await http.post("/v1/memories", json={"text": "Lee paints."})).is_success


async def test_writes_tokens_and_readiness_answer_while_http_and_mcp_reads_hang(memory, tokens):
    async with client_of(memory) as http:
        http.headers["Authorization"] = f"Bearer {tokens.create('agent')[0]}"

        def reads():
            searched = http.post("/v1/search", json={"query": "bees"})
            return asyncio.gather(searched, http.post("/mcp", json=tool_call(SEARCH)))

        async with hanging(Backend, "open", reads, 80):
            assert (await http.post("/v1/memories", json={"text": "Lee paints."})).is_success
            assert (await http.post("/v1/memories/batch", json={"memories": [{"text": "a"}]})).is_success
            assert not (await http.post("/mcp", json=tool_call(REMEMBER))).json()["result"]["isError"]
            assert (await http.get("/readyz")).is_success


@pytest.mark.parametrize(("path", "token", "threads"), [("/readyz", "", 2), ("/v1/me", "mdk_unknown", 16)])
async def test_strangers_get_few_threads_and_an_answer_while_the_store_hangs(url, path, token, threads):
    with Memory(url, settings=Settings(timeout_seconds=0.5)) as memory:
        async with client_of(memory) as http:

            def ask(path=path, token=token):
                return http.get(path, headers={"Authorization": f"Bearer {token}"})

            async with hanging(Store, "call", ask, threads) as (calls, entered):
                assert (await ask("/v1/me", "wrong")).status_code == 401
                assert {each.status_code for each in await asyncio.gather(*calls)} == {503}
                assert len(entered) == threads
                assert (await http.post("/v1/memories", json={"text": "Lee paints."})).is_success


def test_remember_on_standard_input_is_answered_before_searches_of_a_frozen_store(server):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    environment = os.environ | {"MEMDESK_URL": server.url, "MEMDESK_TIMEOUT_SECONDS": "30"}
    command = [sys.executable, "-m", "memdesk", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as child:

        def send(*messages):
            child.stdin.write("".join(json.dumps(each) + "\n" for each in messages).encode())
            child.stdin.flush()
            return json.loads(child.stdout.readline())

        try:
            send({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
            server.freeze()
            first = send(
                {"jsonrpc": "2.0", "method": "notifications/initialized"},
                *(tool_call(SEARCH, f"search {n}") for n in range(CROWD)),
                tool_call(REMEMBER, "write"),
            )
        finally:
            child.kill()
    assert (first["id"], first["result"]["structuredContent"]["status"]) == ("write", "spooled")


async def test_a_write_sees_its_callers_context(url):
    name = ContextVar("name")
    name.set("Mara")
    async with AsyncMemory(url) as memory:
        [receipt] = await memory.ingest_many(f"{name.get()} keeps bees." for _ in range(1))
        assert (await memory.get(receipt.id)).text == "Mara keeps bees."


def test_a_forked_child_can_write(url):
    program = """
import asyncio, os, sys
from memdesk import AsyncMemory
memory = AsyncMemory(sys.argv[1])
def write(text):
    asyncio.run(asyncio.wait_for(memory.ingest(text), 30))
write("Mara keeps bees.")
if not os.fork():
    write("Omar rows.")
    os._exit(0)
sys.exit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-c", program, url], check=True, timeout=60)
