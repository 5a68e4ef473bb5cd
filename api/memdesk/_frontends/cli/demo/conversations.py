"""Two conversations months apart, a fact that changes, and the block that the model would get."""

from datetime import UTC, datetime, timedelta

from memdesk import Memory
from memdesk._frontends.cli.output import say

TITLE = "Conversations in, the current facts out"

_SCOPE, _QUESTION = "kim", "Where does the user live?"
# Each has its age in days, the user's message, the assistant's reply, and the fact that an agent would note.
_CONVERSATIONS = (
    (240, "I live in Porto, near the river.", "A lovely place to live.", "User lives in Porto."),
    (20, "We moved, so I live in Lisbon now.", "Congratulations on the move!", "User lives in Lisbon."),
)


def play(memory: Memory) -> None:
    now = datetime.now(UTC)
    for days, asked, answered, note in _CONVERSATIONS:
        at = now - timedelta(days=days)
        messages = [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
        memory.add(messages, _SCOPE, session=f"{at:%B}", at=at)
        say(f"{at:%Y-%m-%d}  user: {asked}")
        say(f"{'':10}  assistant: {answered}")
        if not memory.settings.extracts:
            memory.ingest(note, _SCOPE, created_at=at)
            say(f"{'':10}  The agent notes: {note}", "dim")
    if memory.settings.extracts:
        extracted = memory.extract(_SCOPE)
        say(extracted.note or f"The extractor drew {extracted.facts} facts from them.", "dim")
    else:
        say("With MEMDESK_EXTRACTOR set, a model draws such notes from the messages.", "dim")
    memory.review(_SCOPE)
    then = now - timedelta(days=100)
    for as_of, when in ((None, "today"), (then, f"as of {then:%Y-%m-%d}")):
        say()
        say(f"For {_QUESTION!r} {when}, the model gets:")
        for line in memory.context(_QUESTION, _SCOPE, as_of=as_of).text.splitlines():
            say(line)
