"""`add` and `context` against mem0's `add(infer=False)` and `search`, on LoCoMo with the same embedder.

    python -m benchmarks.context_against_mem0 PYTHON FOLDER

PYTHON is the interpreter of an environment that holds benchmarks/peers/mem0.lock. Both get each conversation
two turns at a time, and are asked about the next turn before it is added, as an agent would. mem0's results
fill the same budget, a dated line each. memdesk runs as shipped, with every write synced: first alone, and
then with a worker, which embeds while the agent's model would be answering.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.context import BUDGET, answers
from benchmarks.harness import latency, seconds
from benchmarks.locomo import Conversation, Session, conversations, quarter_characters
from memdesk import Memory, Settings
from memdesk._frontends.runtime import Runtime
from memdesk_recall.embedders import DEFAULT_MODEL

Peer = Callable[..., tuple[float, Any]]

# The wait is timed in the last sessions of each conversation, when most of it is stored.
TIMED_SESSIONS = 2
# The pause between two turns, which stands for the agent's model answering. It is not timed.
PAUSE_SECONDS = 0.5


@contextmanager
def mem0(python: str) -> Iterator[Peer]:
    script = Path(__file__).parent / "peers" / "mem0_conversations.py"
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        TemporaryDirectory() as home,
        subprocess.Popen([python, script, home, DEFAULT_MODEL], **pipes) as peer,
    ):

        def call(*arguments: object) -> tuple[float, Any]:
            print(json.dumps(arguments), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        yield call


def exchanges(session: Session) -> Iterator[dict[str, dict[str, str]]]:
    turns = list(session.turns.items())
    return (dict(turns[at : at + 2]) for at in range(0, len(turns), 2))


def named(turn: dict[str, str]) -> dict[str, str]:
    """Put the speaker's name in the content, since mem0 embeds only that and memdesk uses the name too."""
    return turn | {"content": f"{turn['name']}: {turn['content']}"}


def their_recall(peer: Peer, user: str, talk: Conversation, ids: dict[str, str]) -> Iterator[float]:
    lines = {
        ids[id]: f"- [{session.at:%Y-%m-%d}] {named(turn)['content']}\n"
        for session in talk.sessions
        for id, turn in session.turns.items()
    }
    for question, evidence in talk.questions:
        text, shown = "", set()
        for id in peer("search", user, question, 150)[1]:
            if quarter_characters(text + lines[id]) <= BUDGET:
                text += lines[id]
                shown.add(id)
        yield mean(ids[turn] in shown for turn in evidence)


def our_turn(memory: Memory, scope: str, session: str, at: datetime, turns: list[dict[str, str]]) -> float:
    asked = seconds(memory.context, turns[0]["content"], scope, BUDGET, quarter_characters)
    return asked + seconds(memory.add, turns, scope, session, at)


def main(python: str, data: Path) -> None:
    waits: dict[str, list[float]] = {"mem0": [], "memdesk alone": [], "memdesk with a worker": []}
    recall: dict[str, list[float]] = {"mem0": [], "memdesk": []}
    with ExitStack() as stack:
        peer = stack.enter_context(mem0(python))
        alone, helped = (
            Settings(home=stack.enter_context(TemporaryDirectory()), url=None, judge="none") for _ in range(2)
        )
        stack.enter_context(Runtime(helped, ("review", "tidy")))
        ours = {
            "memdesk alone": stack.enter_context(Memory(settings=alone)),
            "memdesk with a worker": stack.enter_context(Memory(settings=helped)),
        }
        for number, talk in enumerate(conversations(data)):
            scope, their_ids = str(number), {}
            for session in talk.sessions[:-TIMED_SESSIONS]:
                _, ids = peer("add", scope, [named(turn) for turn in session.turns.values()])
                their_ids.update(zip(session.turns, ids, strict=True))
                for memory in ours.values():
                    memory.add(list(session.turns.values()), scope, session.name, session.at)
            for memory in ours.values():
                memory.search("warm", scope)
            time.sleep(10)
            for session in talk.sessions[-TIMED_SESSIONS:]:
                for exchange in exchanges(session):
                    turns = list(exchange.values())
                    asked, _ = peer("search", scope, turns[0]["content"], 50)
                    added, ids = peer("add", scope, [named(turn) for turn in turns])
                    their_ids.update(zip(exchange, ids, strict=True))
                    waits["mem0"].append(asked + added)
                    for name, memory in ours.items():
                        waits[name].append(our_turn(memory, scope, session.name, session.at, turns))
                    time.sleep(PAUSE_SECONDS)
            memory = ours["memdesk alone"]
            turn_ids = (id for session in talk.sessions for id in session.turns)
            our_ids = dict(zip(turn_ids, (row.id for row in memory.rows(scope)), strict=True))
            recall["memdesk"] += (answer.quoted for answer in answers(memory, scope, talk, our_ids))
            recall["mem0"] += their_recall(peer, scope, talk, their_ids)
    for name, shares in recall.items():
        print(
            f"{name}: {mean(shares):.1%} of the evidence in {BUDGET:,} tokens, over {len(shares)} questions"
        )
    for name, times in waits.items():
        ratio = median(times) / median(waits["mem0"])
        print(f"{name}: {latency(times)} over {len(times)} turns, {ratio:.2f} times mem0's")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
