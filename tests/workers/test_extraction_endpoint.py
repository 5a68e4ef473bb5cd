"""Extraction through an OpenAI-compatible endpoint, in this process and on real workers."""

import json
import logging
import re
from itertools import count

import openai
import pytest

from memdesk_text.secrets import holds_secret
from tests.gate.outages import patient
from tests.support.checks import assert_sound
from tests.support.completions import completion, fact
from tests.support.conversations import chat, extract, facts, user
from tests.support.models import Endpoint
from tests.support.servers import free_port
from tests.support.services import MODEL
from tests.support.waiting import eventually

PLANT = "User owns a geranium."
QUICK = {"openai_timeout_seconds": 0.5, "openai_retries": 0}
JUNK = [
    completion("A geranium, I think."),
    completion(None),
    completion('{"facts": null}'),
    completion('{"facts": ["geranium"]}'),
    completion('{"facts": [{"text": 7}]}'),
    completion("[" * 100_000),
    completion([fact(PLANT)], "length"),
    {"choices": []},
    b"<html>geranium</html>",
]


class Extractor(Endpoint):
    """`answer` is given what the model is shown, and the number of the call. It may return facts."""

    def __init__(self, answer, takes_schema=True):
        calls = count()

        def reply(request):
            given = answer(json.loads(request["messages"][-1]["content"]), next(calls))
            return completion(given) if isinstance(given, list) else given

        super().__init__(answer=reply, takes_schema=takes_schema)

    @property
    def settings(self):
        return {"extractor": f"openai:{MODEL}", "openai_base_url": self.url}


def strict(schema, name="facts"):
    form = {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}
    return {"response_format": form}


def closed(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("breach", "cause"),
    [
        ({"messages": []}, "empty"),
        ({"messages": [{"role": "human", "content": "{}"}]}, "role"),
        ({"extra_body": {"format": "json"}}, "Unrecognized"),
        ({"response_format": {"type": "json_object"}}, "the word json"),
        (strict(closed(), "my facts"), "name"),
        (strict({"type": "array", "items": {"type": "string"}}), "root"),
        (strict(closed(a=closed() | {"additionalProperties": True})), "additionalProperties"),
        (strict(closed(a={"type": "string"}) | {"required": []}), "required"),
        (strict(closed(a={"type": "array"})), "items"),
        (strict(closed(a={"type": "array", "items": {"allOf": []}})), "unsupported"),
    ],
)
def test_the_mock_refuses_what_breaks_the_rules(breach, cause):
    request = {"model": MODEL, "messages": [user("{}")]}
    with Extractor(lambda *_: []) as mock, openai.OpenAI(base_url=mock.url, api_key="none") as client:
        assert client.chat.completions.create(**request, **strict(closed())).choices
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(**request | breach)
    assert [cause in refusal for refusal in mock.refusals] == [True]


def test_the_model_is_shown_short_ids_local_times_and_earlier_turns(memory):
    old = memory.ingest("User lives in Porto.", created_at="2020-01-01T00:00Z").id
    memory.add(history := chat("Hello.", "Any news?"), session="s", at="2024-03-09T23:00Z")
    extract(memory, lambda *_: [])
    added = memory.add(
        [*history, user("I moved to Lisbon.", name="Kim")], session="s", at="2024-03-09T23:30Z"
    )
    with Extractor(lambda *_: [fact("Kim lives in Lisbon.", ["m1"], "f1", "2024-03-01")]) as mock:
        extract(memory, None, **mock.settings, timezone="Asia/Shanghai", extractor_instructions="No pets.")
    [request] = mock.requests
    told, shown = (message["content"] for message in request["messages"])
    assert (told.endswith("No pets."), request["response_format"]["json_schema"]["strict"]) == (True, True)
    earlier = {"at": "2024-03-10 07:00, Sunday"}
    new = {"id": "m1", "role": "user", "speaker": "Kim", "at": "2024-03-10 07:30, Sunday"}
    assert json.loads(shown) == {
        "known": [{"id": "f1", "said": "2020-01-01", "text": "User lives in Porto."}],
        "earlier": [earlier | {"role": each["role"], "text": each["content"]} for each in history],
        "messages": [new | {"text": "I moved to Lisbon."}],
    }
    row = memory.get(memory.get(old).superseded_by)
    assert (row.sources, row.valid_from.isoformat()) == (added.message_ids[2:], "2024-02-29T16:00:00+00:00")
    assert (memory.stats().extractor_input_tokens, memory.stats().extractor_output_tokens) == (100, 10)


@pytest.mark.parametrize(
    ("form", "text"),
    [("{}", "User types </think> often."), ("<think>Hm.</think>\n```json\n{}\n```", PLANT)],
)
def test_an_endpoint_that_refuses_the_schema_is_asked_without_it_from_then_on(memory, form, text):
    for session in "ab":
        memory.add("I own a geranium.", session=session)
    reply = completion(form.format(json.dumps({"facts": [{"text": text}]})))
    with Extractor(lambda *_: reply, takes_schema=False) as mock:
        assert extract(memory, None, **mock.settings).messages == 2
    assert (len(mock.refusals), facts(memory)) == (1, [text])


@pytest.mark.parametrize("reply", [*JUNK, 400, 500, "hang", "trickle"], ids=lambda reply: str(reply)[:9])
def test_a_failure_that_a_message_may_cause_ends_in_a_dead_letter_and_shows_no_text(memory, caplog, reply):
    caplog.set_level(logging.DEBUG)
    ids = memory.add("I own a geranium.").message_ids
    with Extractor(lambda *_: reply) as mock:
        reports = [extract(memory, None, **mock.settings, **QUICK, max_attempts=2) for _ in range(3)]
    assert ([each.failed for each in reports], memory.dead_letters(), facts(memory)) == ([1, 1, 0], ids, [])
    assert reports[0].note in caplog.text
    assert "geranium" not in caplog.text


@pytest.mark.parametrize("reply", [401, 404, 429, 503, "hang up", "unreachable"])
def test_an_endpoint_that_is_away_makes_no_dead_letters(memory, reply):
    memory.add("I own a geranium.")
    away = {"openai_base_url": f"http://127.0.0.1:{free_port()}/v1"} if reply == "unreachable" else {}
    with Extractor(lambda *_: reply) as mock:
        reports = [extract(memory, None, **mock.settings | away, max_attempts=2) for _ in range(3)]
    assert ([(each.failed, each.waiting) for each in reports], memory.dead_letters()) == ([(1, 1)] * 3, [])


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("User's key is sk-" + "a1" * 12, True),
        ("User's password for the router is hunter2.", True),
        ("User's PIN is 4711.", True),
        ("用户的密码是abc123。", True),
        ("User connects to postgres://kim:tulip@db/app.", True),
        ("User's password was changed on 4 March 2024.", False),
        ("User keeps passwords in 1Password.", False),
        ("User uses scikit-learn-intelex-2024 at work.", False),
        ("用户在2020年学过密码学。", False),
    ],
)
def test_a_fact_that_holds_a_credential_is_dropped(memory, text, secret):
    memory.add("Remember this.")
    with Extractor(lambda *_: [fact(text), fact(PLANT)]) as mock:
        extract(memory, None, **mock.settings)
    assert (holds_secret(text), facts(memory)) == (secret, [PLANT] if secret else [text, PLANT])


def reworded(shown, call):
    """No two calls give the same text, so the gate hides no fact that is doubled."""
    return [
        fact(f"User owns {each['text'].split()[-1][:-1]}, says call {call}.", [each["id"], "m99"], "f99")
        for each in shown["messages"]
    ]


def add_plants(memory, numbers):
    return {
        f"geranium{number}": memory.add(f"I own geranium{number}.", session=f"s{number % 3}").message_ids
        for number in numbers
    }


def assert_each_gave_one_fact(memory, plants):
    eventually(lambda: not memory.stats().unextracted, 120)
    rows = memory.rows(status=None, kind="fact")
    found = [(re.search(r"geranium\d+", row.text)[0], row.sources) for row in rows]
    assert sorted(found) == sorted(plants.items())
    assert (memory.stats().messages_extracted, memory.dead_letters()) == (len(plants), [])
    assert_sound(memory)


def test_workers_lose_and_double_nothing_through_an_unreliable_endpoint(launch, server):
    faults = ["hang", 500, *JUNK[:3], 429, "hang up", JUNK[-1], "trickle"]

    def answer(shown, call):
        if call % 3 == 2 or not faults:
            return reworded(shown, call)
        return faults.pop(0) if call else [*reworded(shown, call), fact("")]

    with Extractor(answer, takes_schema=False) as mock, patient(server.url) as memory:
        settings = mock.settings | QUICK | {"url": server.url, "sweep_seconds": 0.1, "max_attempts": 20}
        workers = [launch("worker", **settings) for _ in range(2)]
        launch("beat", **settings)
        plants = {}
        while faults:
            plants |= add_plants(memory, range(len(plants), len(plants) + 6))
            assert_each_gave_one_fact(memory, plants)
        assert memory.stats().extractor_failed >= 10
    assert set(mock.refusals) == {"response_format is not supported with this model"}
    assert not any("geranium" in worker.logs() for worker in workers)


def test_a_worker_killed_in_mid_call_loses_and_doubles_nothing(launch, server):
    with (
        Extractor(lambda shown, call: reworded(shown, call) if call else "hang") as mock,
        patient(server.url) as memory,
    ):
        settings = mock.settings | {"url": server.url, "sweep_seconds": 0.2, "lease_seconds": 1}
        plants = add_plants(memory, range(6))
        doomed = launch("worker", **settings)
        eventually(lambda: mock.requests)
        doomed.kill()
        assert memory.stats().unextracted == 6
        launch("worker", **settings)
        launch("beat", **settings)
        assert_each_gave_one_fact(memory, plants)
    assert mock.refusals == []
