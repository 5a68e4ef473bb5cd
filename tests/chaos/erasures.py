"""Short sequences of calls that forget, replace, expire and delete, through the spools of two machines.

Each text has a number of its own. A sequence journals that a write must stay once it has its receipt, and
that a text or an id must be gone once the call that erases it has returned. One that a kill cuts short is
not taken up again.
"""

import re
import time
from contextlib import suppress
from random import Random

from memdesk import ConflictError, NotFoundError
from tests.chaos.workload import sentence

SCOPE = "erasures"
# Finds the numbers in any bytes, also beside other digits.
NUMBERS = re.compile(rb"(?=(777777\d{9}))")


class Sequence:
    """`persist` makes a call again for as long as the store is away."""

    def __init__(self, seed, producer, step, machines, journal, persist):
        self._random = Random(f"{seed}/{producer}/erasures/{step}")
        self._name, self._first = f"p{producer}-{step}", int(f"777777{producer:02d}{step:06d}0")
        self._here, self._there = self._random.sample(machines, 2)
        self._either = self._random.choice(machines)
        self._kind = KINDS[(5 * producer + step) % len(KINDS)]
        self._journal, self._persist = journal, persist

    def run(self):
        self._kind(self)
        self._journal.note("erasure done", kind=self._kind.__name__)

    def forget(self):
        id = self._here.ingest(self._text(0), SCOPE).id
        self._there.ingest(self._text(0), SCOPE)
        self._forget(self._either, id)
        self._gone(0)

    def say_again(self):
        id = self._here.ingest(self._text(0), SCOPE).id
        self._forget(self._either, id)
        self._journal.note("id gone", scope=SCOPE, id=id)
        self._stays(self._random.choice((self._here, self._there)), 0)

    def forget_everywhere(self):
        old = self._here.ingest(self._text(0), SCOPE).id
        new = self._here.ingest(self._text(1), SCOPE, replaces=old).id
        self._here.ingest(self._text(1), SCOPE, dedupe=False)
        self._stays(self._here, 2)
        self._here.ingest(f"{self._text(1)} {self._text(2)} {self._text(3)}", SCOPE)
        self._forget(self._here, new, everywhere=True)
        self._gone(0, 1, 3)

    def replace_a_longer_row(self):
        self._stays(self._here, 0)
        longer = self._here.ingest(f"{self._text(0)} {self._text(1)}", SCOPE).id
        self._stays(self._here, 2, replaces=longer)

    def expire(self):
        self._here.ingest(self._text(0), SCOPE, ttl=self._random.uniform(0.05, 2))
        self._gone(0)

    def outlive_the_first_of_many(self):
        first = self._here.ingest(self._text(0), SCOPE, ttl=0.5).id
        self._journal.note("id gone", scope=SCOPE, id=first)
        copies = self._either.ingest_many([self._text(0)] * self._random.choice((1, 3, 60)), SCOPE)
        self._journal.note("stays", scope=SCOPE, ids=[each.id for each in copies], text=self._text(0))

    def reuse_an_expired_id(self):
        self._here.ingest(self._text(0), SCOPE, id=self._name, ttl=0.05)
        self._gone(0)
        time.sleep(0.1)
        with suppress(ConflictError):  # A store that answers refuses it.
            self._stays(self._here, 1, id=self._name)

    def forget_a_scope(self):
        scope = f"{SCOPE} {self._name}"
        self._here.ingest(self._text(0), scope)
        self._there.ingest(self._text(1), scope)
        self._persist(self._either.forget_scope, scope)
        self._gone(0, 1)
        if self._random.random() < 0.3:
            self._stays(self._there, 2, scope)

    def delete_a_desk(self):
        desk = self._persist(self._here.desk, self._name, 1000, SCOPE)
        self._persist(desk.recall, self._persist(desk.put, self._text(0)).ref)
        self._persist(desk.delete)
        self._gone(0)

    def forget_what_a_desk_recalled(self):
        id = self._here.ingest(self._text(0), SCOPE).id
        desk = self._persist(self._here.desk, f"recalls of {self._name.partition('-')[0]}", 4000, SCOPE)
        self._persist(desk.next_turn)
        for item in self._persist(desk.preload, str(self._first)):
            with suppress(NotFoundError):  # It may be a copy of another memory, erased since.
                self._persist(desk.recall, item.ref)
        self._forget(self._either, id)
        self._gone(0)

    def _text(self, part):
        return sentence((f"{self._name}/{part}", self._first + part))

    def _stays(self, memory, part, scope=SCOPE, **options):
        receipt = memory.ingest(self._text(part), scope, **options)
        self._journal.note("stays", scope=scope, ids=[receipt.id], text=self._text(part))

    def _forget(self, memory, id, **options):
        # The row may be in the other machine's spool, or an attempt with no answer may have erased it.
        with suppress(NotFoundError):
            self._persist(memory.forget, id, SCOPE, **options)

    def _gone(self, *parts):
        self._journal.note("texts gone", numbers=[self._first + part for part in parts])


KINDS = (
    Sequence.forget,
    Sequence.say_again,
    Sequence.forget_everywhere,
    Sequence.replace_a_longer_row,
    Sequence.expire,
    Sequence.outlive_the_first_of_many,
    Sequence.reuse_an_expired_id,
    Sequence.forget_a_scope,
    Sequence.delete_a_desk,
    Sequence.forget_what_a_desk_recalled,
)
