"""Answers and undos that carry what a person saw, and the undoing of a rejection."""

import pytest

from memdesk import ConflictError, InvalidInputError, NotFoundError
from memdesk_store import verdicts
from memdesk_store.keys import scope_keys
from memdesk_store.limits import MAX_PROPOSALS
from tests.support.checks import assert_sound, dump, merge_as_synonym, stored_anywhere, texts

PORTO, LISBON, ROME = (f"User lives in {city}." for city in ("Porto", "Lisbon", "Rome"))
SHOWN = [PORTO, LISBON]
KEYS = scope_keys("default")


@pytest.fixture(autouse=True)
def _sound(memory):
    yield
    assert_sound(memory)


@pytest.fixture
def proposal(memory):
    memory.ingest_many(SHOWN)
    [proposal] = memory.tidy().proposals
    return proposal


def answer(memory, proposal, action, shown=SHOWN):
    if action == "reject":
        return memory.reject(proposal, shown=shown)
    return memory.accept(proposal, kind=action, shown=shown)


def before_the_script(memory, monkeypatch, write):
    """Has `write` happen once, after an answer has read the store and before its script runs."""
    run, waiting = memory._store.run, [write]

    def racing(name, *args, **options):
        if name == "resolve" and waiting:
            waiting.pop()()
        return run(name, *args, **options)

    monkeypatch.setattr(memory._store, "run", racing)


@pytest.mark.parametrize(("action", "left"), [("merge", [PORTO]), ("replace", [LISBON]), ("reject", SHOWN)])
def test_an_answer_to_what_was_shown_is_carried_out(memory, proposal, action, left):
    memory.ingest(LISBON)
    answer(memory, proposal, action)
    assert (texts(memory), memory.proposals()) == (left, [])


@pytest.mark.parametrize("action", ["merge", "replace", "reject"])
def test_an_answer_to_a_pair_that_has_turned_changes_nothing(memory, client, proposal, action):
    memory.ingest(PORTO)
    [turned], before = memory.proposals(), dump(client)
    with pytest.raises(ConflictError):
        answer(memory, proposal, action)
    assert dump(client) == before
    answer(memory, turned, action, SHOWN[::-1])
    assert memory.proposals() == []


def test_an_answer_without_what_was_shown_merges_a_turned_pair_as_it_is_now(memory, proposal):
    memory.ingest(PORTO)
    assert memory.accept(proposal, kind="merge").text == LISBON


@pytest.mark.parametrize("action", ["merge", "replace", "reject"])
@pytest.mark.parametrize("race", ["copy", "rewording", "discard"])
def test_a_pair_that_turns_just_before_the_script_is_refused(memory, proposal, monkeypatch, action, race):
    rewording = memory.ingest("Porto is where the user lives.")
    if race == "discard":
        again = memory.ingest_many([PORTO, LISBON])[1]
    writes = {
        "copy": lambda: memory.ingest(PORTO),
        "rewording": lambda: merge_as_synonym(memory, rewording.id, proposal.target_id),
        "discard": lambda: memory.discard(again.id),
    }
    before_the_script(memory, monkeypatch, writes[race])
    with pytest.raises(ConflictError):
        answer(memory, proposal, action)
    assert [each.text for each in memory.proposals()] == [PORTO]


def test_no_caller_replaces_the_wrong_way_round_in_a_race(memory, proposal, monkeypatch):
    before_the_script(memory, monkeypatch, lambda: memory.ingest(PORTO))
    with pytest.raises(ConflictError, match="said later"):
        memory.accept(proposal)
    assert texts(memory) == SHOWN


@pytest.mark.parametrize("write", [{"text": LISBON}, {"text": PORTO, "created_at": "2001-01-01T00:00:00Z"}])
def test_a_racing_write_that_leaves_the_order_is_no_obstacle(memory, proposal, monkeypatch, write):
    before_the_script(memory, monkeypatch, lambda: memory.ingest(**write))
    assert answer(memory, proposal, "replace").text == LISBON


@pytest.mark.parametrize("racing", [False, True])
def test_other_texts_under_the_same_ids_are_refused(memory, proposal, monkeypatch, racing):
    def begin_again():
        memory.forget_scope("default")
        memory.ingest_many([{"text": PORTO, "id": proposal.target_id}, {"text": ROME, "id": proposal.row_id}])
        assert memory.tidy().proposals[0].id == proposal.id

    if racing:
        before_the_script(memory, monkeypatch, begin_again)
    else:
        begin_again()
    with pytest.raises(ConflictError, match="as it was shown"):
        answer(memory, proposal, "merge")
    assert texts(memory) == [PORTO, ROME]


@pytest.mark.parametrize("shown", ["ab", [], [PORTO], [PORTO, 1], [*SHOWN, ROME], 2])
def test_what_was_shown_must_be_two_texts(memory, proposal, shown):
    with pytest.raises(InvalidInputError, match="shown"):
        memory.accept(proposal, shown=shown)


def test_a_proposal_has_the_time_at_which_each_text_was_last_said(memory):
    said = [(PORTO, 2019), (LISBON, 2021), (PORTO, 2023)]
    memory.ingest_many([{"text": text, "created_at": f"{year}-01-01T00:00:00Z"} for text, year in said])
    memory.tidy()
    [each] = memory.proposals()
    assert (each.text, each.last_seen_at.year, each.target_last_seen_at.year) == (PORTO, 2023, 2021)


@pytest.mark.parametrize("order", [1, -1])
def test_an_undone_rejection_is_as_if_it_had_not_been(memory, client, proposal, order):
    before, states = memory.proposals(), client.hkeys(KEYS["states"])
    pair = [proposal.row_id, proposal.target_id][::order]
    memory.reject(proposal)
    memory.reopen(*pair)
    assert (memory.proposals(), client.exists(KEYS["bans"])) == (before, 0)
    assert not any(b"rejected" in state for state in client.hmget(KEYS["states"], states))
    assert [entry.decision for entry in memory.history(pair[0])][-2:] == ["keep", "reopen"]
    with pytest.raises(NotFoundError, match="no rejection"):
        memory.reopen(*pair)
    assert memory.accept(proposal, kind="merge").merged_from == [proposal.row_id]


def test_a_rejection_can_be_undone_after_a_restore(memory, proposal):
    before = memory.proposals()
    memory.reject(proposal)
    memory.restore(list(memory.export("default")), "copy")
    memory.reopen(proposal.row_id, proposal.target_id, "copy")
    assert (memory.proposals("copy"), memory.proposals()) == (before, [])


def test_the_ban_of_a_revert_is_never_lifted(memory, proposal):
    memory.reject(proposal)
    memory.reopen(proposal.row_id, proposal.target_id)
    memory.accept(proposal, kind="merge")
    memory.revert(proposal.row_id)
    with pytest.raises(NotFoundError):
        memory.reopen(proposal.row_id, proposal.target_id)
    assert not merge_as_synonym(memory, proposal.row_id, proposal.target_id)


@pytest.mark.parametrize("since", ["replaced", "forgotten", "banned"])
def test_a_rejection_that_has_been_overtaken_stays(memory, client, proposal, since):
    memory.reject(proposal)
    if since == "replaced":
        memory.update(proposal.row_id, text=ROME)
    elif since == "forgotten":
        memory.forget(proposal.target_id)
        assert not stored_anywhere(client, PORTO)
    else:
        third = memory.ingest("The user's home is by the Douro.").id
        assert merge_as_synonym(memory, third, proposal.row_id)
        memory.revert(third)
        assert merge_as_synonym(memory, third, proposal.target_id)
    memory.stats()
    before = dump(client)
    with pytest.raises(NotFoundError if since == "forgotten" else ConflictError):
        memory.reopen(proposal.row_id, proposal.target_id)
    assert dump(client) == before


def test_a_reopened_proposal_gets_a_place_in_a_full_list(memory, proposal):
    memory.reject(proposal)
    ids = [each.id for each in memory.ingest_many([f"Hive {n} is full." for n in range(21)])]
    planned = [verdicts.PlannedProposal(a, b, "merge", "similar", 1.0) for a in ids for b in ids if a < b]
    verdicts.settle(memory._store, KEYS, [verdicts.Verdict(ids[0], proposals=planned)], "run")
    memory.reopen(proposal.row_id, proposal.target_id)
    found = [each.id for each in memory.proposals()]
    assert (len(found), proposal.id in found) == (MAX_PROPOSALS, True)


def test_a_row_that_is_a_copy_and_a_replacement_has_either_undone(memory):
    porto, rome = memory.ingest_many([PORTO, ROME])
    new = memory.ingest(ROME, replaces=porto.id)
    assert [row.id for row in memory.replaced(new.id)] == [porto.id]
    assert memory.revert(new.id, merged_into=rome.id).id == new.id
    assert texts(memory) == [ROME, ROME]
    assert memory.revert(porto.id, superseded_by=new.id).status == "active"
    assert memory.replaced(new.id) == []


def test_an_undo_of_a_link_that_is_no_longer_there_changes_nothing(memory, client):
    porto = memory.ingest(PORTO)
    lisbon = memory.ingest(LISBON, replaces=porto.id)
    rome = memory.ingest(ROME, replaces=lisbon.id)
    memory.revert(lisbon.id, superseded_by=rome.id)
    before = dump(client)
    for id, link in [
        (lisbon.id, {"superseded_by": rome.id}),  # Without the link, this would bring Porto back.
        (lisbon.id, {"merged_into": rome.id}),
        (porto.id, {"superseded_by": rome.id}),
    ]:
        with pytest.raises(ConflictError):
            memory.revert(id, **link)
    with pytest.raises(InvalidInputError):
        memory.revert(porto.id, merged_into=rome.id, superseded_by=lisbon.id)
    assert dump(client) == before


@pytest.mark.parametrize(("old", "active"), [(PORTO.lower(), [PORTO.lower(), PORTO]), (PORTO, [PORTO])])
def test_a_correction_of_case_stays_when_the_old_text_comes_back(memory, old, active):
    first = memory.ingest(old)
    memory.ingest(PORTO, replaces=first.id)
    memory.revert(first.id)
    memory.review()
    memory.tidy()
    assert texts(memory) == active


def test_an_update_of_a_row_that_is_not_as_expected_is_refused(memory):
    porto = memory.ingest(PORTO)
    expected = {"id": porto.id, "status": "active"}
    memory.update(porto.id, text=LISBON, expected=expected)
    with pytest.raises(ConflictError):
        memory.update(porto.id, text=ROME, expected=expected)
    assert texts(memory) == [LISBON]


def test_forgetting_a_drawn_fact_everywhere_erases_the_shorter_rows_that_its_dry_run_names(memory):
    both = f"{PORTO} User owns two bicycles."
    shorter = memory.ingest("User owns two bicycles.")
    memory.add("I am in Porto, with my two bikes.")
    memory._backend.extractor = lambda messages, known: [{"text": both, "sources": [messages[0].id]}]
    memory.extract()
    fact = memory.get(shorter.id).merged_into
    foreseen = memory.forget(fact, everywhere=True, dry_run=True)
    assert sorted(memory.forget(fact, everywhere=True).erased) == sorted(foreseen.erased)
    assert texts(memory, status=None) == []
