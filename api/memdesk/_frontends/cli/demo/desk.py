"""A desk that fills, evicts, and gives back what it evicted."""

from memdesk import MemdeskError, Memory
from memdesk._frontends.cli.desk_views import bar, ruler
from memdesk._frontends.cli.output import say

TITLE = "The window never overflows: a desk evicts, and recalls"

_PLAN = "Where we leave off: the hives move to the orchard on Saturday, and Mara still has to book the van."
_QUESTION = "Where did we leave off?"


def play(memory: Memory) -> None:
    desk = memory.desk("demo", budget=800)
    desk.pin("identity", "You help Mara with her bees.")
    desk.put(_PLAN, label="Monday's plan")
    say("A budget of 800 tokens takes Monday's plan, then notes (s) and reasoning (r) on other things:")
    for hive in range(1, 10):
        before = desk.stats().evicted_count
        desk.put(f"Hive {hive} has a laying queen, {hive + 2} frames of brood and honey enough. " * 3)
        desk.put(f"So hive {hive} needs no feeding this week.", "reasoning")
        desk.next_turn()
        stats = desk.stats()
        evicted = stats.evicted_count - before
        say(bar(stats) + (f"  {evicted} evicted" if evicted else ""))
    say(ruler())
    say()
    hits = desk.find(_QUESTION)
    if not hits:
        raise MemdeskError("The desk found nothing in its archive.")
    say(f'"{_QUESTION}" finds [{hits[0].ref} {hits[0].label}] in the archive, and recalls it word for word:')
    say(f"  {desk.recall(hits[0].ref).text}", "green")
