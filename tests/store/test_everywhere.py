"""What still tells a fact after a forget, and erasing that too."""

import pytest

from memdesk import InvalidInputError, NotFoundError, StoreUnavailableError
from tests.gate.outages import patient
from tests.support.checks import assert_sound, dump, end_ttl, merge_as_synonym, stored_anywhere, texts

PORTO, BIKES, NUTS = "User lives in Porto.", "User owns two bicycles.", "User is allergic to nuts."


def ids(memory, *records):
    return [receipt.id for receipt in memory.ingest_many(records)]


def chain(memory, *versions, **options):
    made = []
    for text in versions:
        made.append(memory.ingest(text, replaces=made[-1] if made else None, **options).id)
    return made


def a_longer_row_and_its_copy(memory):
    fact, *longer = ids(memory, PORTO, f"{PORTO} {BIKES}", f"{PORTO} {BIKES}")
    return fact, longer


def a_longer_row_after_an_undone_merge(memory):
    fact, longer = ids(memory, PORTO, f"{PORTO} {BIKES}")
    memory.revert(fact)
    return fact, [longer]


def longer_rows_that_no_rule_would_merge(memory):
    longer = ids(memory, f"{PORTO} Is that still so?", f"Notes\n- {BIKES}\n- user lives in Porto\n- Tea")
    return memory.ingest(PORTO).id, longer


def a_longer_chinese_row(memory):
    [longer] = ids(memory, {"text": "用户在学陶艺。用户住在苏州。真的吗？", "dedupe": False})
    return memory.ingest("用户住在苏州").id, [longer]


def longer_rows_in_two_languages(memory):
    longer = ids(memory, f"{PORTO} 用户在学陶艺。", f"用户养了一只橘猫。{PORTO}", f"Really? {PORTO} Yes!")
    return memory.ingest(PORTO, dedupe=False).id, longer


def rows_that_set_it_off_in_other_ways(memory):
    frames = ("Tea\n{}\nCats", "Note: {}.", "- [x] **{}**", '{{"fact": "{}."}}', "{}, and teaches chemistry.")
    longer = ids(memory, *(frame.format("User lives in Porto") for frame in frames))
    return memory.ingest(PORTO, dedupe=False).id, longer


def chinese_rows_that_set_it_off_in_other_ways(memory):
    frames = (
        "1、{}。\n2、用户养猫。",
        "①{}；②用户养狗；",
        "备注：{}。",
        "{}，喜欢喝茶。",
        "用户会做饭\n{}\n用户会开车",
    )
    longer = ids(memory, *(frame.format("用户住在上海") for frame in frames))
    ids(memory, "用户住在上海浦东。", "没听说用户住在上海。")
    return memory.ingest("用户住在上海。", dedupe=False).id, longer


def a_longer_row_around_stop_words(memory):
    longer = ids(memory, "User has a cat. It is over.")
    return memory.ingest("It is over.", dedupe=False).id, longer


def no_row_in_which_a_full_stop_is_an_abbreviations(memory):
    ids(memory, "Mrs. Lee works for the U.S.", "J. Lee works for the U.S.", "Lee works for the U.S. Embassy.")
    return memory.ingest("Lee works for the U.S.").id, []


def no_row_with_a_longer_number(memory):
    ids(memory, "The dose is 5.5.", "The dose is 5,000.", "The dose is 50.")
    return memory.ingest("The dose is 5.").id, []


def a_longer_row_that_was_replaced(memory):
    fact, longer = ids(memory, PORTO, f"{PORTO} {BIKES}")
    memory.ingest("User has sold everything.", replaces=longer)
    return fact, [longer]


def the_rewording_of_a_longer_row(memory):
    fact, longer, reworded = ids(
        memory, PORTO, f"{PORTO} {BIKES}", "At home in Portugal, with a pair of bikes."
    )
    assert merge_as_synonym(memory, reworded, longer)
    return fact, [longer, reworded]


def a_clause_after_an_undone_merge(memory):
    fact, longer = ids(memory, PORTO, "User lives in Porto, and teaches chemistry.")
    assert merge_as_synonym(memory, fact, longer)
    memory.revert(fact)
    return fact, [longer]


def equal_rows_that_are_never_merged(memory):
    fact, *events = ids(memory, PORTO, *({"text": text, "dedupe": False} for text in (PORTO, PORTO.lower())))
    return fact, events


def the_equals_of_a_row_that_is_never_merged(memory):
    *others, fact = ids(memory, PORTO, PORTO, *[{"text": PORTO, "dedupe": False}] * 2)
    return fact, others


def an_equal_row_with_no_words(memory):
    fact, event = ids(memory, "?!", {"text": "?!", "dedupe": False})
    return fact, [event]


def earlier_versions_and_their_copies(memory):
    first, copy = ids(memory, "User lives in Faro.", "User lives in Faro.")
    second = memory.ingest("User lives in Braga.", replaces=first).id
    return memory.ingest(PORTO, replaces=second).id, [first, copy, second]


def versions_before_one_that_is_erased(memory):
    first, second, fact = chain(memory, "User lives in Faro.", "User lives in Braga.", PORTO)
    memory.discard(second)
    return fact, [first]


def the_version_that_an_erased_equal_replaced(memory):
    old, new = chain(memory, "User lives in Faro.", PORTO)
    copy = memory.ingest(PORTO).id
    memory.discard(new)
    return copy, [old]


def no_version_whose_replacement_was_undone(memory):
    _, new = chain(memory, "User lives in Faro.", PORTO)
    memory.revert(new)
    return new, []


def no_version_before_an_heir_whose_replacement_was_undone(memory):
    _, middle = chain(memory, "User lives in Faro.", "User lives in Braga.")
    memory.ingest("User lives in Braga.")
    new = memory.ingest(PORTO, replaces=middle).id
    memory.discard(middle), memory.revert(new)
    return new, []


def no_later_version(memory):
    return chain(memory, PORTO, "User lives in Faro.")[0], []


def no_row_that_only_shares_its_words(memory):
    ids(memory, "User lives in Porto Alegre.", "User lives in Porto, Maine.", "User lives in Porto?")
    ids(memory, "Nobody thinks that user lives in Porto.", "Porto lives in user.")
    return memory.ingest(PORTO).id, []


CASES = [
    a_longer_row_and_its_copy,
    a_longer_row_after_an_undone_merge,
    longer_rows_that_no_rule_would_merge,
    a_longer_chinese_row,
    longer_rows_in_two_languages,
    rows_that_set_it_off_in_other_ways,
    chinese_rows_that_set_it_off_in_other_ways,
    a_longer_row_around_stop_words,
    no_row_in_which_a_full_stop_is_an_abbreviations,
    no_row_with_a_longer_number,
    a_longer_row_that_was_replaced,
    the_rewording_of_a_longer_row,
    a_clause_after_an_undone_merge,
    equal_rows_that_are_never_merged,
    the_equals_of_a_row_that_is_never_merged,
    an_equal_row_with_no_words,
    earlier_versions_and_their_copies,
    versions_before_one_that_is_erased,
    the_version_that_an_erased_equal_replaced,
    no_version_whose_replacement_was_undone,
    no_version_before_an_heir_whose_replacement_was_undone,
    no_later_version,
    no_row_that_only_shares_its_words,
]


@pytest.mark.parametrize("everywhere", [False, True], ids=["kept", "everywhere"])
@pytest.mark.parametrize("case", CASES)
def test_what_still_tells_the_fact_is_foreseen_and_named_or_erased(memory, case, everywhere):
    fact, telling = case(memory)
    memory.restore(memory.export("default"), "restored")
    assert memory.forget(fact, "restored", dry_run=True).kept == sorted(telling)
    before = {row.id for row in memory.rows(status=None)}
    foreseen = memory.forget(fact, everywhere=everywhere, dry_run=True)
    result = memory.forget(fact, everywhere=everywhere)
    assert foreseen == result.model_copy(update={"dry_run": True})
    gone, kept = ([fact, *telling], []) if everywhere else ([fact], sorted(telling))
    assert (sorted(result.erased), result.kept) == (sorted(gone), kept)
    assert {row.id for row in memory.rows(status=None)} == before - set(gone)
    assert_sound(memory)


def test_everywhere_spares_the_other_facts_that_a_longer_row_had_absorbed(memory, client):
    fact, *_ = ids(memory, PORTO, NUTS, f"{PORTO} {NUTS}")
    memory.forget(fact, everywhere=True)
    assert texts(memory) == texts(memory, status=None) == [NUTS]
    assert not stored_anywhere(client, "porto")


def test_a_row_that_has_expired_is_not_named(memory, client):
    fact, event = ids(memory, PORTO, {"text": PORTO, "dedupe": False, "ttl": 60})
    end_ttl(client, event)
    assert memory.forget(fact).kept == []


def test_a_preview_changes_nothing_and_flags_must_be_flags(memory, client):
    fact, _ = a_longer_row_and_its_copy(memory)
    memory.index()
    before = dump(client)
    memory.forget(fact, everywhere=True, dry_run=True)
    with pytest.raises(NotFoundError):
        memory.forget("missing", dry_run=True)
    for flag in ("everywhere", "dry_run"):
        with pytest.raises(InvalidInputError, match=flag):
            memory.forget(fact, **{flag: "no"})
    assert dump(client) == before


def test_a_full_server_can_still_forget_everywhere(server):
    with patient(server.url) as memory, server.client() as client:
        fact, _ = equal_rows_that_are_never_merged(memory)
        client.config_set("maxmemory", 1)
        assert len(memory.forget(fact, everywhere=True).erased) == 3


def test_everywhere_is_refused_in_an_outage_and_leaves_the_spool_as_it_is(server):
    server.kill()
    with patient(server.url) as memory:
        receipt = memory.ingest(PORTO)
        with pytest.raises(StoreUnavailableError):
            memory.forget(receipt.id, everywhere=True)
        assert memory.spooled() == 1


def before_the_erasing(memory, change):
    run = memory._store.run

    def change_first(script, *arguments, **options):
        if script == "forget":
            del memory._store.run
            change()
        return run(script, *arguments, **options)

    memory._store.run = change_first


def test_a_row_that_is_reverted_while_a_forget_is_being_planned_is_spared(memory):
    nuts, longer = ids(memory, NUTS, f"{PORTO} {NUTS}")
    before_the_erasing(memory, lambda: memory.revert(nuts))
    assert memory.forget(longer).erased == [longer]
    assert texts(memory) == [NUTS]


def test_todays_fact_is_spared_if_the_history_being_forgotten_goes_meanwhile(memory):
    old, copy = ids(memory, PORTO, PORTO)
    today = memory.ingest(PORTO, replaces=memory.ingest(BIKES, replaces=old).id).id
    before_the_erasing(memory, lambda: memory.discard(old))
    result = memory.forget(old)
    assert (result.erased, result.kept) == ([copy], [today])
