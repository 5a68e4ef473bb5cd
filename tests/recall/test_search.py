import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from memdesk import AsyncMemory, InvalidInputError, Record
from tests.support.checks import assert_sound


def found(memory, query, **options):
    return [hit.text for hit in memory.search(query, **options)]


def notes(count, text="Garden note", **fields):
    return [{"text": f"{text} {number}", "dedupe": False, **fields} for number in range(count)]


def test_a_row_is_found_the_moment_ingest_returns(memory):
    memory.ingest("Mira likes tea.")
    assert found(memory, "bees") == []
    receipt = memory.ingest("Mira keeps bees on the roof.", metadata={"source": "chat"})
    first, second = memory.search("Who is keeping a bee, Mira?")
    assert (first.id, first.metadata) == (receipt.id, {"source": "chat"})
    assert first.score > second.score > 0


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("周末把发票放进了D盘", "发票"),
        ("周末把发票放进了D盘", "D盘"),
        ("用户养了一只橘猫", "猫"),
        ("She moved to Málaga.", "Ma\u0301laga"),
        ("She moved to Ma\u0301laga.", "malaga"),
        ("🎻", "🎻"),
        ('{"note": "booked\\nZFA04Y"}', "zfa04y"),
        ("The Who", "the who"),
    ],
)
def test_other_scripts_accents_emoji_and_codes_are_found(memory, text, query):
    memory.ingest_many([text, "仓库周日休息", "🚲", "Lena is an accountant."])
    assert found(memory, query) == [text]


def test_no_search_crosses_scopes(memory):
    ids = {
        scope: memory.ingest("The same note.", scope).id for scope in ("kim_1", "kim-1", "kim*", "{kim}:1")
    }
    for scope, id in ids.items():
        assert [hit.id for hit in memory.search("note", scope)] == [id]
    assert memory.search("note") == []


def test_replaced_rows_are_found_only_as_history(memory):
    nine = memory.ingest("Stand-up is at 9.")
    ten = memory.ingest("Stand-up is at 10.", replaces=nine.id)
    assert found(memory, "stand-up") == ["Stand-up is at 10."]
    again = memory.ingest("Stand-up is at 9.", replaces=ten.id)
    assert [hit.id for hit in memory.search("stand-up")] == [again.id]
    hits = memory.search("stand-up", history=True)
    assert sorted(hit.status for hit in hits) == ["active", "superseded", "superseded"]


def test_a_survivor_is_found_by_the_words_of_its_group(memory):
    old = memory.ingest("The quarterly budget report for the northern office is stored in the blue folder.")
    memory.ingest("The quarterly budget report for the northern office is stored in the blue binder.")
    memory.review()
    [proposal] = memory.proposals()
    memory.accept(proposal, kind="merge")
    assert [hit.id for hit in memory.search("binder")] == [old.id]
    assert [hit.id for hit in memory.search("budget", history=True)] == [old.id]
    memory.revert(proposal.row_id)
    assert [hit.id for hit in memory.search("binder")] == [proposal.row_id]


def test_a_survivor_is_found_under_every_tag_until_the_revert(memory):
    memory.ingest_many(notes(30, "Passport errand"))
    first = memory.ingest("Renew the passport.", tags=["travel"], importance=0.2, metadata={"n": 1})
    copy = memory.ingest("Renew the passport.", tags=["health"], importance=0.9, metadata={"n": 2})
    for options in ({"tags": ["travel"]}, {"tags": ["travel", "health"]}, {"where": {"n": 2}}):
        assert [(hit.id, hit.importance) for hit in memory.search("passport", **options)] == [(first.id, 0.9)]
    memory.revert(copy.id)
    assert [hit.id for hit in memory.search("passport", tags=["health"])] == [copy.id]
    assert [(hit.id, hit.importance) for hit in memory.search("passport", tags=["travel"])] == [
        (first.id, 0.2)
    ]
    assert_sound(memory)


def test_a_selective_filter_fills_the_page(memory):
    past = datetime(2020, 1, 1, 12, 0, 30, tzinfo=UTC)
    wordy = "Garden remark of many further words that rank lower"
    memory.ingest_many(notes(12, wordy, tags=["rare"], metadata={"bed": {"row": 1}}, created_at=past))
    memory.ingest_many(notes(600))
    for options in (
        {"tags": ["rare"]},
        {"where": {"bed": {"row": 1.0}}},
        {"since": past, "until": past + timedelta(seconds=1)},
    ):
        assert [hit.tags for hit in memory.search("garden", **options)] == [["rare"]] * 10
        assert len(memory.search("garden", offset=10, **options)) == 2
    for options in ({"tags": ["rare", "other"]}, {"where": {"bed": {"row": True}}}, {"until": past}):
        assert memory.search("garden", **options) == []


def test_a_fact_said_again_counts_as_recent(memory):
    memory.ingest_many([Record(text="Mira keeps bees.", created_at=datetime(2020, 1, 1, tzinfo=UTC))])
    since = datetime(2021, 1, 1, tzinfo=UTC)
    assert found(memory, "bees", since=since) == []
    memory.ingest("Mira keeps bees.")
    assert found(memory, "bees", since=since) == ["Mira keeps bees."]


def test_pages_join_up_with_the_newest_first_among_equals(memory):
    ids = [receipt.id for receipt in memory.ingest_many(notes(300))]
    pages = [memory.search("garden", limit=70, offset=offset) for offset in range(0, 350, 70)]
    assert [hit.id for page in pages for hit in page] == ids[::-1]


@pytest.mark.parametrize(
    "options",
    [
        {"query": " "},
        {"query": None},
        {"query": "\ud800"},
        {"limit": 0},
        {"offset": -1},
        {"tags": "travel"},
        {"tags": ["\ud800"]},
        {"where": ["a"]},
        {"where": {"a": float("nan")}},
        {"since": "2020-01-01"},
        {"until": datetime(2020, 1, 1)},  # noqa: DTZ001
        {"history": "yes"},
    ],
)
def test_a_bad_argument_is_named(memory, options):
    with pytest.raises(InvalidInputError, match=f"^{next(iter(options))}"):
        memory.search(**{"query": "bees"} | options)


def test_search_can_be_awaited(url):
    async def main():
        async with AsyncMemory(url) as memory:
            await memory.ingest("Mira keeps bees.")
            return await memory.search("bees")

    assert [hit.text for hit in asyncio.run(main())] == ["Mira keeps bees."]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("allergy", "User is allergic to shellfish."),
        ("Any allergies?", "User is allergic to shellfish."),
        ("allergic", "User has a shellfish allergy."),
        ("asthma", "User is asthmatic."),
        ("dyslexic", "User has dyslexia."),
        ("epilepsy", "User is epileptic."),
        ("anxiety", "User is anxious about flying."),
    ],
)
def test_a_noun_and_its_adjective_find_each_other(memory, query, text):
    memory.ingest_many([text, "Mara keeps bees."])
    assert [hit.text for hit in memory.search(query)] == [text]


def test_the_word_itself_outranks_a_relative_and_a_lookalike_is_none(memory):
    own = ["Kim has an allergy.", "Omar has an allergy.", "Lee has an allergy."]
    memory.ingest_many([*own, "Ann called the police.", "Mara is allergic."])
    assert [hit.text for hit in memory.search("allergy")][3:] == ["Mara is allergic."]
    assert memory.search("policy") == []
