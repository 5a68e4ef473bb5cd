"""What a desk sends when its prompt changes, and in each provider's shape."""

import json
import random

import pytest

from memdesk import InvalidInputError
from tests.providers import templates
from tests.providers.mocks import WAIT_TOOL, AnthropicMock, Script
from tests.support.chats import calls, filler, result, say, use_results, uses

LOOKUP = {"name": "lookup", "input_schema": {"type": "object"}}


def ask(mock, request):
    return mock.client().messages.create(**request, model="m", max_tokens=99)


def next_message(reply):
    ids = [block.id for block in reply.content if block.type == "tool_use"]
    return use_results(**dict.fromkeys(ids, filler(30))) if ids else say("user", f"More than {reply.id}.")


def thoughts(request):
    return json.dumps(request).count('"type": "thinking"') + json.dumps(request).count("redacted_thinking")


@pytest.mark.parametrize("resumed", [False, True])
def test_thinking_is_valid_whatever_changes_and_whenever(memory, resumed):
    rng, desk, tools = random.Random(1), memory.desk("s", 4_000), [LOOKUP]
    desk.append(say("system", "Be brief."), say("user", "Go."))

    def forgotten(n):
        fact = memory.ingest(f"Kim keeps {n} bees.")
        desk.preload("bees")
        return lambda: memory.forget(fact.id)

    changes = [
        lambda n: desk.pin("identity", f"You are number {n % 2}."),
        lambda n: desk.put(f"Note {n}."),
        lambda n: desk.roll_epoch(f"Summary {n}.", ""),
        lambda n: tools.append(LOOKUP | {"name": f"t{n}"}),
        forgotten,
    ]
    with AnthropicMock() as mock:
        for n in range(60):
            later = rng.choice(changes)(n) if rng.random() < 0.3 else None
            reply = ask(mock, desk.anthropic_request(tools))
            if callable(later):
                later()
            elif rng.random() < 0.2:
                rng.choice(changes)(n + 100)
            (memory.desk("s") if resumed else desk).append(reply, next_message(reply))
    assert (mock.replies, mock.refusals) == (60, [])
    if not resumed:  # Another handle does not know which prompt produced a reply's thinking.
        assert any(map(thoughts, mock.requests))


def test_thinking_is_dropped_once_and_the_archive_keeps_it(memory):
    desk, counts = memory.desk("s"), []
    desk.append(say("user", "Go."))
    with AnthropicMock() as mock:
        for n in range(6):
            if n == 3:
                desk.pin("identity", "You are Ada.")
            counts.append(thoughts(request := desk.anthropic_request()))
            desk.append(reply := ask(mock, request), next_message(reply))
        assert counts == [0, 1, 2, 0, 1, 2]
        assert desk.read_message("r2")["content"][0]["signature"]
        assert thoughts(desk.anthropic_request(older_model=True)) == 6
        request, export = desk.anthropic_request(), json.loads(json.dumps(list(memory.export())))
        desk.delete()
        memory.restore(export)
        assert memory.desk("s").anthropic_request() == request


@pytest.mark.parametrize("echo", [False, True])
def test_fit_binds_thinking_for_a_whole_history_and_for_its_own_prompt(memory, echo):
    desk, history = memory.desk("s", 3_000), [say("system", "Be brief."), say("user", "Go.")]
    with AnthropicMock() as mock:
        for n in range(50):
            if n % 9 == 4:
                desk.pin("identity", f"You are number {n}.")
            system, *messages = prompt = desk.fit(history)
            assert system["content"].count("You are number") == (n >= 4)
            reply = ask(mock, {"system": system["content"], "messages": messages})
            history = [*(prompt if echo else history), say("assistant", reply.content), next_message(reply)]
    assert mock.rounds_without_thinking < 20
    assert sum(item.label.startswith("user: Go.") for item in desk.items()) == 1


def test_a_running_call_stays_until_its_last_result(memory):
    desk = memory.desk("s", 4_000)

    def status(status, content):
        return say("user", [use_results(job=content)["content"][0] | {"status": status}])

    desk.append(say("user", "Build it."), uses("job"), status("running", "Started."))
    with AnthropicMock(Script(tool="lookup")) as mock:
        for n in range(70):
            reply = ask(mock, request := desk.anthropic_request([LOOKUP, WAIT_TOOL]))
            if n == 40:
                assert request["messages"][-1] == status("completed", "Built.")
            desk.append(reply, status("completed", "Built.") if n == 39 else next_message(reply))
    with pytest.raises(InvalidInputError, match="no assistant message is waiting"):
        desk.append(status("completed", "Again."))


def test_a_system_message_in_mid_chat_follows_the_users_turn(memory):
    desk, today = memory.desk("s"), say("system", "It is Tuesday.")
    chat = [say("user", "a"), say("assistant", "b"), say("user", "c")]
    desk.append(say("system", "S"), *chat[:2], today, chat[2])
    assert desk.anthropic_request()["messages"] == [*chat, today]
    assert desk.anthropic_request(older_model=True)["messages"] == chat


def test_calls_are_told_apart_and_answered_in_their_own_shape(memory):
    desk = memory.desk("s")
    call = {"type": "function_call", "id": "fc", "call_id": "c", "name": "desk_find", "arguments": "{}"}
    assert desk.handles(call)
    assert not any(map(desk.handles, [call | {"name": "mine"}, uses("a")["content"][0], "text", None]))
    desk.append(say("user", "Go."), call, answer := desk.run_tool(call))
    assert (answer["type"], desk.messages()[1:]) == ("function_call_output", [call, answer])
    assert desk.read_message("r2") == call


@pytest.mark.model
@pytest.mark.parametrize("name", templates.NAMES)
def test_prompts_render_whole(memory, name):
    rng, desk = random.Random(0), memory.desk("s", 2_500)
    desk.pin("identity", "You are Ada.")
    desk.append(say("system", "Be brief."), say("developer", "Be kind."))
    for n in range(30):
        desk.append(question := say("user", f"Question {n}. " + filler(rng.choice([1, 1, 200]))))
        if name in templates.WITH_TOOLS:
            desk.append(calls(f"c{n}"), result(f"c{n}", "Found."))
        if n % 3 == 0:
            desk.put(f"Note {n}.")
        prompt = desk.messages()
        text = templates.render(name, prompt)
        assert [m for m in prompt if m["role"] == "user"][-1] == question
        assert all(m["content"].strip() in text for m in prompt if m["role"] in ("system", "user"))
        desk.append(say("assistant", filler(rng.choice([2, 90]))))
