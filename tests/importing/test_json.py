import json
from datetime import UTC, datetime

import pytest

from memdesk import InvalidInputError

RECORDS = [
    {"text": "Mara keeps bees.", "tags": ["hobby"], "importance": 1, "metadata": {"n": 2**70, "城市": []}},
    {"text": "用户养了一只橘猫", "id": 7, "mood": "calm", "dedupe": False},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def test_fields_become_arguments_and_the_rest_metadata(read):
    first, second = read(LINES).records
    assert (first.tags, first.importance, first.metadata) == (("hobby",), 1, RECORDS[0]["metadata"])
    assert (second.dedupe, second.metadata) == (False, {"source_id": 7, "mood": "calm"})


@pytest.mark.parametrize("name", ["", "a.json", "a.jsonl", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.encode("utf-16"),
        f"```json\n// mine\n{LINES}```",
        RECORDS,
        json.dumps(RECORDS),
        "// mine\n[\n" + LINES.replace("\n", ",\n") + "]",
        '{"memories": [\n' + LINES.replace("\n", ",\n", 1) + "]}",
        {"count": 2, "data": {"Results": RECORDS}},
        {"whatever": RECORDS},
        "".join(json.dumps(record, indent=2) for record in RECORDS),
        "".join(json.dumps({"results": [record]}) + "\n" for record in RECORDS),
    ],
)
def test_the_same_records_wrapped_or_saved_another_way(read, content, name):
    result = read(content, name)
    assert (result.records, result.errors) == (read(LINES).records, {})


def test_bare_strings_and_a_lone_record(read):
    assert read(["a", "b"]).texts == read('"a"\n"b"\n', "x.jsonl").texts == ["a", "b"]
    assert read(RECORDS[0]).records == read(LINES).records[:1]
    assert read("[]").texts == read({"results": []}).texts == []


def test_bad_lines_fail_alone(read):
    bad = ['{"text": "cut', '{"text": "half \\ud83d"}', '{"text": 5}', "7", '{"x": 1}', "[" * 100_000]
    result = read("\n".join([bad[0], *['{"text": "a"}'] * 3, *bad[1:], '{"text": "b"}']))
    assert (result.texts, list(result.errors)) == (["a", "a", "a", "b"], [1, 5, 6, 7, 8, 9])
    assert "surrogate" in result.errors[5]


@pytest.mark.parametrize("field", ["text", "user", "tags", "id", "mood", "date", "scope", "metadata", "ttl"])
@pytest.mark.parametrize("value", ["\ud83d", {"\ud83d": 1}, [[]], 1e308 * 10, 10**400, True, "x" * 300_000])
def test_any_value_in_any_field_costs_at_most_its_record(read, field, value):
    assert read([{"text": "a", field: value}, {"text": "b"}]).texts[-1] == "b"


def test_a_bad_record_of_a_document_is_named_by_its_line(read):
    content = '{"results": [\n {"text": "好"},\n {\n"text": "\\ud83d"},\n {"text": "?"},\n {"text": "b"}\n]}'
    result = read(content.encode().replace(b"?", b"\xff"))
    assert (result.texts, list(result.errors)) == (["好", "b"], [3, 5])


@pytest.mark.parametrize("content", [json.dumps(RECORDS, indent=1)[:-9], str(RECORDS), '[{"text": "a"} {}]'])
def test_a_broken_document_is_refused_whole(read, content):
    with pytest.raises(InvalidInputError, match=r"Line \d+: the file is not valid JSON"):
        read(content)


def test_an_unknown_text_field_is_asked_for(read):
    content = [{"saying": "Bees sting", "entities": ["bees"], "who": "kim"}]
    with pytest.raises(InvalidInputError, match=r"saying, entities, who.*--column"):
        read(content)
    result = read(content, column="saying", owner_column="who")
    assert (result.texts, result.scopes) == (["Bees sting"], ["kim"])
    with pytest.raises(InvalidInputError, match="--owner-column"):
        read(content, column="saying", owner_column="whom")


def test_a_records_own_list_does_not_replace_it(read):
    content = [{"saying": "Bees sting", "sources": [{"text": "a book"}]}]
    with pytest.raises(InvalidInputError, match="--column"):
        read(content)


def test_a_field_named_as_another_product_names_it_is_only_metadata(read):
    fields = {"observations": 3, "memory_type": "fact", "score": 1}
    assert read([{"text": "x"} | fields]).records[0].metadata == fields


def test_mem0(read, case):
    result = read(case("mem0.json"))
    first, second = result.records
    assert (result.format, result.scopes, result.warnings) == ("mem0", ["alice", "alice"], [])
    assert first.created_at == datetime(2026, 12, 25, 16, 8, 34, 286325, UTC)
    assert first.metadata.items() >= {"topic": "food", "agent_id": "barista", "run_id": "r1"}.items()
    assert first.metadata["source_id"] == "9ac77adc-71c3-4629-a901-e13a787cc4d8"
    assert (bool(first.ttl), second.ttl, second.text) == (True, None, "用户住在上海")


def mem0(count, **fields):
    return [{"id": str(n), "memory": f"Fact {n}", "user_id": "kim"} | fields for n in range(count)]


@pytest.mark.parametrize("count", [19, 20, 21])
def test_a_mem0_export_of_exactly_twenty_gets_a_warning(read, count):
    assert ["get_all" in warning for warning in read({"results": mem0(count)}).warnings] == [True] * (
        count == 20
    )


def test_mem0_relations_expiry_and_speakers(read):
    relations = [{"source": "kim", "relationship": "likes", "target": "tea"}]
    result = read({"relations": relations, "results": mem0(1, actor_id="bob")})
    assert (result.texts, result.scopes) == (["Fact 0", "kim likes tea"], ["kim", "kim"])
    assert not result.records[0].dedupe
    assert read(mem0(1, expiration_date="2020-01-01")).records == []


def test_mcp_entities_and_relations(read, case):
    result = read(content := case("mcp-memory.jsonl"))
    assert result.texts == [
        "Alice: Likes coffee",
        "Alice: likes COFFEE!",
        "Alice: 住在上海",
        "Acme: organization",
        "Alice works_at Acme",
    ]
    assert result.records[0].metadata == {"entity": "Alice", "entity_type": "person"}
    *entities, relation = (
        {k: v for k, v in json.loads(line).items() if k != "type"} for line in content.splitlines()
    )
    assert read({"entities": entities, "relations": [relation]}).records == result.records


def test_agent_memory_server(read, case):
    export = json.loads(case("agent-memory-server.json"))
    result = read(export)
    assert (result.format, result.texts, result.scopes) == (
        "agent-memory-server",
        ["User likes coffee"],
        ["u"],
    )
    export["memories"][0] |= {"access_count": 9, "topics": ["food"], "event_date": "2025-03-14"}
    (later,) = read(export).records
    assert (later.id, later.tags, later.dedupe) == (result.records[0].id, ("food",), False)
