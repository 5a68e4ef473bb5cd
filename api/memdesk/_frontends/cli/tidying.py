"""The workers' jobs done by hand, and the proposals that they leave to a person."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import typer

from memdesk import TidyReport
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.common import Json, Scope, at_most_one, open_scope
from memdesk._frontends.cli.groups import tell_reactivated, tell_superseded_with
from memdesk._frontends.cli.output import counted, note, print_json, progress_bar, report, say, table
from memdesk._frontends.cli.views import proposals_table, rows_table

commands = typer.Typer()
proposals = typer.Typer()
commands.add_typer(proposals, name="proposals")

ProposalId = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id.")]


@commands.command()
def review(
    scope: Scope = DEFAULT_SCOPE,
    dead: Annotated[bool, typer.Option("--dead", help="List what review or extraction gave up on.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Queue those memories again.")] = False,
    as_json: Json = False,
) -> None:
    """Settle the review queue here and now."""
    with open_scope(scope) as memory:
        if retry:
            count = memory.retry_dead_letters(scope)
            report(as_json, {"requeued": count}, f"Queued {counted(count, 'dead letter')} again.")
        elif dead:
            rows = (memory.get(id, scope) for id in memory.dead_letters(scope))
            if as_json:
                print_json(rows)
            else:
                rows_table(rows, f"No dead letters in the scope {scope!r}.")
        else:
            with progress_bar() as bar:
                bar.add_task("Reviewing", total=None)
                count = memory.review(scope)
            stats = memory.stats(scope)
            report(
                as_json,
                {"reviewed": count, "pending": stats.pending, "proposals": stats.proposals},
                f"Reviewed {counted(count, 'memory', 'memories')} in the scope {scope!r}. "
                f"{stats.pending:,} pending, {counted(stats.proposals, 'open proposal')}.",
            )


@commands.command()
def tidy(
    scope: Scope = DEFAULT_SCOPE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what it would do.")] = False,
    revert: Annotated[str | None, typer.Option(metavar="RUN", help="Undo that run's merges.")] = None,
    as_json: Json = False,
) -> None:
    """Do the nightly tidy here and now."""
    at_most_one(dry_run=dry_run, revert=revert is not None)
    with open_scope(scope) as memory:
        if revert is not None:
            ids = memory.revert_tidy(revert, scope)
            report(as_json, {"reverted": ids}, f"Reverted {counted(len(ids), 'merge')}.")
            return
        with progress_bar() as bar:
            task = bar.add_task("Tidying", total=None)
            result = memory.tidy(
                scope, dry_run, progress=lambda done, total: bar.update(task, completed=done, total=total)
            )
    if as_json:
        print_json(result)
    else:
        _show_tidy(result)


@proposals.callback(invoke_without_command=True)
def list_proposals(context: typer.Context, scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """List the pairs left to a person, or accept or reject one."""
    if context.invoked_subcommand:
        # Options given before `accept` or `reject` become that subcommand's defaults, so either place works.
        context.default_map = {context.invoked_subcommand: {"scope": scope, "as_json": as_json}}
        return
    with open_scope(scope) as memory:
        found, pending = memory.proposals(scope), memory.stats(scope).pending
    if as_json:
        print_json(found)
    else:
        proposals_table(found, f"No open proposals in the scope {scope!r}.")
    if pending:
        note(
            f"{counted(pending, 'memory still awaits', 'memories still await')} review, "
            "which may propose more. A worker does that, or `memdesk review`."
        )


@proposals.command()
def accept(
    id: ProposalId,
    kind: Annotated[
        Literal["merge", "replace"] | None, typer.Option("--as", help="Do this, whatever was proposed.")
    ] = None,
    scope: Scope = DEFAULT_SCOPE,
    as_json: Json = False,
) -> None:
    """Carry out a proposal. `memdesk revert` undoes it."""
    with open_scope(scope) as memory:
        targets = [proposal.target_id for proposal in memory.proposals(scope) if proposal.id == id]
        beneath = [row.id for target in targets for row in memory.forgotten_with(target, scope)]
        row = memory.accept(id, scope, kind=kind)
        report(as_json, row, f"Accepted. {row.id} stays active: {row.text}")
        for target in targets:
            tell_superseded_with(memory, target, scope)
        tell_reactivated(memory, beneath, scope)


@proposals.command()
def reject(id: ProposalId, scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """Keep both memories, and never propose the pair again."""
    with open_scope(scope) as memory:
        memory.reject(id, scope)
    report(as_json, {"rejected": id}, "Rejected. Both memories stay active.")


def _show_tidy(result: TidyReport) -> None:
    def merges() -> Iterator[Sequence[str]]:
        for merge in result.merges:
            yield merge.row_id, f"{merge.score:.2f}", merge.reason, merge.text
            yield merge.survivor_id, "", "into", merge.survivor_text

    table(("id", "score", "merge", "text"), merges())
    proposals_table(result.proposals)
    checked = f"{counted(result.checked, 'memory', 'memories')} in the scope {result.scope!r}"
    found = f"{counted(len(result.merges), 'merge')} and {counted(len(result.proposals), 'proposal')}"
    if result.dry_run:
        say(f"Checked {checked} and would make {found}. Nothing was changed.")
    else:
        say(f"Run {result.run_id} checked {checked} and made {found}.")
    if result.model:
        say(f"The judge was {result.model}.")
    if result.note:
        say(result.note)
