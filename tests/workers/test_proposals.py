"""Which of two texts replaces the other."""

import pytest

from memdesk import ConflictError

PORTO, LISBON = "User lives in Porto.", "User lives in Lisbon."


def said(text, year):
    return {"text": text, "created_at": f"{year}-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("writes", "latest"),
    [
        ([said(LISBON, 2025), said(PORTO, 2019)], LISBON),
        ([said(PORTO, 2019), said(LISBON, 2025)], LISBON),
        ([said(LISBON, 2025), said(PORTO, 2025)], PORTO),
        ([said(PORTO, 2025), said(LISBON, 2025), said(PORTO, 2025)], PORTO),
        ([said(PORTO, 2019), said(LISBON, 2025), said(PORTO, 2020)], LISBON),
        ([PORTO, LISBON, PORTO], PORTO),
    ],
)
def test_the_text_that_was_said_last_replaces_the_other(memory, writes, latest):
    memory.ingest_many(writes)
    [rehearsed] = memory.tidy(dry_run=True).proposals
    memory.review()
    memory.tidy()
    [proposal] = memory.proposals()
    assert (proposal.kind, proposal.text, proposal.id) == ("replace", latest, rehearsed.id)
    assert memory.accept(proposal).text == latest
    assert ([row.text for row in memory.rows()], memory.proposals()) == ([latest], [])


def test_saying_the_old_text_again_turns_an_open_proposal(memory):
    memory.ingest_many([PORTO, LISBON])
    [stale] = memory.tidy().proposals
    memory.ingest(PORTO)
    [turned] = memory.proposals()
    assert (stale.text, turned.text) == (LISBON, PORTO)
    with pytest.raises(ConflictError, match=turned.id):
        memory.accept(stale)
    memory.reject(stale)
    assert (len(list(memory.rows())), memory.proposals()) == (2, [])


def test_a_restored_proposal_keeps_its_direction_and_is_not_raised_twice(memory):
    memory.ingest_many([said(LISBON, 2025), said(PORTO, 2019)])
    memory.review()
    memory.restore(list(memory.export("default")), "copy")
    memory.tidy("copy")
    assert [proposal.text for proposal in memory.proposals("copy")] == [LISBON]
