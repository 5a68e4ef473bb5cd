import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from memdesk import ConflictError, Memory, NotFoundError, Settings
from memdesk_recall import index
from memdesk_store import rows, work
from memdesk_store.keys import scope_keys
from memdesk_text import terms
from memdesk_workers.candidates import MAX_CANDIDATES, shortlists, subjects
from tests.support.checks import assert_sound, end_ttl, stored_anywhere
from tests.support.models import Topics

SCOPE = scope_keys("default")


def ids(memory, query, **options):
    return [hit.id for hit in memory.search(query, **options)]


@pytest.mark.parametrize("how", ["forget", "ttl", "scope"])
def test_erasing_leaves_no_word_and_no_vector(url, client, how):
    with Memory(url, embedder=Topics()) as memory:
        secret = memory.ingest("Garden quokka", tags=["wombat"], ttl=600)
        memory.ingest_many([f"Garden bed {number}" for number in range(300)])
        assert ids(memory, "quokka")[0] == secret.id
        if how == "forget":
            memory.forget(secret.id)
        elif how == "ttl":
            end_ttl(client, secret.id)
            memory.stats()
        else:
            memory.forget_scope("default")
            assert client.keys(SCOPE.prefix + "*") == []
        assert not stored_anywhere(client, "quokka")
        assert not stored_anywhere(client, "wombat")
        assert secret.id not in ids(memory, "garden quokka", limit=400)
        assert_sound(memory)


def test_a_copy_is_found_once_the_first_write_has_expired(memory, client):
    first, copy = memory.ingest("Mira keeps bees.", ttl=600), memory.ingest("Mira keeps bees.", tags=["farm"])
    assert ids(memory, "bees") == [first.id]
    end_ttl(client, first.id)
    assert ids(memory, "bees", tags=["farm"]) == [copy.id]
    assert_sound(memory)


@pytest.mark.parametrize("whole_scope", [False, True])
def test_a_row_erased_in_mid_batch_is_not_indexed(memory, client, monkeypatch, whole_scope):
    memory.ingest("A quokka.", id="a")
    real = rows.read

    def read_then_erase(*arguments):
        monkeypatch.setattr(rows, "read", real)
        found = real(*arguments)
        if whole_scope:
            memory.forget_scope("default")
        else:
            memory.forget("a")
        memory.ingest("A wombat.", id="b" if not whole_scope else "a")
        return found

    monkeypatch.setattr(rows, "read", read_then_erase)
    memory.index()
    assert not stored_anywhere(client, "quokka")
    assert len(ids(memory, "wombat")) == 1


def test_several_indexers_keep_up_with_every_kind_of_edit(memory):
    rng, written, words = random.Random(0), [], ["apple", "birch", "cedar", "daisy", "elder"]

    def edit():
        for _ in range(600):
            text = " ".join(f"Mira likes {word}." for word in rng.sample(words, rng.randint(1, 2)))
            with suppress(ConflictError, NotFoundError):
                if written and rng.random() < 0.35:
                    rng.choice([memory.revert, memory.revert, memory.forget])(rng.choice(written[-20:]))
                else:
                    old = rng.choice(written) if written and rng.random() < 0.1 else None
                    written.append(memory.ingest(text, tags=[rng.choice("xyz")], replaces=old).id)

    def search():
        while not editing.done():
            memory.search("apple", limit=1, tags=["x"])

    with ThreadPoolExecutor() as pool:
        editing = pool.submit(edit)
        for task in [editing, *(pool.submit(search) for _ in range(3))]:
            task.result()
    stored = list(memory.rows(status=None))
    for word in words:
        holders = {row.survivor_id for row in stored if word in row.text}
        assert set(ids(memory, word, limit=999, history=True)) == holders
        tagged = {row.id for row in memory.rows() if row.id in holders and "x" in row.tags}
        assert {
            id for at in range(len(tagged) + 1) for id in ids(memory, word, limit=1, offset=at, tags=["x"])
        } == tagged
    assert_sound(memory)


@pytest.mark.parametrize("fault", [("CONFIG", "SET", "maxmemory", 1), ("REPLICAOF", "127.0.0.1")])
def test_a_server_that_takes_no_writes_is_still_searched(server, fault):
    model = Topics()
    with Memory(server.url, settings=Settings(gate_budget_ms=5000), embedder=model) as memory:
        dog = memory.ingest("Mira has a dog.")
        memory.index()
        car = memory.ingest("Mira sold her car.", tags=["money"])
        with server.client() as client:
            client.execute_command(*fault, *([server.port] if fault[0] == "REPLICAOF" else []))
        assert ids(memory, "sold", tags=["money"]) == [car.id]
        assert ids(memory, "puppy") == [dog.id]
        assert "Mira sold her car." not in model.seen


def test_a_new_analyser_rebuilds_the_index_and_the_old_one_leaves_it_alone(memory, client, monkeypatch):
    memory.ingest("Mira keeps bees.")
    memory.index()
    with monkeypatch.context() as newer:
        newer.setattr(terms, "VERSION", terms.VERSION + 1)
        newer.setattr(terms, "analyse", lambda text: (["novel"], []))
        memory.index()
    late = memory.ingest("Lena keeps goats.")
    assert ids(memory, "goats") == [late.id]
    assert client.hkeys(SCOPE["postings"]) == [b"novel"]


def test_a_scope_is_due_until_it_is_indexed(memory):
    assert not memory.ingest("Mira keeps bees.").queued
    work.claim(memory._store, SCOPE, 1, 60, 1)
    assert work.take_due(memory._store, "due", 0) == [SCOPE.digest]
    memory.review()
    assert index.state(memory._store, SCOPE).current
    assert work.take_due(memory._store, "due", 0) == []


def test_candidates_come_from_all_history_likeliest_first(url):
    with Memory(url, embedder=Topics()) as memory:
        by_words, by_meaning, *_, row = memory.ingest_many(
            [
                "The user walks Rex in Porto with another dog.",
                "Somebody exercises a puppy.",
                *(f"The user filed form {number}." for number in range(500)),
                "In Porto the user walks a dog called Rex.",
            ]
        )
        memory.index()
        batch = list(subjects(memory._store, SCOPE, [row.id]).values())
        [found] = shortlists(memory._store, SCOPE, batch, memory._backend.vectors)
        assert [other.row.id for other in found[:2]] == [by_words.id, by_meaning.id]
        assert len(found) <= MAX_CANDIDATES


def test_import_and_ingest_load_no_model_and_no_numpy(url, monkeypatch):
    monkeypatch.delenv("MEMDESK_EMBEDDER")
    program = f"import memdesk, sys; memdesk.Memory({url!r}).ingest('A note.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "openai", "sentence_transformers", "torch"}.intersection(loaded)
