"""Random sequences of every change of state, over the real scripts."""

import itertools

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from memdesk import ConflictError, NotFoundError
from memdesk_store import rows as stored_rows
from memdesk_store import verdicts
from memdesk_store.keys import scope_keys
from memdesk_text.normalise import normalise
from tests.support.checks import assert_sound, dump, end_ttl
from tests.support.conversations import chat

A, B, C = "User lives in Porto.", "User owns two bicycles.", "User teaches chemistry."
TEXTS = [
    A,
    A.lower(),
    B,
    C,
    f"{A} {B}",
    f"{B} {C}",
    f"{A} {B} {C}",
    "用户住在苏州。",
    "用户住在苏州。用户喜欢爬山。",
]

picks = st.integers(0, 1000)
has_rows = precondition(lambda self: self.given)


class Store(RuleBasedStateMachine):
    def __init__(self, memory, client):
        super().__init__()
        client.flushall()
        self.memory, self.client = memory, client
        self.ids = (f"r{n}" for n in itertools.count())
        self.given, self.erased, self.parted = {}, {}, set()
        self.labels, self.history, self.unread = {}, [], set()

    def pick(self, number, among=None):
        among = list(self.given) if among is None else among
        return among[number % len(among)] if among else None

    def rows(self):
        return {row.id: row for row in self.memory.rows(status=None)}

    def write(self, **fields):
        fields["id"] = id = next(self.ids)
        receipt = self.memory.ingest(**fields, tags=[id])
        self.given[id] = fields | {"tags": [id]}
        self.labels[id] = [id], fields["importance"]
        row = self.memory.get(id)
        assert (receipt.status, receipt.survivor_id) == (row.status, row.survivor_id)
        return receipt

    @rule(
        text=st.sampled_from(TEXTS), ttl=st.sampled_from([None, 3600]), dedupe=st.sampled_from([1, 1, 1, 0])
    )
    def ingest(self, text, ttl, dedupe):
        self.write(text=text, ttl=ttl, dedupe=bool(dedupe), importance=len(self.given) % 5 / 4)

    @rule(text=st.sampled_from(TEXTS))
    def ingest_unjudged(self, text):
        store = self.memory._store
        store.gate_enabled = lambda deadline: False
        try:
            self.write(text=text, importance=0.5)
        finally:
            del store.gate_enabled

    def adopt(self, row, tags, importance):
        """A row that cannot be written again by its id."""
        self.given[row.id], self.labels[row.id] = {"text": row.text}, (tags, importance)

    @rule(new=st.lists(st.sampled_from(TEXTS), max_size=3))
    def send_the_history(self, new):
        # A forgotten message stays out if it comes again beside the same neighbour, and so is not new.
        forgotten = {text for id, text in self.history if id in self.erased}
        new = [text for text in new if text not in forgotten]
        tag, old = next(self.ids), [id for id, _ in self.history]
        sent = [text for _, text in self.history] + new
        added = self.memory.add(chat(*sent), session="s", tags=[tag])
        assert (added.message_ids[: len(old)], added.new) == (old, len(new))
        self.history = list(zip(added.message_ids, sent, strict=True))
        for row, text in zip(self.memory.get_many(added.message_ids[len(old) :]), new, strict=True):
            assert row.text == text
            self.adopt(row, [tag], 0.5)
            self.unread.add(row.id)

    @precondition(lambda self: self.unread & self.given.keys())
    @rule(
        drawn=st.lists(
            st.tuples(st.sampled_from(TEXTS), st.lists(picks, min_size=1, max_size=2), picks), max_size=3
        )
    )
    def extract(self, drawn):
        shown, offered = [], []

        def extractor(messages, known):
            shown.extend(ids := [each.id for each in messages])
            replaceable = [None, *(each.id for each in known)]
            offered.extend(
                facts := [
                    {
                        "text": text,
                        "sources": [self.pick(n, ids) for n in cited],
                        "replaces": self.pick(old, replaceable),
                    }
                    for text, cited, old in drawn
                ]
            )
            return facts

        self.memory._backend.extractor = extractor
        report, rows = self.memory.extract(), self.rows()
        assert (sorted(shown), report.failed) == (sorted(self.unread & self.given.keys()), 0)
        self.unread.clear()
        new = [row for id, row in rows.items() if id not in self.given]
        assert len(new) == report.facts <= len(offered)
        forgotten = {normalise(fields["text"]) for fields in self.erased.values()}
        assert {normalise(fact["text"]) for fact in offered} - forgotten <= {
            normalise(row.text) for row in new
        }
        for own in stored_rows.read(self.memory._store, scope_keys("default"), [row.id for row in new]):
            self.adopt(own, [tag for id in own.state["sources"] for tag in self.labels[id][0]], 0.5)

    @has_rows
    @rule(number=picks, text=st.sampled_from([..., *TEXTS]))
    def update(self, number, text):
        tag, before = next(self.ids), dump(self.client)
        try:
            row = self.memory.update(self.pick(number), text=text, metadata={"by": tag})
        except (ConflictError, NotFoundError):
            assert dump(self.client) == before
            return
        assert (row.metadata, row.status != "superseded") == ({"by": tag}, True)
        assert text in (..., row.text)
        if row.id not in self.given:
            [own] = stored_rows.read(self.memory._store, scope_keys("default"), [row.id])
            inherited = own.attributes.get("tags", []), own.attributes.get("importance", 0.5)
            assert set(inherited[0]) <= {tag for tags, _ in self.labels.values() for tag in tags}
            self.adopt(row, *inherited)

    @has_rows
    @rule(text=st.sampled_from(TEXTS), number=picks)
    def replace(self, text, number):
        old, before = self.pick(number), dump(self.client)
        try:
            receipt = self.write(text=text, replaces=old, importance=0.5)
        except ConflictError:
            assert dump(self.client) == before
        else:
            assert self.memory.get(old).status == "superseded"
            assert all(row.status == "active" for row in self.memory.get_many(receipt.reactivated))
            assert "contained" not in {row.merge_reason for row in self.memory.rows(status="superseded")}

    @has_rows
    @rule(first=picks, second=picks)
    def merge_as_a_judge_would(self, first, second):
        keys = scope_keys("default")
        row, survivor = self.pick(first), self.pick(second)
        states = {id: self.client.hget(keys["states"], id).decode() for id in self.given}
        fp = states[survivor].partition('"fp":"')[2][:22]
        merge = verdicts.PlannedMerge(row, survivor, fp, " ".join(states.values()), "synonym", "synonym", 0.9)
        verdicts.settle(self.memory._store, keys, [verdicts.Verdict(row, [merge])], "run")

    @rule()
    def review_and_tidy(self):
        self.memory.review()
        assert self.memory.stats().pending == 0
        self.memory.tidy()

    @has_rows
    @rule(number=picks)
    def revert_a_merge(self, number):
        before = self.rows()
        successors = {row.superseded_by for row in before.values()}
        merged = [id for id, row in before.items() if row.status == "merged" and id not in successors]
        if id := self.pick(number, merged):
            back = self.memory.revert(id)
            assert (back.status, back.merged_into, back.merged_from) == (
                "active",
                None,
                before[id].merged_from,
            )
            links = {other: row.merged_into for other, row in self.rows().items()}
            assert links == {other: row.merged_into for other, row in before.items()} | {id: None}
            self.parted.add((id, before[id].merged_into))

    @has_rows
    @rule(number=picks)
    def revert_a_replacement(self, number):
        if id := self.pick(number, [row.id for row in self.memory.rows(status="superseded")]):
            self.memory.revert(id)
            assert self.memory.get(id).status != "superseded"

    @has_rows
    @rule(number=picks)
    def replay(self, number):
        before = dump(self.client)
        if fields := self.pick(number, [each for each in self.given.values() if "id" in each]):
            self.memory.ingest(**fields)
        if fields := self.pick(number, [each for each in self.erased.values() if "id" in each]):
            with pytest.raises(ConflictError, match="forgotten"):
                self.memory.ingest(**fields)
        assert dump(self.client) == before

    @has_rows
    @rule(number=picks, everywhere=st.booleans())
    def forget(self, number, everywhere):
        id, before = self.pick(number), self.rows()
        plain = self.memory.forget(id, dry_run=True)
        foretold = self.memory.forget(id, everywhere=everywhere, dry_run=True)
        if before[id].kind == "fact":
            assert {child for gone in plain.erased for child in before[gone].merged_from} <= set(plain.erased)
        result = self.memory.forget(id, everywhere=everywhere)
        assert id in result.erased
        assert sorted(result.erased) == sorted(foretold.erased)
        # A message that `everywhere` erases takes along the facts that rest on it.
        along = set(result.erased) - set(plain.erased + plain.kept)
        assert set(plain.erased + (plain.kept if everywhere else [])) <= set(result.erased)
        assert all(everywhere and before[each].sources for each in along)
        assert result.kept == ([] if everywhere else plain.kept)
        self.erased |= {gone: self.given.pop(gone) for gone in result.erased}
        assert set(result.kept) <= set(self.given)
        fact = normalise(before[id].text)
        assert {row.id for row in self.rows().values() if fact in normalise(row.text)} <= set(result.kept)

    @has_rows
    @rule(number=picks)
    def expire(self, number):
        if id := self.pick(number, [id for id, fields in self.given.items() if fields.get("ttl")]):
            end_ttl(self.client, id)
            self.erased[id] = self.given.pop(id)

    @has_rows
    @rule(number=picks)
    def discard(self, number):
        self.memory.discard(id := self.pick(number))
        self.erased[id] = self.given.pop(id)

    @has_rows
    @rule()
    def export_and_restore(self):
        exported = list(self.memory.export())
        self.client.flushall()
        for _ in range(2):
            assert self.memory.restore(exported).complete
        assert list(self.memory.export()) == exported

    @invariant()
    def nothing_is_lost_and_every_group_adds_up(self):
        rows = self.rows()
        assert {id: row.text for id, row in rows.items()} == {id: f["text"] for id, f in self.given.items()}
        assert_sound(self.memory)
        for root in (row for row in rows.values() if row.merged_into is None):
            group = [id for id, row in rows.items() if row.survivor_id == root.id]
            assert sorted(root.tags) == sorted({tag for id in group for tag in self.labels[id][0]})
            assert root.importance == max(self.labels[id][1] for id in group)
            assert root.merge_count == len(group) - 1
            assert len(group) == 1 or all(rows[id].dedupe for id in group)
        for a, b in self.parted:
            assert a not in rows or b not in rows or rows[a].survivor_id != rows[b].survivor_id

    @invariant()
    def the_cache_holds_the_active_rows(self):
        active = [row.id for row in self.memory.rows() if row.dedupe]
        entries = self.client.zrange(scope_keys("default")["recent"], 0, -1)
        assert [entry.decode().split("\n")[0] for entry in entries] == active


@pytest.mark.slow
def test_no_sequence_of_changes_breaks_the_store(memory, client):
    quick = settings(max_examples=70, stateful_step_count=30, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Store(memory, client), settings=quick)
