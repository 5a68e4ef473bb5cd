"""Every decision that the gate makes, in English and Chinese."""

from memdesk import Memory
from memdesk._frontends.cli.output import say, table

TITLE = "The gate decides on arrival, with no model"

_TEXTS = (
    "Mara keeps bees.",
    "Mara keeps bees.",
    "mara keeps  bees",
    "Mara keeps bees. She lives in Porto.",
    "Mara drinks coffee in the morning.",
    "Mara never drinks coffee in the morning.",
    "用户住在成都。用户喜欢爬山。",
    "用户喜欢爬山。",
    "用户不喜欢爬山。",
    "用户每周三用Python写周报。",
    "用户每周三用 Ｐｙｔｈｏｎ 写周报！",
    "用户每周五用Python写周报。",
)


def play(memory: Memory) -> None:
    numbers: dict[str, str] = {}
    lines = []
    for number, text in enumerate(_TEXTS, 1):
        receipt = memory.ingest(text)
        row = memory.get(receipt.id)
        numbers[row.id] = f"#{number}"
        if receipt.status == "merged":
            outcome = f"into {numbers[row.survivor_id]}"
        elif row.merged_from:
            outcome = "absorbs " + " ".join(numbers[id] for id in row.merged_from)
        else:
            outcome = "queued" if receipt.queued else "active"
        lines.append((f"#{number}", receipt.decision, receipt.reason, outcome, text))
    table(("", "decision", "reason", "outcome", "text"), lines)
    rows = memory.stats().rows
    say()
    say(f"All {rows.total} are stored, and {rows.active} are active. Only rules merge: a text that is merely")
    say("similar, such as a negation or another weekday, stays active and is queued.")
