"""An outage between a desk's commit and the read that makes up the call's answer."""

import pytest

from memdesk import StoreUnavailableError
from memdesk_store.desks import DeskStore
from tests.gate.outages import patient

NOTE = "The ferry to Tallinn leaves at noon."


@pytest.mark.parametrize("call", ["put", "preload"])
def test_a_call_that_raised_after_its_commit_acts_once_when_made_again(server, monkeypatch, call):
    commit = DeskStore.commit

    def commit_then_kill(*arguments):
        committed = commit(*arguments)
        server.kill()
        return committed

    with patient(server.url) as memory:
        memory.ingest(NOTE)
        desk = memory.desk("session")
        with monkeypatch.context() as patch:
            patch.setattr(DeskStore, "commit", commit_then_kill)
            with pytest.raises(StoreUnavailableError):
                getattr(desk, call)(NOTE)
        server.start()
        answer = getattr(desk, call)(NOTE)
        [item] = desk.items()
        assert answer == (item if call == "put" else [item])
        assert desk.put(NOTE).ref != item.ref
