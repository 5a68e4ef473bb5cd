"""A merge groups texts and hides none."""

import pytest

from memdesk_store import rows

STEM = "The quarterly budget report for the northern office is stored in the blue"
FOLDER, BINDER, DRAWER = (f"{STEM} {place}." for place in ("folder", "binder", "drawer"))


@pytest.fixture
def merged(memory):
    """The id of the last text that was merged into FOLDER."""
    for text in (FOLDER, BINDER, DRAWER):
        receipt = memory.ingest(text)
        memory.review()
        for proposal in memory.proposals():
            memory.accept(proposal, kind="merge")
    return receipt.id


def test_the_other_texts_come_best_match_first_until_a_revert(memory, merged):
    memory.ingest_many([FOLDER, BINDER.lower()])
    for query, wanted in (("binder", [BINDER, DRAWER]), ("drawer", [DRAWER, BINDER])):
        assert [(hit.text, hit.wordings) for hit in memory.search(query)] == [(FOLDER, wanted)]
    memory.revert(merged)
    assert {hit.text: hit.wordings for hit in memory.search("budget")} == {FOLDER: [BINDER], DRAWER: []}


def test_equal_and_contained_texts_are_left_out(memory):
    memory.ingest_many(["User has a dog.", "user has a dog", "User has a dog. User lives in Porto."])
    [hit] = memory.search("dog")
    assert (hit.merge_count, hit.wordings) == (2, [])


def test_no_text_of_a_copy_is_read(memory, merged, monkeypatch):
    memory.ingest_many([BINDER] * 200)
    memory.index()
    asked, real = [], rows.read
    monkeypatch.setattr(rows, "read", lambda store, scope, ids: asked.extend(ids) or real(store, scope, ids))
    assert memory.search("binder")[0].wordings == [BINDER, DRAWER]
    assert len(asked) == 2
