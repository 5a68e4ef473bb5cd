"""The judge merges rewordings in English and Chinese, and leaves a negation alone."""

from memdesk import Memory
from memdesk._frontends.cli.demo.review import settled
from memdesk._frontends.cli.output import say, table

TITLE = "The judge merges rewordings, and never a negation"

_SCOPE = "rewordings"
_TEXTS = (
    "Mara is allergic to shellfish.",
    "Mara has a shellfish allergy.",
    "Mara is not allergic to shellfish.",
    "支付模块由小周负责维护。",
    "小周负责维护支付模块。",
    "小周不负责维护支付模块。",
)


def play(memory: Memory) -> None:
    numbers = {memory.ingest(text, _SCOPE).id: f"#{number}" for number, text in enumerate(_TEXTS, 1)}
    settled(memory, _SCOPE)
    # Review asks the judge only about the closest pairs, and leaves the rest to the tidy.
    memory.tidy(_SCOPE)
    proposed = {proposal.row_id: proposal for proposal in memory.proposals(_SCOPE)}
    lines = []
    for row in memory.rows(_SCOPE, None):
        outcome = ""
        if row.merged_into:
            outcome = f"{row.merge_reason} of {numbers[row.merged_into]}"
        elif proposal := proposed.get(row.id):
            outcome = f"proposed: {proposal.kind} {numbers[proposal.target_id]}"
        lines.append((numbers[row.id], row.status, outcome, row.text))
    table(("", "status", "outcome", "text"), lines)
    say()
    if memory.settings.judge == "none":
        say("There is no judge here, so rewordings are at most proposed. The `semantic` extra brings one.")
    else:
        say("A merge needs the judge to be sure, and the numbers, dates and names to agree.")
    say("A contradiction is left to a person, as a proposal to replace the older memory.")
