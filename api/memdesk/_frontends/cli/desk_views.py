"""How a desk looks in the terminal."""

from collections.abc import Iterable

from memdesk import DeskItem, DeskStats
from memdesk._frontends.cli.output import counted, say, table
from memdesk_desk.policy import HIGH, LOW

_WIDTH = 50
_MARKS = {"reasoning": "r", "tool_result": "t", "source": "s", "agent_context": "a"}


def fullness(stats: DeskStats) -> str:
    return f"{stats.small_desk_size / max(stats.capacity, 1):.0%}"


def bar(stats: DeskStats) -> str:
    cells, size = "", 0
    for kind, tokens in stats.sizes.items():
        size += tokens
        cells = cells.ljust(round(_WIDTH * size / max(stats.capacity, 1)), _MARKS[kind])
    return f"[{cells:.<{_WIDTH}}] {fullness(stats):>4}"


def ruler() -> str:
    """The line to print under a bar, which points at the positions of the low and high marks."""
    line = ""
    for mark in (LOW, HIGH):
        line = line.ljust(round(_WIDTH * mark)) + f"^{mark:.0%}"
    return line


def draw(stats: DeskStats) -> None:
    say(
        f"Budget {stats.budget:,} tokens: big desk {stats.big_desk_size:,}, reserve {stats.reserve:,}, "
        f"small desk {stats.small_desk_size:,} of {stats.capacity:,}"
    )
    say(bar(stats), "cyan")
    say(ruler())
    say("   ".join(f"{_MARKS[kind]} {kind} {tokens:,}" for kind, tokens in stats.sizes.items()))
    focus = "".join(f", {name} {value}" for name in ("task", "agent") if (value := getattr(stats, name)))
    say(
        f"Turn {stats.turn:,}, epoch {stats.epoch:,}, {counted(stats.evicted_count, 'eviction')}, "
        f"{counted(stats.load_count, 'load')}{focus}"
    )


def items_table(items: Iterable[DeskItem]) -> None:
    table(
        ("REF", "KIND", "TOKENS", "WHERE", "LABEL"),
        ((i.ref, i.kind, f"{i.size:,}", "archive" if i.evicted else "desk", i.label) for i in items),
        "The small desk is empty.",
    )
