import json
import random
from contextlib import suppress

import pytest

from memdesk import ConflictError, NotFoundError
from memdesk_store.invariants import violations
from memdesk_store.keys import scope_keys
from memdesk_store.store import Store

K = scope_keys("default")


class Interrupted(Store):
    """Something else writes before each of its commands."""

    def __init__(self, url, meanwhile):
        super().__init__(url, 30)
        self.meanwhile = meanwhile

    def _checked(self, deadline):
        self.meanwhile()
        return super()._checked(deadline)


def busy(memory, seed):
    """One step of a writer, a worker or a person, on so few facts that the same rows keep changing."""
    rng, ids = random.Random(seed), []

    def fact():
        return " ".join(f"Hive {n} is on the roof." for n in rng.sample(range(5), rng.choice((1, 1, 2))))

    def ungated():
        memory._store.call("HSET", "memdesk:control", "gate", "off")
        memory._store._trusted_until = 0
        ids.append(memory.ingest(fact()).id)
        memory._store.call("HSET", "memdesk:control", "gate", "on")
        memory._store._trusted_until = 0

    steps = {
        lambda: ids.append(memory.ingest(fact()).id): 30,
        lambda: ids.append(memory.ingest(fact(), ttl=0.01).id): 8,
        lambda: ids.append(memory.ingest(fact(), replaces=rng.choice(ids[-20:])).id): 8,
        ungated: 8,
        lambda: memory.revert(rng.choice(ids[-20:])): 6,
        lambda: memory.forget(rng.choice(ids[-20:])): 4,
        lambda: memory.discard(rng.choice(ids[-20:])): 8,
        memory.review: 8,
        memory.index: 15,
        lambda: memory.forget_scope("default"): 0.5,
    }

    def step():
        with suppress(ConflictError, NotFoundError, IndexError):
            rng.choices(list(steps), list(steps.values()))[0]()

    return step


@pytest.mark.parametrize("seed", range(2))
def test_writes_between_any_two_reads_raise_no_false_alarm(memory, url, seed):
    store = Interrupted(url, busy(memory, seed))
    for _ in range(10):
        assert violations(store, K) == []
    store.close()


def twin(client):
    """Makes the copy active, with every index in order."""
    state = json.loads(client.hget(K["states"], "copy"))
    place = f"{state['seq']:012d}\ncopy"
    client.hset(K["states"], "copy", json.dumps({"status": "active", "seq": state["seq"], "fp": state["fp"]}))
    client.delete(K["merged"], K["links"])
    client.zadd(K["active"], {"copy": state["seq"]})
    client.zadd(K["prints"], {f"L{state['fp']}\n{place}": 0})


def vanish(client):
    """Takes the copy away without a trace, as no forget would."""
    client.hdel(K["states"], "copy")
    client.hdel(K["texts"], "copy")
    client.delete(K["merged"], K["links"])


DAMAGE = {
    "active beside an equal row: bees, copy": twin,
    "2 rows were written, but 1 are stored and 0 erased": vanish,
    "a text or a state is missing: bees": lambda client: client.hdel(K["texts"], "bees"),
    "active does not match the rows: bees": lambda client: client.zrem(K["active"], "bees"),
    "prints does not match the rows: bees": lambda client: client.delete(K["prints"]),
    "under a missing row: copy": lambda client: client.hdel(K["states"], "bees"),
    "postings are missing: bees": lambda client: client.hdel(K["postings"], "bee"),
    "1 rows were reviewed, with 0 verdicts": lambda client: client.hincrby(K["meta"], "reviewed"),
    "dead holds a row that is not active: copy": lambda client: client.zadd(K["dead"], {"copy": 1}),
    "where no sweep will look": lambda client: (
        client.zadd(K["pending"], {"bees": 1}),
        client.delete(K["due"]),
    ),
}


@pytest.fixture
def damaged(memory, client):
    def damaged(fault):
        memory.ingest_many([{"id": id, "text": "Mira keeps bees."} for id in ("bees", "copy")])
        memory.index()
        DAMAGE[fault](client)

    return damaged


@pytest.mark.parametrize("fault", DAMAGE)
def test_damage_is_named_without_its_text(memory, damaged, fault):
    damaged(fault)
    found = "\n".join(violations(memory._store, K))
    assert fault in found
    assert "mira" not in found.lower()


@pytest.mark.parametrize("fault", list(DAMAGE)[:4])
def test_writers_do_not_hide_damage(memory, url, damaged, fault):
    damaged(fault)
    store = Interrupted(url, lambda: memory.ingest("The bell rang.", dedupe=False))
    assert without_numbers(fault) in without_numbers("\n".join(violations(store, K)))
    store.close()


def without_numbers(text):
    return "".join(character for character in text if not character.isdigit())
