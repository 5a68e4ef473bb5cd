import json
from datetime import UTC, datetime

import pytest

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "name": "Mara", "content": "I keep bees in 波尔图."},
    {"role": "assistant", "content": "Bees are good company."},
]
LINES = "\n".join(json.dumps(each, ensure_ascii=False) for each in CHAT)


def first_message(messages, known):
    return [{"text": "Mara keeps bees.", "sources": [messages[0].id]}]


def failing(messages, known):
    raise RuntimeError


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(CHAT, indent=2).encode(),
        json.dumps({"messages": CHAT}).encode(),
        LINES.encode(),
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        f"```json\n{LINES}\n```".encode("utf-8-sig"),
    ],
)
def test_add_reads_each_form_and_adds_a_session_once(run, memory, content):
    assert run("add", "-", "--session", "s", "--json", stdin=content).json["new"] == 2
    assert "2 were there already" in run("add", "-", "--session", "s", stdin=content).out
    assert [row.text for row in memory.rows()] == [each["content"] for each in CHAT[1:]]


def test_add_passes_on_every_option_and_names_the_fields_that_it_ignores(run, memory, monkeypatch):
    monkeypatch.setenv("MEMDESK_TIMEZONE", "Asia/Shanghai")
    options = '--scope kim --session s --at 2024-05-08 --id c --tag x --metadata {"n":1} --encoding gb18030'
    content = json.dumps({"user_id": "lee", "messages": CHAT}, ensure_ascii=False).encode("gb18030")
    assert "user_id" in run("add", "-", *options.split(), stdin=content).err
    row = memory.get("c:0", "kim")
    assert (row.text, row.session, row.tags, row.metadata) == (CHAT[1]["content"], "s", ["x"], {"n": 1})
    assert row.created_at == datetime(2024, 5, 7, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"Mara: hello", "Line 1, column 1"),
        (LINES.encode()[:-5], "Line 3"),
        (LINES.encode() + b'\n{"role": "robot", "content": "x"}', "Line 4: role"),
        (LINES.encode("gb18030"), "--encoding"),
        (b'[{"role": "user"}]', "Message 0: content"),
        (b'{"messages": "hello"}', "must be a list"),
        (b'{"messages": []}\n{"messages": []}', "a call of its own"),
        (b"[" * 100_000, "too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained_and_adds_nothing(run, memory, content, cause):
    result = run("add", "-", stdin=content)
    assert (result.status, memory.scopes()) == (2, [])
    assert cause in result.err


def test_context_prints_exactly_the_block_of_several_scopes(run, memory):
    memory.ingest("Mara keeps bees.\nThey are \x1b calm.", "kim")
    memory.ingest("The team sells honey from its bees.", "team")
    both = ("context", "bees", "-s", "kim", "-s", "team")
    block = memory.context("bees", ["kim", "team"])
    assert (run(*both).out, len(block.hits)) == (f"{block.text}\n", 2)
    assert run(*both, "--json").json["text"] == block.text
    assert "\x1b" not in run(*both, terminal=True).out
    assert run(*both, "--as-of", "2020-01-01").out == run(*both, "--tag", "x").out == ""
    assert "budget" in run(*both, "--budget", "3").err
    assert "time zone" in run(*both, "--as-of", "2020-01-01T09:00").err
    assert "no scope called 'tema'" in run(*both, "-s", "tema").err
    assert "[in team] The team" in run("search", *both[1:]).out


def test_search_shows_what_held_and_what_is_outdated(run, memory):
    dated = ("--created-at", "2021-06-01", "--valid-from", "2020-01-01")
    run("ingest", "Mara lives in Porto.", "--id", "old", *dated)
    run("ingest", "Mara lives in Lisbon.", "--id", "new", "--created-at", "2024-01-01T00:00Z")
    memory.review()
    assert "[true from 2020-01-01; outdated by new] Mara lives in Porto." in run("search", "Mara lives").out
    memory.accept(memory.proposals()[0])
    assert "true until 2024-01-01] Mara lives in Porto." in run("search", "Mara", "--as-of", "2020-07-01").out
    assert "valid until" in run("show", "old").out


def test_update_changes_only_what_is_named(run, memory):
    memory.ingest("Mara keeps bees.", id="a", tags=["x"], metadata={"n": 1}, ttl=60)
    row = run("update", "a", "--importance", "0", "--no-ttl", "--json").json
    assert (row["importance"], row["expires_at"], row["tags"], row["metadata"]) == (0, None, ["x"], {"n": 1})
    row = run("update", "a", "--text", "Mara keeps goats.", "--no-metadata", "--tag", "y", "--json").json
    assert (row["text"], row["tags"], row["metadata"]) == ("Mara keeps goats.", ["y"], {})
    assert run("update", "a").status == run("update", "a", "--ttl", "5", "--no-ttl").status == 2


def test_extract_draws_facts_and_fails_without_a_working_extractor(run, memory, monkeypatch):
    memory.add(CHAT, session="s", id="c")
    for name, cause in (("none", "no extractor"), (f"{__name__}:failing", "RuntimeError")):
        monkeypatch.setenv("MEMDESK_EXTRACTOR", name)
        result = run("extract")
        assert result.status == 1
        assert cause in result.err
    monkeypatch.setenv("MEMDESK_EXTRACTOR", f"{__name__}:first_message")
    assert "Drew 1 fact from 2 messages" in run("extract").out
    [fact] = run("list", "--kind", "fact", "--json").json
    assert "I keep bees" in run("show", fact["id"]).out
    assert "[message from Mara, " in run("list", "--session", "s").out
    assert "2 added, 2 extracted, 0 dropped, 0 waiting" in run("stats").out


def test_forget_by_filter_asks_first_and_erases_only_what_matches(run, memory):
    memory.ingest_many({"text": f"Hive {n} is full.", "id": str(n), "metadata": {"n": n}} for n in range(3))
    where = ("--where", '{"n": {"$gte": 1}}')
    assert [row["id"] for row in run("list", *where, "--json").json] == ["1", "2"]
    assert "would erase 2 memories" in run("forget", *where, "--dry-run").out
    assert run("forget", *where).status == 1
    for bad in ((*where, "0"), (*where, "--all"), (*where, "--everywhere"), ("--where", "{}")):
        assert run("forget", *bad, "--yes").status == 2
    assert memory.stats().rows.total == 3
    assert run("forget", *where, "--json", stdin=b"y\n").json["erased"] == ["1", "2"]
    assert [row.id for row in memory.rows()] == ["0"]


@pytest.mark.parametrize("command", ["up", "worker"])
def test_workers_do_not_start_with_an_extractor_that_cannot_be_imported(run, monkeypatch, command):
    monkeypatch.setenv("MEMDESK_EXTRACTOR", "nowhere:facts")
    result = run(command)
    assert result.status == 1
    assert "cannot be imported" in result.err


@pytest.mark.parametrize("command", ["search", "context"])
@pytest.mark.parametrize(
    ("zone", "flags", "found"),
    [
        ("UTC", "--since 2026-05-20 --until 2026-05-20", True),
        ("UTC", "--until 2026-05-19", False),
        ("UTC", "--until 2026-05-20T22:00", False),
        ("UTC", "--until 9999-12-31", True),
        ("UTC", "--since 2026-05-21", False),
        ("Asia/Shanghai", "--since 2026-05-21", True),
        ("Asia/Shanghai", "--since 2026-05-21T05:00", True),
        ("Asia/Shanghai", "--since 2026-05-21T05:00Z", False),
        ("Asia/Shanghai", "--until 2026-05-20", False),
    ],
)
def test_a_range_takes_whole_days_in_the_set_zone(run, memory, monkeypatch, command, zone, flags, found):
    monkeypatch.setenv("MEMDESK_TIMEZONE", zone)
    memory.ingest("Signed the lease.", created_at="2026-05-20T22:00:00Z")
    result = run(command, "lease", *flags.split())
    assert (result.status, "Signed" in result.out) == (0, found)


def test_a_range_that_holds_no_time_is_refused(run):
    result = run("search", "lease", "--since", "2026-05-21", "--until", "2026-05-20")
    assert result.status == 2
    assert "nothing could match" in result.err
