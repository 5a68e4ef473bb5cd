"""Seeded random operations, with the desk's promises checked after each."""

import random
from contextlib import suppress

import pytest

from memdesk import BudgetError, estimate_tokens
from memdesk_desk.state import KINDS
from tests.support.chats import calls, is_valid, result, say, size, use_results, uses, words

COUNTERS = [words, len, estimate_tokens, lambda text: len(text) // 4]


class Agent:
    """Does things to a desk, and knows what must be on it."""

    def __init__(self, desk, rng, blocks):
        self.desk, self.rng, self.blocks = desk, rng, blocks
        self.history, self.waiting, self.said = [], [], []
        self.notes, self.awaited, self.recalled, self.contexts = {}, set(), set(), {"a": set(), "b": set()}
        self.identity, self.user, self.agent = "", None, None

    def text(self, sizes=(3, 10, 30, 30, 90, 300, 2500)):
        pieces = ("word", "完成", "👩‍🚀", '{"k":\n1}', str(self.rng.random()))
        return " ".join(self.rng.choices(pieces, k=self.rng.choice(sizes))) + f" {self.rng.random()}"

    def send(self, message, *texts):
        if self.rng.random() < 0.5:
            self.desk.append(message)
        else:
            self.desk.fit([*self.history, message])
        self.history.append(message)
        self.said += texts
        if message["role"] == "assistant":
            self.recalled = set()

    def put(self):
        text, kind, agent = self.text(), self.rng.choice(KINDS), self.rng.choice("ab")
        awaited = self.rng.random() < 0.1
        item = self.desk.put(text, kind, None, self.rng.random(), self.rng.choice("tu"), agent, awaited)
        self.notes[item.ref] = text
        if awaited and not item.evicted:
            self.awaited.add(item.ref)
        if kind == "agent_context":
            self.contexts[agent].add(item.ref)

    def release(self):
        if self.awaited:
            self.desk.release(ref := min(self.awaited))
            self.awaited.remove(ref)

    def focus(self):
        agent = self.rng.choice(["a", "b", None])
        self.desk.focus(self.rng.choice("tu"), agent)
        self.agent = agent

    def turn(self):
        self.desk.next_turn()
        self.recalled = set()

    def pin(self):
        self.desk.pin("identity", text := self.text((3, 30, 300)))
        self.identity = text

    def epoch(self):
        self.desk.roll_epoch(self.text((10,)), self.text((3,)))

    def recall(self):
        if items := self.desk.items():
            recalled = self.desk.recall(self.rng.choice(items).ref)
            if recalled.pages == 1:
                self.recalled.add(recalled.ref)

    def preload(self):
        before = self.desk.stats().evicted_count
        self.desk.preload("word 完成")
        assert self.desk.stats().evicted_count == before

    def ask(self):
        self.send(message := say("user", text := self.text((3, 10))), text)
        self.user = message

    def reply(self):
        self.send(say("assistant", text := self.text()), text)

    def call(self):
        ids = self.rng.sample("xyz", self.rng.randint(1, 3))
        self.send(uses(*ids) if self.blocks else calls(*ids))
        self.waiting = ids

    def answer(self):
        while self.waiting and self.rng.random() < 0.85:
            id, text = self.waiting[-1], self.text()
            self.send(use_results(**{id: text}) if self.blocks else result(id, text), text)
            self.waiting.pop()


@pytest.mark.parametrize("seed", range(16))
def test_random_operations_keep_every_promise(memory, seed):
    rng, count = random.Random(seed), COUNTERS[seed % 4]
    budget = rng.choice([700, 1500, 4000]) * (3 if count is len else 1)
    desk = memory.desk("s", budget, counter=count)
    agent = Agent(desk, rng, blocks=seed % 8 >= 4)
    moves = (
        "put put put release focus turn pin epoch recall preload ask ask reply call call answer answer answer"
    )
    present = set()
    for _ in range(120):
        with suppress(BudgetError):
            getattr(agent, rng.choice(moves.split()))()
        prompt, rendered, stats = desk.messages(), desk.render(), desk.stats()
        assert is_valid(prompt)
        assert (
            max(size(prompt, count), rendered.tokens) <= stats.big_desk_size + stats.small_desk_size <= budget
        )
        assert agent.identity in rendered.text
        assert agent.user is None or agent.user in prompt
        before, present = present, {item.ref for item in desk.items() if not item.evicted}
        assert agent.awaited | agent.recalled | (before & agent.contexts.get(agent.agent, set())) <= present

    resumed = memory.desk("s", counter=count)
    assert resumed.messages() == desk.messages()
    originals = {item.ref: resumed.read(item.ref) for item in resumed.items()}
    assert agent.notes.items() <= originals.items()
    assert set(agent.said) <= set(originals.values())
    assert stats.evicted_count > 0
