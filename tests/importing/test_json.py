import json
from datetime import UTC, datetime
from io import BytesIO

import pytest

from memdesk import InvalidInputError
from memdesk._api.importing import json_values
from memdesk._api.importing.source import open_source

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
    result = read(content.replace('"?"', "7"))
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


def test_what_pandas_and_people_write_in_a_document(read):
    result = read('[\n{"text": "two\nlines, // kept", "n": NaN,}, // mine\n{"text": 5},\n]')
    assert (result.texts, list(result.errors)) == (["two\nlines, // kept"], [4])


@pytest.mark.parametrize(
    "mark",
    [
        {"state": "deleted"},
        {"del_flag": "1"},
        {"expires_at": "2020-01-01"},
        {"Status": "Archived"},
        {"isDeleted": True},
        {"is_active": 0},
        {"deleted_at": "2024-02-01T09:00:00Z"},
        {"invalid_at": 1700000000},
        {"metadata": {"archived": "yes"}},
        {"状态": "已删除"},
    ],
)
def test_what_its_source_has_ended_is_skipped_unless_asked_for(load, mark):
    content = [{"text": "Works at the mill"} | mark]
    result = load(content, "--dry-run")
    assert (result.active, result.skipped_inactive, "--include-inactive" in result.err) == (0, 1, True)
    assert load(content, "--dry-run", "--include-inactive").active == 1


def test_what_still_holds_is_kept(read):
    marks = {
        "state": "Ohio",
        "deleted": False,
        "deleted_at": None,
        "archived_at": 0,
        "valid_to": "9999-12-31",
    }
    assert read([{"text": "x", "is_active": True, "expired_at": "1970-01-01"} | marks]).texts == ["x"]


@pytest.mark.parametrize(
    ("pages", "warned"),
    [
        ([{"count": 4, "next": "https://example.com/?page=2"}], True),
        ([{"count": 4, "next": None}], True),
        ([{"total": 2, "next_offset": 2}], True),
        ([{"has_more": True}], True),
        ([{"page": 1, "total_pages": 2}], True),
        ([{"page": 1, "total_pages": 2}, {"page": 2, "total_pages": 2}], False),
        ([{"total": 2, "next_offset": None}], False),
        ([{"count": 4, "next": "https://example.com/?page=2"}, {"count": 4, "next": None}], False),
    ],
)
def test_part_of_a_paged_export_gets_a_warning(read, pages, warned):
    result = read("\n".join(json.dumps(page | {"results": RECORDS}) for page in pages))
    assert ["paged" in warning for warning in result.warnings] == [True] * warned


def test_embeddings_are_left_out_and_counted(read):
    vector = [0.01 * n for n in range(-40, 40)]
    fields = {"fact_embedding": [0.1, 0.2], "values": vector, "metadata": {"vector": str(vector)}}
    kept = {"scores": [0.5, 0.7], "embedding_model": "small"}
    result = read([{"text": "x"} | fields | kept])
    assert (result.records[0].metadata, result.left_out) == (kept, {"embeddings": 3})


def test_forks_of_the_mcp_server(read):
    timed = {"content": "Has pears", "timestamp": "2026-01-05T08:00:00Z", "durability": "permanent"}
    entity = {
        "name": "Orchard",
        "createdAt": "2025-01-01",
        "importance": 8,
        "observations": [timed, "Is old"],
    }
    relation = {"from_entity": "Ruth", "to_entity": "Orchard", "relation_type": "owns"}
    lines = [{"type": "_aim"}, {"type": "entity", **entity}, {"type": "relation", "data": relation}]
    result = read("\n".join(map(json.dumps, lines)))
    assert (result.texts, result.errors) == (
        ["Orchard: Has pears", "Orchard: Is old", "Ruth owns Orchard"],
        {},
    )
    assert [record.created_at.year for record in result.records[:2]] == [2026, 2025]
    assert result.records[0].metadata.items() >= {"durability": "permanent", "source_importance": 8}.items()


@pytest.mark.parametrize("chunk", range(13, 26))
def test_a_document_gives_what_the_json_module_does_wherever_it_is_cut(monkeypatch, chunk):
    monkeypatch.setattr(json_values, "_CHUNK", chunk)
    values = ["😀\ud83d😀\udc00A\\ud83d\\\ud83d猫" * 3, {"\ud83d": [2**70, -0.1, 1e-300, None, {}]}]
    with open_source(BytesIO(json.dumps(values).encode())) as source:
        ((_, array),) = json_values.Document(source).values()
        assert list(array) == values
