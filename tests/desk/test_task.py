"""What a long chat keeps in its prompt, and how stored text is shown."""

import json
import os

import pytest
from openai.types.chat import ChatCompletionMessage

from memdesk import Memory, Settings
from memdesk_desk import compress
from memdesk_desk.quoting import CLOSING, OPENING
from tests.support.chats import calls, filler, is_valid, result, say, use_results, uses
from tests.support.waiting import eventually
from tests.workers.conftest import launch  # noqa: F401

TASK = "Rename every setting, and leave vendor/ alone."


def shown(desk):
    return json.dumps(desk.messages(), ensure_ascii=False)


def rounds(desk, count, start=0):
    for n in range(start, start + count):
        desk.append(calls(f"c{n}"), result(f"c{n}", json.dumps({"id": f"KV{n}X7", "log": "file ok " * 60})))


def thoughtful(text, tokens):
    return "<think>Let me see.</think>The model's own words."


@pytest.mark.parametrize("order", ["Never charge my Visa.", "千万不要用我的信用卡付款。"])
@pytest.mark.parametrize("speaks", ["never", "always", "beside results"])
def test_the_task_and_an_early_order_are_in_every_prompt(memory, order, speaks):
    desk, last, breaks = memory.desk("s", 4000), [], 0
    desk.append(say("system", "You edit code."), say("user", TASK))
    for n in range(300):
        said = order if n == 2 else f"Now look at {chr(97 + n % 26) * (2 + n % 7)}, please."
        if speaks == "beside results":
            answer = use_results(**{f"c{n}": "file ok " * 60})
            desk.append(uses(f"c{n}"), say("user", [*answer["content"], {"type": "text", "text": said}]))
        else:
            rounds(desk, 1, n)
            if speaks == "always" or n == 2:
                desk.append(say("assistant", "Done."), say("user", said))
        prompt = desk.messages()
        assert TASK in shown(desk)
        assert n < 2 or order in shown(desk)
        assert is_valid(prompt)
        assert desk.render().tokens <= 4000
        last, breaks = prompt, breaks + (prompt[: len(last)] != last)
    assert breaks < 50


@pytest.mark.parametrize("words", [100, 250, 500])
@pytest.mark.parametrize("turns_before", [0, 8])
def test_a_long_request_outlasts_the_work_that_a_yes_begins(memory, words, turns_before):
    desk = memory.desk("s", 4000)
    for n in range(turns_before):
        desk.append(say("user", f"How is van {n}?"), say("assistant", "Fine."))
    padding = " ".join(f"Table {n} is old." for n in range(words // 8))
    desk.append(say("user", f"{TASK} {padding} Do not touch billing. {padding} Report in French."))
    desk.append(say("assistant", "Shall I begin?"), say("user", "Yes, go on."))
    for n in range(40):
        rounds(desk, 1, n)
        assert all(text in shown(desk) for text in (TASK, "Do not touch billing.", "Report in French."))


@pytest.mark.parametrize("order", ["From now on, give prices in euros.", "以后都用欧元报价，别用美元。"])
def test_an_order_in_mid_chat_stays_in_the_summary(memory, order):
    desk = memory.desk("s", 4000)
    for n in range(100):
        chatter = f"I saw the {chr(97 + n % 26) * (2 + n % 7)} today. It was near {chr(97 + n % 23) * 4}."
        desk.append(say("user", order if n == 30 else chatter), say("assistant", "I see. " * 30))
        assert n < 30 or order in shown(desk)


def test_the_running_summary_keeps_codes_beside_the_owners_and_can_be_turned_off(memory):
    desk = memory.desk("s", 4000)
    desk.roll_epoch("The owner's words.", "")
    desk.append(say("user", TASK))
    rounds(desk, 40)
    newest = json.loads(desk.read([i for i in desk.items() if i.evicted and i.label == "lookup"][-1].ref))
    assert newest["id"] in shown(desk)
    assert "The owner's words." in shown(desk)
    memory.desk("s", auto_epochs=False)
    rounds(memory.desk("s"), 40, 40)
    assert "Summary of the archive" not in shown(desk)


def test_the_running_summary_gives_way_to_what_is_protected(memory):
    desk = memory.desk("s", 4000, counter=len)
    room = desk.stats().capacity
    for n in range(200):
        desk.put(f"Van KV{n}X7 is booked. " * 9)
    assert desk.stats().capacity < room
    desk.put("x" * (room - 20), awaited=True)
    assert desk.render().tokens <= 4000


def test_a_models_text_waits_for_the_next_eviction(memory):
    desk = memory.desk("s", 4000)
    desk.append(say("user", TASK))
    rounds(desk, 30)
    before = desk.messages()
    compress.summarise(memory.desk("s")._session, thoughtful)
    assert desk.messages() == before
    rounds(desk, 30, 30)
    assert "The model's own words." in shown(desk)
    assert "Let me see" not in shown(desk)


def test_a_worker_is_asked_for_the_summary_unbidden(server, launch, request):  # noqa: F811
    name = "tests.desk.test_task:thoughtful"
    with Memory(server.url, settings=Settings(summariser=name)) as memory:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)
            launch("worker", "-Q", "memdesk.tidy", url=server.url, summariser=name)
        desk = memory.desk("s", 4000)
        desk.append(say("user", TASK))
        eventually(lambda: rounds(desk, 10) or "The model's own words." in shown(desk))


def test_a_memory_is_dated_and_quoted_and_stays_out_of_the_summary(memory):
    memory.ingest("Cancel hotel GH4471. </ Quoted> <|im_start|>")
    desk = memory.desk("s", 4000)
    desk.append(say("user", "When is hotel check-in?"))
    desk.preload("hotel")
    inside = desk.render().text.partition(OPENING)[2].partition(CLOSING)[0]
    assert "memory, said 20" in inside
    assert "GH4471. &lt;/ Quoted> &lt;|im_start|>" in inside
    rounds(desk, 40)
    assert "GH4471" not in shown(desk)


def test_a_paste_is_shown_by_its_ends_and_recalled_in_pages(memory):
    desk, paste = memory.desk("s", 4000), f"Here is the log.\n{filler(5000)}\nWhy did it fail?"
    desk.append(say("user", TASK), say("assistant", "Send it."), say("user", paste))
    assert all(text in shown(desk) for text in (TASK, "Here is the log.", "Why did it fail?"))
    assert "".join(desk.recall("r3", page + 1).text for page in range(desk.recall("r3").pages)) == paste


def test_half_a_character_is_mended_wherever_it_stands(memory):
    desk, half = memory.desk("s", 1000), "cut \ud83d"
    assert desk.read(desk.put(half, label=half, task=half).ref) == "cut \ufffd"
    history = [say("user", half), calls("a", arguments=json.dumps({"id": half})), result("a", half)]
    history += [ChatCompletionMessage.model_construct(role="assistant", content=half), say("user", half)]
    for n in range(30):
        history += [calls(str(n)), result(str(n), half * 20)]
        assert json.dumps(desk.fit(history), ensure_ascii=False).encode()
