"""Changing a memory in place, or by a new text."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from memdesk import ConflictError, InvalidInputError, NotFoundError, StoreUnavailableError
from tests.gate.outages import patient
from tests.support.checks import assert_sound, dump, end_ttl, texts

PORTO, LISBON, MADRID = (f"User lives in {city}." for city in ("Porto", "Lisbon", "Madrid"))
GIVEN = {"tags": ["home"], "importance": 0.9, "metadata": {"app": 1}}


def attributes(row):
    return {name: getattr(row, name) for name in GIVEN}


@pytest.mark.parametrize("text", [..., PORTO, LISBON])
@pytest.mark.parametrize(
    "change",
    [{}, {"tags": ["old"]}, {"importance": 0.1}, {"metadata": {"b": 2}}, {"tags": [], "metadata": {}}],
)
def test_what_is_left_out_is_kept(memory, text, change):
    id = memory.ingest(PORTO, **GIVEN).id
    row = memory.update(id, text=text, **change)
    assert (attributes(row), row.id == id, list(memory.rows())) == (GIVEN | change, text != LISBON, [row])
    assert_sound(memory)


def test_search_follows_an_edit(memory):
    id = memory.ingest(PORTO, **GIVEN).id
    memory.index()
    memory.update(id, tags=["old"], metadata=None)
    filters = [{"tags": ["old"]}, {"tags": ["home"]}, {"where": {"app": 1}}, {}]
    assert [len(memory.search("Porto", **each)) for each in filters] == [1, 0, 0, 1]
    assert memory.history(id)[-1].action == "memory.update"
    assert_sound(memory)


def test_an_old_id_leads_to_the_current_version_and_a_revert_goes_back(memory):
    first = memory.ingest(PORTO, **GIVEN).id
    second, third = memory.update(first, text=LISBON), memory.update(first, text=MADRID)
    assert memory.update(first, tags=["new"]).id == third.id == memory.get(second.id).superseded_by
    memory.forget(third.id)
    with pytest.raises(NotFoundError, match="has been erased"):
        memory.update(first, tags=["new"])
    assert attributes(memory.revert(second.id)) == GIVEN
    assert memory.update(first).id == second.id


def test_a_new_text_that_is_stored_already_joins_that_row(memory):
    lisbon, porto = memory.ingest(LISBON).id, memory.ingest(PORTO, tags=["home"]).id
    assert memory.update(porto, text=LISBON).survivor_id == lisbon
    assert memory.get(lisbon).tags == ["home"]
    assert memory.update(porto, tags=["new"]).id == lisbon


@pytest.mark.parametrize("copies", [1, 60])
def test_an_edit_speaks_for_the_copies_that_a_row_has_and_a_revert_loses_nothing(memory, client, copies):
    id = memory.ingest(PORTO).id
    copy = memory.ingest_many([{"text": PORTO, **GIVEN}] * copies)[-1].id
    row = memory.update(id, tags=["new"], importance=0.2)
    assert (row.tags, row.importance) == (["new"], 0.2)
    memory.ingest(PORTO, tags=["later"], importance=0.3)
    exported = list(memory.export())
    client.flushall()
    memory.restore(exported)
    assert (memory.get(id).tags, memory.get(id).importance) == (["new", "later"], 0.3)
    assert attributes(memory.revert(copy)) == GIVEN
    assert_sound(memory)


@pytest.mark.parametrize("copies", [1, 60])
def test_a_later_copy_counts_though_it_has_the_tags_of_overruled_ones(memory, copies):
    id = memory.ingest(PORTO).id
    memory.ingest_many([{"text": PORTO, "tags": ["home"]}] * copies)
    memory.update(id, tags=["new"])
    memory.ingest(PORTO, tags=["home"], created_at="2020-01-01T00:00Z")
    assert memory.get(id).tags == ["new", "home"]


def test_a_new_text_replaces_a_whole_group_and_inherits_from_it(memory):
    first, copy = (memory.ingest(PORTO, tags=[tag]).id for tag in "ab")
    row = memory.update(copy, text=LISBON)
    assert (row.tags, texts(memory, status="superseded")) == (["a", "b"], [PORTO, PORTO])
    assert memory.revert(row.id).id == first


def test_a_ttl_is_set_kept_inherited_and_cleared(memory, client):
    id = memory.ingest(PORTO).id
    ends = memory.update(id, ttl=timedelta(days=1)).expires_at
    assert memory.update(id, tags=["home"]).expires_at == ends is not None
    assert abs(memory.update(id, text=LISBON).expires_at - ends) < timedelta(hours=1)
    assert memory.update(id, ttl=None).expires_at is None
    end_ttl(client, memory.update(id, ttl=60).id)
    assert texts(memory) == []


def test_a_new_text_does_not_expire_if_a_copy_of_the_old_one_did_not(memory):
    id = memory.ingest(PORTO, ttl=60).id
    memory.ingest(PORTO)
    assert memory.update(id, text=LISBON).expires_at is None


@pytest.mark.parametrize("change", [{"tags": ["new"]}, {"text": LISBON}])
def test_a_retry_of_the_first_write_or_of_the_update_undoes_nothing(memory, client, change):
    memory.ingest(PORTO, id="home", **GIVEN)
    row, before = memory.update("home", **change), dump(client)
    memory.ingest(PORTO, id="home", **GIVEN)
    assert dump(client) == before
    assert memory.update("home", **change) == row


@pytest.mark.parametrize("change", [{"tags": ["new"]}, {"metadata": {"b": 2}}, {"importance": 0.1}])
def test_an_edit_just_before_a_new_text_lands_is_inherited(memory, monkeypatch, change):
    def overtaken(write):
        monkeypatch.delattr(memory._backend.intake, "submit_unspooled")
        memory.update(id, **change)
        return memory._backend.intake.submit_unspooled(write)

    id = memory.ingest(PORTO, **GIVEN).id
    monkeypatch.setattr(memory._backend.intake, "submit_unspooled", overtaken)
    assert attributes(memory.update(id, text=LISBON)) == GIVEN | change


def test_updates_at_once_all_count_and_leave_one_current_version(url):
    changes = [{"text": LISBON}, *({name: value} for name, value in GIVEN.items()), {"text": MADRID}]
    with patient(url) as memory, ThreadPoolExecutor(len(changes)) as pool:
        for scope in "abcdefgh":
            id = memory.ingest(PORTO, scope).id
            for done in [pool.submit(memory.update, id, scope, **change) for change in changes]:
                done.result()
            assert [attributes(row) for row in memory.rows(scope)] == [GIVEN]
            assert sorted(texts(memory, scope, None)) == [LISBON, MADRID, PORTO]


def test_a_message_takes_new_tags_and_no_new_text(memory):
    [id] = memory.add([{"role": "user", "name": "Kim", "content": "Hello."}], session="s").message_ids
    row = memory.update(id, tags=["greeting"])
    assert (row.kind, row.speaker, row.session, row.tags) == ("message", "Kim", "s", ["greeting"])
    with pytest.raises(ConflictError, match="is a message"):
        memory.update(id, text="Goodbye.")


@pytest.mark.parametrize(
    "change",
    [{"text": " "}, {"text": None}, {"tags": "a"}, {"importance": None}, {"ttl": 0}, {"metadata": 1}],
)
def test_a_bad_change_is_named_and_changes_nothing(memory, client, change):
    id, before = memory.ingest(PORTO).id, dump(client)
    with pytest.raises(InvalidInputError, match=next(iter(change))):
        memory.update(id, **change)
    assert dump(client) == before


def test_an_update_is_not_spooled(server):
    with patient(server.url) as memory, server.client() as client:
        id = memory.ingest(PORTO).id
        client.config_set("min-replicas-to-write", 1)
        with pytest.raises(StoreUnavailableError):
            memory.update(id, text=LISBON)
        assert memory.spooled() == 0
        with pytest.raises(StoreUnavailableError):
            memory.update(memory.ingest(MADRID).id, tags=["spooled"])


def test_a_new_text_keeps_a_start_that_is_still_to_come(memory):
    acme = memory.ingest("User works at Acme.", valid_from="2020-01-01T00:00Z")
    beta = memory.ingest("User works at Beta.", replaces=acme.id, valid_from="2099-06-01T00:00Z")
    assert memory.update(beta.id, text="User works at Betta.").valid_from.year == 2099
    lives = memory.ingest("User lives in Porto.", valid_from="2020-01-01T00:00Z")
    assert memory.update(lives.id, text="User lives in Rome.").valid_from.year > 2020
