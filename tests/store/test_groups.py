"""Merge, revert and replace."""

import pytest

from memdesk import ConflictError, NotFoundError
from memdesk_store import verdicts
from memdesk_store.keys import scope_keys
from memdesk_store.limits import MAX_GROUP_TEXTS
from tests.support.checks import assert_sound, merge_as_synonym, texts

PORTO, BIKES, CHEMISTRY = "User lives in Porto.", "User owns two bicycles.", "User teaches chemistry."
NINE, TEN = "Stand-up is at 9.", "Stand-up is at 10."


@pytest.fixture(autouse=True)
def _sound_afterwards(memory):
    yield
    assert_sound(memory)


def test_a_survivor_answers_for_its_group_and_revert_restores_both(memory):
    a = memory.ingest(PORTO, tags=["travel"], importance=0.2, metadata={"n": 2**70, "empty": []}).id
    b = memory.ingest(PORTO, tags=["health"], importance=0.9).id
    survivor = memory.get(a)
    assert (survivor.tags, survivor.importance, survivor.merged_from) == (["travel", "health"], 0.9, [b])
    assert survivor.last_seen_at == memory.get(b).created_at > survivor.created_at
    memory.revert(b)
    assert [(row.tags, row.importance, row.metadata) for row in memory.rows()] == [
        (["travel"], 0.2, {"n": 2**70, "empty": []}),
        (["health"], 0.9, {}),
    ]


def test_links_are_never_flattened_and_a_copy_attaches_to_the_first_row(memory):
    short, middle, long = (
        memory.ingest(text).id for text in (PORTO, f"{PORTO} {BIKES}", f"{PORTO} {BIKES} {CHEMISTRY}")
    )
    copy = memory.ingest(PORTO)
    assert (memory.get(copy.id).merged_into, copy.survivor_id) == (short, long)
    assert memory.get(short).merged_into == middle
    memory.revert(middle)
    assert memory.get(copy.id).survivor_id == middle


def test_reverted_rows_do_not_rejoin_through_a_third_row_or_a_fresh_copy(memory):
    short, longer = memory.ingest(PORTO).id, memory.ingest(f"{PORTO} {BIKES}").id
    memory.revert(short)
    assert memory.ingest(PORTO).survivor_id == short
    memory.ingest(f"{PORTO} {BIKES} {CHEMISTRY}")
    memory.review(), memory.tidy()
    assert memory.get(short).survivor_id != memory.get(longer).survivor_id


def test_a_group_is_absorbed_only_if_every_text_in_it_matches(memory):
    memory.ingest("User owns two old bicycles."), memory.ingest("User owns two old bicycle.")
    memory.review()
    memory.accept(memory.proposals()[0])
    assert memory.ingest(f"{PORTO} User owns two old bicycles.").reason == "uncertain"
    memory.review()
    assert len(texts(memory)) == 2


def test_a_large_group_is_read_whole(memory):
    ids = [receipt.id for receipt in memory.ingest_many([PORTO] * 1300)]
    assert memory.get(ids[0]).merged_from == ids[1:]
    assert sorted(memory.forget(ids[700]).erased) == sorted(ids)


def test_a_fact_that_returns_after_a_replacement_is_active(memory):
    first = memory.ingest(NINE)
    second = memory.ingest(TEN, replaces=first.id)
    third = memory.ingest(NINE, replaces=second.id)
    assert [row.id for row in memory.rows()] == [third.id]
    assert texts(memory, status="superseded") == [NINE, TEN]
    assert memory.get(first.id).superseded_by == second.id


@pytest.mark.parametrize("named", ["old", "copy", "new"])
def test_a_replacement_is_reverted_by_any_of_its_rows(memory, named):
    memory.ingest(NINE, id="old"), memory.ingest(NINE, id="copy")
    memory.ingest(TEN, id="new", replaces="copy")
    assert texts(memory, status="superseded") == [NINE, NINE]
    assert memory.revert(named).id == "old"
    assert (texts(memory), texts(memory, status="merged")) == ([NINE, TEN], [NINE])


def test_a_replacement_by_a_copy_is_reverted_by_that_copy(memory):
    old = memory.ingest(NINE)
    memory.ingest(TEN)
    memory.revert(memory.ingest(TEN, replaces=old.id).id)
    assert texts(memory) == [NINE, TEN]


def test_restoring_a_text_that_was_said_again_leaves_one_active(memory):
    old = memory.ingest(NINE)
    memory.ingest(TEN, replaces=old.id), memory.ingest(NINE)
    memory.revert(old.id)
    assert texts(memory) == [NINE, TEN]


def test_replacing_a_part_of_a_longer_row_is_refused_by_name(memory):
    short, longer = memory.ingest(PORTO), memory.ingest(f"{PORTO} {BIKES}")
    with pytest.raises(ConflictError, match=longer.id):
        memory.ingest("User lives in Lisbon.", replaces=short.id)
    assert memory.stats().rows.total == 2


def test_a_row_is_replaced_only_once(memory):
    old = memory.ingest(NINE)
    new = memory.ingest(TEN, replaces=old.id)
    with pytest.raises(ConflictError, match=new.id):
        memory.ingest("Stand-up is at 11.", replaces=old.id)


def test_a_replacement_that_contains_the_old_text_does_not_merge_with_it(memory):
    old = memory.ingest(PORTO)
    assert memory.ingest(f"{PORTO} {BIKES}", replaces=old.id).decision == "create"
    assert memory.get(old.id).status == "superseded"


def test_reverting_an_unmerged_row_is_refused(memory):
    with pytest.raises(ConflictError, match="nothing to revert"):
        memory.revert(memory.ingest(PORTO).id)


@pytest.fixture
def proposal(memory):
    memory.ingest("The boiler service is on 21 May.", id="old")
    memory.ingest("The boiler service is on 27 May.", id="new")
    memory.review()
    (proposal,) = memory.proposals()
    assert (proposal.row_id, proposal.target_id, len(texts(memory))) == ("new", "old", 2)
    return proposal


@pytest.mark.parametrize(("kind", "stays", "goes"), [("merge", "old", "new"), ("replace", "new", "old")])
def test_an_accepted_proposal_can_be_reverted(memory, proposal, kind, stays, goes):
    assert memory.accept(proposal.id, kind=kind).id == stays
    assert ([row.id for row in memory.rows()], memory.proposals()) == ([stays], [])
    memory.revert(goes)
    assert len(texts(memory)) == 2


def test_a_rejected_proposal_is_not_raised_again(memory, proposal):
    memory.reject(proposal)
    assert memory.tidy().proposals == memory.proposals() == []
    with pytest.raises(NotFoundError):
        memory.accept(proposal)


def test_history_tells_a_rows_story_without_its_text(memory):
    first, copy = memory.ingest(PORTO), memory.ingest(PORTO)
    memory.revert(copy.id), memory.ingest(BIKES, replaces=copy.id), memory.forget(copy.id)
    story = [entry.action for entry in memory.history(copy.id)]
    assert story == ["memory.ingest.gate", "memory.revert", "memory.replace", "memory.forget"]
    assert memory.history(copy.id)[0].target_id == first.id
    assert "porto" not in repr(memory.audit()).lower()


NUTS, LISBON = "User is allergic to nuts.", "User lives in Lisbon."


def test_replacing_a_longer_row_brings_back_what_was_written_on_its_own(memory):
    nuts, copy, longer = (each.id for each in memory.ingest_many([NUTS, NUTS, f"{PORTO} {NUTS}"]))
    receipt = memory.ingest(LISBON, id="new", replaces=longer)
    assert receipt.reactivated == memory.ingest(LISBON, id="new", replaces=longer).reactivated == [nuts]
    assert (texts(memory), memory.get(copy).survivor_id) == ([NUTS, LISBON], nuts)
    assert (texts(memory, status="superseded"), memory.stats().pending) == ([f"{PORTO} {NUTS}"], 1)
    assert (memory.history(nuts)[-1].decision, memory.search("allergy")[0].id) == ("release", nuts)


def test_a_rewording_goes_with_the_replaced_row_but_not_what_it_contained(memory):
    longer = memory.ingest(f"{PORTO} {NUTS}").id
    bikes, reworded = (each.id for each in memory.ingest_many([BIKES, f"User teaches chemistry. {BIKES}"]))
    assert merge_as_synonym(memory, reworded, longer)
    assert memory.ingest(LISBON, replaces=longer).reactivated == [bikes]
    assert memory.get(reworded).status == "superseded"


def test_an_accepted_replacement_brings_it_back_too(memory):
    memory.ingest(NUTS)
    old, new = memory.ingest(f"{PORTO} {NUTS}").id, memory.ingest(LISBON).id
    proposal = verdicts.PlannedProposal(new, old, "replace", "value", 0.9)
    verdicts.settle(memory._store, scope_keys("default"), [verdicts.Verdict(new, [], [proposal])], "run")
    memory.accept(memory.proposals()[0])
    assert texts(memory) == [NUTS, LISBON]


def test_reverting_the_replacement_puts_back_only_the_rows_that_have_not_changed(memory):
    nuts, bikes, longer = (each.id for each in memory.ingest_many([NUTS, BIKES, f"{PORTO} {NUTS} {BIKES}"]))
    new = memory.ingest(LISBON, replaces=longer)
    assert merge_as_synonym(memory, memory.ingest("User has a pair of bikes.").id, bikes)
    memory.revert(new.id)
    assert (memory.get(nuts).merged_into, memory.get(bikes).status) == (longer, "active")


def test_a_group_takes_no_more_distinct_texts_than_the_limit_but_any_number_of_copies(memory):
    first, *others = (
        each.id for each in memory.ingest_many(f"Wording {n}" for n in range(MAX_GROUP_TEXTS + 1))
    )
    assert [merge_as_synonym(memory, id, first) for id in others] == [True] * (MAX_GROUP_TEXTS - 1) + [False]
    assert memory.ingest("Wording 7").survivor_id == first


def test_review_merges_what_came_back_into_a_replacement_that_says_it_again(memory):
    _, nuts, longer = (each.id for each in memory.ingest_many([PORTO, NUTS, f"{PORTO} {NUTS}"]))
    new = memory.ingest(f"{BIKES} {NUTS}", replaces=longer)
    memory.review()
    assert (memory.get(nuts).merged_into, texts(memory)) == (new.id, [PORTO, f"{BIKES} {NUTS}"])
