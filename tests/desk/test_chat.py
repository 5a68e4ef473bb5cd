import json

import pytest

from memdesk import BudgetError, InvalidInputError
from tests.support.chats import calls, filler, is_valid, result, say, size, use_results, uses, words
from tests.support.checks import dump

SYSTEM, QUESTION = say("system", "You book flights. " + filler(100, "s")), say("user", "Where is my bag?")


@pytest.fixture
def desk(memory):
    return memory.desk("s", budget=4000, counter=words)


def exchanges(count, start=0):
    return [
        say(role, filler(60, f"{role}{n}x"))
        for n in range(start, start + count)
        for role in ("user", "assistant")
    ]


def sound(desk, budget=4000):
    prompt = desk.messages()
    assert is_valid(prompt)
    assert size(prompt) <= budget
    assert desk.render().tokens <= budget
    return prompt


def test_a_short_chat_comes_back_as_given_and_as_a_copy(desk):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A " * 50_000}}
    chat = [
        SYSTEM,
        say("user", [{"type": "text", "text": "看这个"}, image]) | {"name": "kim"},
        calls("a", "b") | {"refusal": None, "x_vendor": {"n": 2**70, "empty": []}},
        result("b", ""),
        result("a", "ok"),
    ]
    desk.append(*chat)
    desk.messages()[1]["content"].clear()
    assert desk.messages() == chat
    assert 1000 < desk.stats().small_desk_size < 1500
    assert desk.read_message("r2") == chat[1]


def test_huge_and_parallel_results_fit_and_can_be_read_in_pages(desk):
    texts = {"big": filler(60_000)} | {f"p{n}": filler(1500, f"p{n}x") for n in range(6)}
    desk.append(SYSTEM, QUESTION, calls("big"), result("big", texts["big"]))
    assert "w0 w1" in sound(desk)[-1]["content"]
    desk.append(calls(*list(texts)[1:]), *(result(id, texts[id]) for id in list(texts)[1:]))
    assert all(f"p{n}x0" in message["content"] for n, message in enumerate(sound(desk)[-6:]))
    refs = [item.ref for item in desk.items() if item.kind == "tool_result"]
    for ref, text in zip(refs, texts.values(), strict=True):
        assert "".join(desk.recall(ref, page).text for page in range(1, desk.recall(ref).pages + 1)) == text
        assert QUESTION in sound(desk)


@pytest.mark.parametrize("blocks", [False, True])
def test_parallel_calls_are_valid_at_every_budget(memory, blocks):
    answers = {id: filler(40, id) for id in "abc"}
    round = (
        [uses(*"abc"), use_results(**answers)]
        if blocks
        else [calls(*"abc"), *map(result, *zip(*answers.items(), strict=True))]
    )
    for budget in range(20, 420, 3):
        desk = memory.desk(str(budget), budget, counter=words)
        desk.append(QUESTION, *round, *round)
        assert QUESTION in sound(desk, budget)


def test_a_call_waits_for_its_results_and_an_abandoned_one_is_answered_for(desk):
    desk.append(QUESTION, calls("a", "b"), result("a", "found"))
    assert desk.messages() == [QUESTION]
    desk.append(say("user", "Never mind."))
    assert [m["role"] for m in sound(desk)] == ["user", "assistant", "tool", "tool", "user"]
    desk.append(result("b", "late"))
    assert sound(desk)[3] == result("b", "late")


def test_eviction_goes_on_past_a_call_never_answered(desk):
    desk.append(QUESTION, calls("lost"), *exchanges(60))
    assert calls("lost") not in sound(desk)
    desk.append(result("lost", "very late"))
    assert desk.read(desk.find("very late")[0].ref) == "very late"
    assert sound(desk)[0]["role"] == "user"


def test_the_system_prompt_and_the_question_outlive_200_tool_rounds(desk, memory, client):
    desk.append(SYSTEM, QUESTION)
    for n in range(200):
        desk.append(calls("same"), result("same", filler(200, f"r{n}x")))
        prompt = sound(desk)
        assert (prompt[0], QUESTION in prompt, prompt[-1]["content"]) == (SYSTEM, True, filler(200, f"r{n}x"))
    before = dump(client)
    with pytest.raises(BudgetError, match="system messages"):
        memory.desk("s", budget=50, counter=words)
    assert dump(client) == before


def test_between_evictions_each_prompt_extends_the_last(desk):
    desk.append(SYSTEM)
    last, evictions, breaks = [], 0, 0
    for message in exchanges(100):
        desk.append(message)
        prompt, count = desk.messages(), desk.stats().evicted_count
        assert count > evictions or prompt[: len(last)] == last
        last, evictions, breaks = prompt, count, breaks + (count > evictions)
    assert 0 < breaks < 20


def test_an_archived_result_changes_the_prompt_only_from_its_own_place(memory):
    desk = memory.desk("s", budget=4000, counter=words, archive_after=3)
    desk.append(SYSTEM, QUESTION)
    for n in range(5):
        desk.append(calls(str(n)), result(str(n), filler(50)))
    assert desk.messages()[:4] == [SYSTEM, QUESTION, calls("0"), result("0", "[r4 lookup]")]


def test_a_repeated_system_prompt_is_pinned_once(desk):
    for n in range(60):
        desk.append(SYSTEM, *exchanges(1, n))
    assert sound(desk).count(SYSTEM) == 1


def test_a_call_with_huge_arguments_stays_valid(desk):
    desk.append(QUESTION, calls("a", arguments=json.dumps({"body": filler(9000)})), result("a", "saved"))
    assert sound(desk)[-1] == result("a", "saved")
    assert "w8999" in desk.read("r2")


def test_anthropic_chats_stay_in_their_shape(desk):
    desk.pin("identity", "You are Ada.")
    desk.append(
        QUESTION, uses("a", "b", "c"), use_results(b="two"), use_results(a="one"), say("user", "And?")
    )
    assert [m["role"] for m in sound(desk)] == ["user", "user", "assistant", "user", "user"]
    request = desk.anthropic_request()
    assert ("Ada" in request["system"][0]["text"], request["messages"][0]) == (True, QUESTION)


def test_fit_matches_append_and_adds_nothing_twice(desk, memory):
    history, other = [SYSTEM], memory.desk("other", budget=4000, counter=words)
    other.append(SYSTEM)
    for message in exchanges(50):
        history.append(message)
        other.append(message)
        assert desk.fit(history) == desk.fit(history) == other.messages()
    assert len(desk.items()) == len(history)


def test_fit_follows_a_history_that_was_rewound_or_edited(desk):
    history = [SYSTEM, *exchanges(50)]
    desk.fit(history)
    history[-4] = say("user", "A change of mind.")
    assert desk.fit(history)[-4:] == history[-4:]
    sound(desk)
    assert len(desk.items()) == len(history) + 1
    assert desk.fit(history[:5]) == history[:5]
    assert desk.read(desk.find("user49x3")[0].ref) == history[-2]["content"]


def test_fit_takes_a_changing_system_prompt_and_its_own_output(desk):
    history = exchanges(50)
    desk.fit([SYSTEM, *history])
    prompt = desk.fit([say("system", "It is noon."), *history])
    assert (prompt[0]["content"], SYSTEM in prompt) == ("It is noon.", False)
    for message in exchanges(30, 50):
        prompt = desk.fit([*prompt, message])
    assert [m["role"] for m in sound(desk)].count("system") == 1
    assert len(desk.items()) == 162


def test_fit_does_not_pin_its_own_header(desk):
    desk.pin("identity", "You are Ada.")
    prompt = desk.fit([SYSTEM, QUESTION])
    assert desk.fit([*prompt, say("assistant", "In Oslo.")])[:-1] == prompt


def test_a_latest_question_that_cannot_fit_is_previewed_and_so_is_an_earlier_one(desk):
    huge = say("user", filler(9000))
    desk.append(huge)
    assert {"w0", "w8999"} <= set(sound(desk)[-1]["content"].split())
    assert desk.fit([huge, say("assistant", "Read."), QUESTION])[-1] == QUESTION


def test_long_reasoning_is_cut_and_signed_thinking_is_left_out_rather_than_the_round(desk):
    desk.append(QUESTION, calls("a") | {"reasoning_content": filler(9000)}, result("a", "found"))
    assert sound(desk)[-1] == result("a", "found")
    thinking = {"type": "thinking", "thinking": filler(9000), "signature": "s"}
    desk.append(say("assistant", [thinking, *uses("b")["content"]]), use_results(b="found"))
    assert desk.messages()[-2:] == [uses("b"), use_results(b="found")]


def test_a_prompt_never_opens_with_the_assistant(desk):
    desk.append(say("user", filler(1500)), calls("a"), result("a", filler(1500)), QUESTION)
    assert [m["role"] for m in sound(desk)] == ["user", "assistant", "user", "assistant", "tool", "user"]


def test_fit_takes_a_sliding_window(desk):
    history = [QUESTION, calls("a"), result("a", "one"), say("assistant", "Done."), say("user", "Thanks.")]
    for start in range(len(history)):
        assert is_valid(desk.fit([SYSTEM, *history[start:]]))
    assert len(desk.items()) == 6


def test_a_reserve_is_left_free(memory):
    desk = memory.desk("s", budget=4000, counter=words, reserve=3000)
    desk.append(SYSTEM, *exchanges(30))
    sound(desk, 1000)


def test_a_reserve_that_takes_the_whole_budget_is_named_as_the_cause(memory):
    with pytest.raises(BudgetError, match=r"reserve of 1,500 tokens .* less than the budget of 1,000"):
        memory.desk("s", budget=1000, reserve=1500)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("hello", "must be a dict"),
        ({"content": "x"}, "role"),
        (say("robot", "x"), "role"),
        (say("user", None), "no content"),
        (say("user", 5), "content must be"),
        (say("user", ["x"]), "each part"),
        (say("user", "x") | {"at": {1}}, "JSON"),
        (say("tool", "x"), "tool_call_id"),
        (say("assistant", None) | {"tool_calls": [{}]}, "no id"),
        (result("unknown", "x"), "unknown"),
    ],
)
def test_a_malformed_message_is_named_and_changes_nothing(desk, client, message, cause):
    before = dump(client)
    with pytest.raises(InvalidInputError, match=f"Message 1 .*{cause}"):
        desk.append(QUESTION, message)
    assert (dump(client), desk.messages()) == (before, [])


def test_the_model_finds_and_recalls_by_itself(desk):
    desk.append(QUESTION, calls("a"), result("a", "Bag tag QX81 is in Oslo."), *exchanges(60))

    def ask(name, arguments):
        call = calls("t", name=name, arguments=arguments)
        desk.append(call, desk.run_tool(call["tool_calls"][0]))
        return sound(desk)[-1]["content"]

    assert [tool["function"]["name"] for tool in desk.tools()] == ["desk_find", "desk_recall"]
    assert ask("desk_find", '{"query": "QX81"}').startswith("[r3 lookup]")
    assert ask("desk_recall", '{"ref": "r3"}') == "Bag tag QX81 is in Oslo."
    for mistake in ('{"ref": "r999"}', '{"ref": "r3", "page": 9}', "{}"):
        assert ask("desk_recall", mistake).startswith("Error: ")
    broken = calls("t", name="desk_find", arguments="{not json")["tool_calls"][0]
    assert desk.run_tool(broken)["content"].startswith("Error: ")
    block = {"type": "tool_use", "id": "u", "name": "desk_recall", "input": {"ref": "r3"}}
    assert desk.run_tool(block) == use_results(u="Bag tag QX81 is in Oslo.")
