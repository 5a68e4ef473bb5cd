import re

import httpx
import pytest
from fastapi import FastAPI
from starlette.routing import Mount, Route

from memdesk.server import create_app
from memdesk.tokens import Tokens, owner_token
from memdesk_store import verdicts
from memdesk_store.keys import scope_keys
from tests.support.serving import served


@pytest.fixture(scope="session")
def prepared():
    return {}


@pytest.fixture
def app(memory, prepared, monkeypatch):
    """A new app with the first one's routers and OpenAPI document.

    FastAPI takes over a second to prepare those, and they hold nothing of a memory's.
    """
    if not prepared:
        first = create_app(memory)
        prepared.update(routes=first.routes, document=first.openapi())
    monkeypatch.setattr(FastAPI, "openapi", lambda _: prepared["document"])
    app = create_app(memory)
    pairs = zip(app.routes, prepared["routes"], strict=True)
    app.routes[:] = [own if isinstance(own, Route | Mount) else router for own, router in pairs]
    return app


@pytest.fixture
def address(app):
    with served(app) as address:
        yield address


@pytest.fixture
def token(memory):
    return owner_token(memory.settings)


@pytest.fixture
def tokens(memory):
    return Tokens(memory)


@pytest.fixture
def http(address, token):
    """A client with the owner's token."""
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def propose(memory):
    """Stores two texts with a proposal between them, whatever review would make of them."""

    def propose(older, newer, kind="merge", scope="default", score=0.95):
        target, row = (memory.ingest(text, scope).id for text in (older, newer))
        planned = verdicts.PlannedProposal(row, target, kind, "similar", score)
        verdicts.settle(memory._store, scope_keys(scope), [verdicts.Verdict(row, proposals=[planned])], "run")
        return next(each for each in memory.proposals(scope) if each.row_id == row)

    return propose


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import chromium  # The run on the lowest versions has no Playwright.

    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    """Any script error, policy violation or request elsewhere fails the test."""
    faults = []

    def on_console(message):
        if message.type == "error" and not re.search(
            r"status of (401|403|404|409|422|503)|ERR_FAILED", message.text
        ):
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((f"{address}/", "data:")) or "mdk_" in request.url:
            faults.append(request.url)

    with browser.new_context(base_url=address) as context:
        context.on("console", on_console)
        context.on("request", on_request)
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        # Chromium starts to intercept a moment after the first route is added, so a request made straight
        # after a test adds one could miss it. A route that is always there keeps interception on.
        context.route("**/never-requested", lambda route: route.abort())
        yield context.new_page()
    assert faults == []
