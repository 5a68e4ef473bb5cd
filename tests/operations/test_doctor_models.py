"""The doctor calls each model, and watches the rows that wait for a vector."""

import re
import shlex

import pytest

from memdesk import Memory, Settings
from memdesk._api.doctor import examine
from tests.support.checks import dump
from tests.support.completions import completion
from tests.support.models import Endpoint, by_topic
from tests.support.services import KEY, MODEL, SERVICES, UNEMBEDDABLE, Service

ROLES = ("embedder", "judge", "summariser", "extractor")
NAME = f"openai:{MODEL}"


def working(request):
    if "input" in request:
        return {"data": [{"embedding": vector} for vector in by_topic(request["input"])]}
    return completion('{"relation": "different", "facts": []}')


def settings_for(url, endpoint, roles=ROLES, **settings):
    usual = dict.fromkeys(roles, NAME) | {"openai_api_key": KEY}
    return Settings(url=url, openai_base_url=endpoint.url, **usual | settings)


def findings(settings, *checks):
    found = {each.check: each for each in examine(settings)}
    return [found.get(check) for check in checks]


def test_each_model_is_called_once_and_nothing_is_stored(url, client, memory):
    memory.add("Mira keeps goats.")
    before = dump(client)
    with Endpoint(answer=working) as endpoint:
        found = findings(settings_for(url, endpoint), *ROLES)
    assert [(each.level, "answered in" in each.message) for each in found] == [("ok", True)] * 4
    assert (len(endpoint.requests), dump(client)) == (4, before)
    assert "goats" not in str(endpoint.requests)


@pytest.mark.parametrize(
    ("service", "faults", "settings", "level", "cause"),
    [
        ("OpenAI", [], {"openai_api_key": "sk-wrong"}, "error", "refused the key (status 401)"),
        ("Gemini", [], {"openai_api_key": "sk-wrong"}, "error", "refused the key (status 400)"),
        ("Ollama", [], dict.fromkeys(ROLES, "openai:smal"), "error", "try pulling it first"),
        ("OpenAI", [429] * 4, {}, "warning", "rate limit"),
        ("OpenAI", [500] * 4, {}, "error", "status 500"),
        ("OpenAI", ["hang", "trickle"] * 2, {"openai_timeout_seconds": 0.3}, "warning", "within 0.3 s"),
    ],
)
def test_the_cause_of_a_failure_is_named(url, service, faults, settings, level, cause):
    with Endpoint(*faults, service=SERVICES[service]) as endpoint:
        for each in findings(settings_for(url, endpoint, **settings), *ROLES):
            assert (each.level, cause in each.message, "sk-" in each.message) == (level, True, False), each


@pytest.mark.parametrize("reply", [{}, "<html>", completion("")])
def test_an_answer_that_cannot_be_used_is_an_error(url, reply):
    with Endpoint(answer=lambda _: reply) as endpoint:
        assert [each.level for each in findings(settings_for(url, endpoint), *ROLES)] == ["error"] * 4


def broken(*_):
    raise OSError("The disk is gone.")


def test_functions_are_called_too(url):
    name = f"{__name__}:broken"
    for each in findings(Settings(url=url, summariser=name, extractor=name), "summariser", "extractor"):
        assert (each.level, "OSError. The disk is gone." in each.message) == ("error", True)


def test_a_backlog_that_stands_still_is_a_warning_though_searches_keep_trying(url, monkeypatch):
    with (
        Endpoint() as endpoint,
        Memory(settings=(settings := settings_for(url, endpoint, ["embedder"]))) as memory,
    ):
        memory.ingest("Tom likes tea.", "kim")
        endpoint.faults = [401]
        memory.search("tea", "kim")
        [fresh] = findings(settings, "embedding")
        monkeypatch.setattr("memdesk._api.doctor.embedding._OVERDUE_SECONDS", 0)
        [stalled] = findings(settings, "embedding")
        memory._backend.vectors.outage.end_rest()
        memory.index("kim")
        [done] = findings(settings, "embedding")
    assert [(each.level, each.message[:5]) for each in (fresh, stalled, done)] == [
        ("ok", "1 row"),
        ("warning", "1 row"),
        ("ok", "0 row"),
    ]
    assert "'kim'" in stalled.message


def test_a_refused_text_is_named_and_the_remedy_embeds_it(cli, url, monkeypatch):
    with Endpoint(service=SERVICES["Ollama"]) as endpoint:
        with Memory(settings=(settings := settings_for(url, endpoint, ["embedder"]))) as memory:
            bad = memory.ingest(f"Tom drew a {UNEMBEDDABLE}.", "-小林's notes")
            memory.index("-小林's notes")
        [found] = findings(settings, "refused texts")
        assert (found.level, bad.id in found.message, "Tom" in found.message) == ("warning", True, False)

        for name, value in {"URL": url, "EMBEDDER": NAME, "OPENAI_BASE_URL": endpoint.url}.items():
            monkeypatch.setenv(f"MEMDESK_{name}", value)
        show, tidy = (shlex.split(command) for command in re.findall("`memdesk (.*?)`", found.remedy))
        assert "Tom drew" in cli(*show[:-1], bad.id).out
        endpoint.service = Service()
        assert cli(*tidy).status == 0
        assert findings(settings, "refused texts") == [None]
