import json
from datetime import UTC, datetime
from io import BytesIO

import pytest

from memdesk import InvalidInputError, Memory
from memdesk._api.importing import chats
from tests.support.checks import assert_sound
from tests.support.servers import free_port

GOATS, HAY = ("user", "I keep two goats."), ("assistant", "Give them hay.")
SAMPLES = {
    "chatgpt.json": (
        [GOATS, ("user", "它们吃什么？"), ("assistant", "Ask Hill Farm about hay.")],
        {
            chats.BRANCHES: 1,
            chats.SYSTEM: 1,
            "hidden messages": 1,
            chats.ATTACHED: 1,
            chats.THINKING: 1,
            chats.TOOLS: 2,
        },
    ),
    "claude.json": ([GOATS, HAY], {chats.ATTACHED: 1, chats.THINKING: 1, chats.TOOLS: 1}),
    "claude-code.jsonl": (
        [GOATS, ("user", "What is <system-reminder> for?"), HAY, ("user", "/feed twice a day")],
        {chats.LOG: 1, chats.INJECTED: 6, "commands": 1, chats.TOOLS: 2, chats.SIDE_CHAINS: 1},
    ),
    "codex.jsonl": (
        [GOATS, HAY],
        {chats.LOG: 4, chats.SYSTEM: 1, chats.INJECTED: 3, chats.THINKING: 1, chats.TOOLS: 2},
    ),
    "letta.af": (
        [GOATS, HAY],
        {chats.SYSTEM: 2, chats.THINKING: 1, chats.TOOLS: 1, "tools, skills and files": 1},
    ),
    "messages.json": ([GOATS, HAY], {chats.SYSTEM: 1, chats.TOOLS: 2}),
}


def chat(*texts, **fields):
    return [{"role": ("user", "assistant")[n % 2], "content": text} | fields for n, text in enumerate(texts)]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize("name", SAMPLES)
def test_what_was_said_is_stored_once_with_its_time_and_the_rest_is_counted(load, memory, case, name):
    said, left_out = SAMPLES[name]
    dry, first, again = load(case(name), "--dry-run"), load(case(name)), load(case(name))
    rows = list(memory.rows(kind="message"))
    assert [(row.role, row.text) for row in rows] == said
    assert rows[0].created_at.replace(microsecond=0) == datetime(2026, 1, 5, 8, 0, 5, tzinfo=UTC)
    assert len({row.session for row in rows} - {None}) == first.conversations == 1
    assert (first.status, first.format, first.left_out) == (0, name.partition(".")[0], left_out)
    assert (dry.messages, dry.left_out, dry.reasons) == (len(said), left_out, first.reasons)
    assert (again.stored, again.already_present) == (0, first.read)
    assert_sound(memory)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_forgotten_message_stays_forgotten(load, memory, case, name):
    load(case(name))
    memory.forget(next(memory.rows(kind="message")).id)
    result = load(case(name))
    assert (result.stored, result.skipped_forgotten) == (0, 1)


def test_a_later_export_adds_only_what_is_new_though_a_chat_is_renamed_and_edited(load, memory, case):
    load(export := json.loads(case("chatgpt.json")))
    parent = export[0]["mapping"][export[0]["current_node"]]["parent"]
    message = {"author": {"role": "assistant"}, "content": {"parts": ["Hay \ud83d"]}}
    export[0]["mapping"]["new"] = {"parent": parent, "message": message}
    export[0] |= {"title": "Feed", "current_node": "new"}
    assert load(export).stored == 1
    *_, before, _, last = memory.rows(kind="message")
    assert (last.text, last.session, last.created_at) == ("Hay \ufffd", "chatgpt:c1", before.created_at)


def test_chatgpts_instructions_are_stored_once_and_a_tree_needs_no_current_node(read, case):
    (whole,) = json.loads(case("chatgpt.json"))
    result = read([whole | {"current_node": None}, whole | {"conversation_id": "branch"}])
    assert (result.texts, result.said) == (["About the user: I farm in Wales."], SAMPLES["chatgpt.json"][0])
    assert read(whole).said == read(lines([whole, {"mapping": {}}])).said == result.said


def test_a_broken_conversation_fails_alone(read, case):
    result = read([*json.loads(case("claude.json")), {"chat_messages": 7}])
    assert (result.said, len(result.errors)) == ([GOATS, HAY], 1)


def test_claudes_memories_are_items(read, case):
    assert read(case("claude-memories.json")).texts == [
        "Work context: Runs a small dairy.",
        "Personal context: Keeps two goats.",
        "Project p1: The barn needs a roof.",
    ]


def test_a_teams_accounts_never_share_a_scope(read, case):
    export = json.loads(case("claude.json")) + json.loads(case("claude.json").replace("u1", "u2"))
    with pytest.raises(InvalidInputError, match="--owner-column account_uuid"):
        read(export)
    assert [each.record.scope for each in read(export, owner_column="account_uuid").messages] == [
        "u1",
        "u1",
        "u2",
        "u2",
    ]


def test_a_resumed_session_does_not_repeat_the_one_before(load, case):
    load(log := case("claude-code.jsonl"))
    assert load(log.replace('"s1"', '"s2"')).stored == 0


def test_an_early_codex_log_and_a_subagents(read, case):
    header, *rest = (json.loads(line) for line in case("codex.jsonl").splitlines())
    items = [line["payload"] for line in rest if line["type"] == "response_item"]
    early = read(lines([{"id": "s1", "timestamp": header["timestamp"], "instructions": None}, *items]))
    assert (early.said, early.messages[0].turn.session) == ([GOATS, HAY], "codex:s1")
    header["payload"]["source"] = {"subagent": "review"}
    assert read(lines([header, *rest])).said == []


def test_every_version_of_an_agent_file_reads_alike(read, case):
    saved = json.loads(content := case("letta.af"))
    early = saved["agents"][0] | {"core_memory": saved["blocks"]}
    early["messages"] = [each | {"created_at": each["created_at"][:-1]} for each in early["messages"][::-1]]
    result = read(content)
    assert result.texts == ["helper > human: Lives in Wales", "helper > human: Allergic to sesame"]
    for other in (early, json.dumps(content), json.dumps(json.dumps(early))):
        assert (read(other).records, read(other).messages) == (result.records, result.messages)
    with pytest.raises(InvalidInputError, match="Letta"):
        read({"name": "helper"}, "helper.af")


@pytest.mark.parametrize(
    "content",
    [
        lines(chat(GOATS[1], HAY[1])),
        {"model": "m", "messages": chat(GOATS[1], HAY[1])},
        [chat(GOATS[1], HAY[1])],
        chat([{"type": "text", "text": GOATS[1]}, {"type": "image_url"}], HAY[1]),
        [{"role": "user", "parts": [{"text": GOATS[1]}]}, {"role": "model", "parts": [{"text": HAY[1]}]}],
        [{"type": "human", "data": {"content": GOATS[1]}}, {"type": "ai", "data": {"content": HAY[1]}}],
    ],
)
def test_plain_lists_of_messages(read, content):
    assert read(content).said == [GOATS, HAY]


def test_a_list_that_has_grown_adds_its_new_turns_and_another_chat_loses_none(load, memory):
    assert load(chat("Hi", "Hello", "Go on", "OK")).stored == 4
    assert load(chat("Hi", "Hello", "Go on", "OK", "Go on", "OK")).stored == 2
    assert load(chat("Hi", "Good day", "Go on", "OK")).stored == 4
    assert len({row.session for row in memory.rows()}) == 2


def test_each_conversation_has_its_session_and_its_owner(read):
    content = lines({"user_id": user, "messages": chat("Hi", "Hello")} for user in ("kim", "kim", "lee"))
    found = read(content).messages
    assert [each.record.scope for each in found] == ["kim"] * 4 + ["lee"] * 2
    assert len({each.turn.session for each in found}) == 3
    assert read(chat("Hi", session_id="s")).messages[0].turn.session == "s"


def test_a_memory_that_only_says_who_spoke_is_no_message(read):
    assert read(chat("Keeps bees", importance=1)).texts == read(chat("Keeps bees"), format="json").texts != []


def test_messages_are_spooled_in_an_outage_and_doubled_by_no_later_import(memory, case):
    content = case("claude.json").encode()
    with Memory(f"redis://127.0.0.1:{free_port()}", settings=memory.settings) as away:
        assert [away.import_file(BytesIO(content)).spooled for _ in range(2)] == [2, 2]
    memory.drain_spool(any_store=True)
    assert (memory.import_file(BytesIO(content)).already_present, len(list(memory.rows()))) == (2, 2)


def test_a_reply_goes_to_the_scope_of_whoever_it_answers(read):
    reply = {"role": "Assistant ", "content": "Hello"}
    content = [each for user in ("kim", "lee") for each in (*chat("Hi", user_id=user), reply)]
    assert [each.record.scope for each in read(content).messages] == ["kim", "kim", "lee", "lee"]


def test_the_reason_for_rejecting_a_tool_call_is_the_users_words(read):
    text = "The user doesn't want to proceed with this tool use. To go on, the user said:\nKeep the tests"
    content = [{"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": text}]
    entry = {"type": "user", "message": {"role": "user", "content": content}}
    assert read(json.dumps(entry), "log.jsonl").said == [("user", "Keep the tests")]
