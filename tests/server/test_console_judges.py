"""What a judge merges and proposes, seen and answered in the console."""

import json

import pytest
from playwright.sync_api import expect

from memdesk import Memory, Settings
from memdesk_recall.embedders import DEFAULT_MODEL as EMBEDDER
from memdesk_workers.judge.network import DEFAULT_MODEL as JUDGE
from tests.support.browser import heading, sign_in
from tests.support.checks import texts
from tests.support.completions import completion
from tests.support.console import confirm
from tests.support.models import Endpoint
from tests.support.services import MODEL

pytestmark = pytest.mark.browser

SAME = ["User is allergic to peanuts.", "User has a peanut allergy."]
CHANGED = ["User works as a nurse at the clinic.", "User quit working as a nurse at the clinic."]
UNSURE = ["Mara often goes swimming in the lake.", "Mara often goes bathing in the lake."]


def undo_the_merge(page, memory):
    page.get_by_role("link", name="Memories").click()
    page.get_by_role("link", name="1 merge").click()
    expect(page.get_by_label("Group")).to_contain_text("A model found that the two say the same")
    confirm(page, "Undo merge")
    expect(page.get_by_label("History")).to_contain_text("Merge undone")
    assert memory.tidy().merges == []


@pytest.mark.model
@pytest.mark.timeout(1800)  # The first run downloads the models.
def test_the_real_judge_s_proposal_is_accepted_and_its_merge_undone(page, token, memory, url):
    pytest.importorskip("sentence_transformers")
    with Memory(url, settings=Settings(embedder=EMBEDDER, judge=JUDGE, gate_budget_ms=5000)) as judged:
        judged.ingest_many([*SAME, *CHANGED])
        report = judged.tidy()
        assert (report.model, len(report.merges)) == (JUDGE, 1)
        sign_in(page, token, "proposals")
        expect(page.locator(".sides .text")).to_have_text(CHANGED)
        expect(page.get_by_text("A model finds that the later one makes the earlier untrue.")).to_be_visible()
        page.keyboard.press("a")
        expect(heading(page, "Nothing to decide")).to_be_visible()
        undo_the_merge(page, judged)
    assert texts(memory) == [*SAME, CHANGED[1]]


def test_an_endpoint_s_proposals_are_answered_and_its_merge_undone(page, token, memory, url):
    relations = {tuple(SAME): "same", tuple(CHANGED): "replaces", tuple(UNSURE): "unsure"}

    def answer(request):
        notes = json.loads(request["messages"][-1]["content"])
        relation = relations.get((notes["first"], notes["second"]), "different")
        return completion(json.dumps({"relation": relation}))

    with (
        Endpoint(answer=answer) as endpoint,
        Memory(url, settings=Settings(judge=f"openai:{MODEL}", openai_base_url=endpoint.url)) as judged,
    ):
        memory.ingest_many([*SAME, *CHANGED, *UNSURE])
        judged.tidy()
        proposals = memory.proposals()
        assert {each.reason for each in proposals} == {"contradiction", "unsure"}
        sign_in(page, token, "proposals")
        for each in proposals:
            expect(page.locator(".sides .text")).to_have_text([each.target_text, each.text])
            expect(page.locator(".comparison > header")).to_contain_text("A model finds")
            page.keyboard.press("a" if each.kind == "replace" else "r")
        expect(heading(page, "Nothing to decide")).to_be_visible()
        undo_the_merge(page, judged)
    assert (texts(memory), endpoint.refusals) == ([*SAME, CHANGED[1], *UNSURE], [])
