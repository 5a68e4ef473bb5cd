"""How much of LoCoMo's evidence a 2,000-token `context` holds, with the conversations fed through `add`.

    python -m benchmarks.context FOLDER

A turn counts if the block has it whole or, for the second figure, has a fact that cites it. The extractor
replays LoCoMo's own observations, so this measures no extracting model.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from time import perf_counter
from typing import NamedTuple

from benchmarks.harness import latency, scratch_memory
from benchmarks.locomo import Conversation, conversations, quarter_characters
from memdesk import Fact, Memory, Row
from memdesk_recall.embedders import DEFAULT_MODEL

BUDGET = 2_000


class Answer(NamedTuple):
    quoted: float
    cited: float
    tokens: int
    seconds: float


class Replay:
    """An extractor that returns each of LoCoMo's observations along with the last message that it cites."""

    def __init__(self) -> None:
        self.facts: dict[str, list[Fact]] = {}

    def __call__(self, messages: list[Row], known: list[Row]) -> list[Fact]:
        return [fact for message in messages for fact in self.facts.get(message.id, ())]


def feed(memory: Memory, scope: str, talk: Conversation, replay: Replay) -> dict[str, str]:
    """Add and extract a conversation, and return the row id for each of its turn ids."""
    ids: dict[str, str] = {}
    for session in talk.sessions:
        added = memory.add(list(session.turns.values()), scope, session.name, session.at)
        ids.update(zip(session.turns, added.message_ids, strict=True))
        for text, cited in session.observations:
            if sources := [ids[turn] for turn in cited if turn in ids]:
                replay.facts.setdefault(sources[-1], []).append({"text": text, "sources": sources})
    memory.index(scope)
    memory.extract(scope)
    memory.index(scope)
    return ids


def answers(memory: Memory, scope: str, talk: Conversation, ids: dict[str, str]) -> Iterator[Answer]:
    for question, evidence in talk.questions:
        start = perf_counter()
        context = memory.context(question, scope, BUDGET, quarter_characters)
        spent, shown = perf_counter() - start, "".join(context.text.split())
        whole = [hit for hit in context.hits if "".join(hit.text.split()) in shown]
        quoted = {hit.id for hit in whole}
        cited = quoted.union(*(hit.sources for hit in whole))
        shares = (mean(ids[turn] in found for turn in evidence) for found in (quoted, cited))
        yield Answer(*shares, context.tokens, spent)


def main(data: Path) -> None:
    talks = conversations(data)
    for name, model, extracts in (
        ("no model", "none", False),
        ("embedder", DEFAULT_MODEL, False),
        ("embedder and replayed facts", DEFAULT_MODEL, True),
    ):
        replay, found = Replay(), []
        with scratch_memory(embedder=model, extractor=replay if extracts else None) as memory:
            for at, talk in enumerate(talks):
                found += answers(memory, str(at), talk, feed(memory, str(at), talk, replay))
        quoted, cited, tokens, times = zip(*found, strict=True)
        print(
            f"{name}: {mean(quoted):.1%} quoted, {mean(cited):.1%} quoted or cited, over {len(found)} "
            f"questions; {mean(tokens):,.0f} tokens; {latency(list(times))}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
