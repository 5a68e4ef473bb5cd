"""A scope's figures and its audit log."""

from collections.abc import Iterator
from typing import Annotated

import typer

from memdesk import AuditEntry, Memory
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.common import Json, Scope, open_scope
from memdesk._frontends.cli.output import counted, fields, print_json
from memdesk._frontends.cli.views import audit_table

commands = typer.Typer()

_AUDIT_PAGE = 500


@commands.command()
def stats(scope: Scope = DEFAULT_SCOPE, as_json: Json = False) -> None:
    """Show a scope's counts, its queue, and the work of gate, review and extractor."""
    with open_scope(scope) as memory:
        figures = memory.stats(scope)
    if as_json:
        print_json(figures)
        return

    def listed(model: object, names: str, prefix: str = "") -> str:
        return ", ".join(f"{getattr(model, prefix + name):,} {name}" for name in names.split())

    waited = f" (the oldest for {figures.oldest_pending_age:,.0f} s)" if figures.oldest_pending_age else ""
    fields(
        {
            "scope": scope,
            "memories": listed(figures.rows, "active merged superseded total"),
            "gate": listed(figures, "checked absorbed failed", "gate_"),
            "review": listed(figures, "reviewed skipped merged modified created dropped failed"),
            "queue": f"{figures.pending:,} pending{waited}, {counted(figures.dead_letters, 'dead letter')}",
            "tidy": listed(figures, "merged", "tidy_"),
            "messages": listed(figures, "added extracted dropped", "messages_")
            + f", {figures.unextracted:,} waiting"
            if figures.messages_added or figures.unextracted
            else None,
            "extractor": f"{counted(figures.extractor_calls, 'call')}, {figures.extractor_failed:,} failed, "
            f"{counted(figures.facts_extracted, 'fact')}, {figures.extractor_input_tokens:,} tokens in, "
            f"{figures.extractor_output_tokens:,} out"
            if figures.extractor_calls
            else None,
            "proposals": f"{figures.proposals:,} open",
            "spool": listed(figures, "spooled replayed"),
        }
    )


@commands.command()
def audit(
    scope: Scope = DEFAULT_SCOPE,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the latest N.")] = None,
    as_json: Json = False,
) -> None:
    """List every decision made in a scope, oldest first."""
    with open_scope(scope) as memory:
        if limit is None:
            entries = _whole_audit(memory, scope)
        else:
            entries = reversed(memory.audit(scope, limit=limit, newest_first=True))
        if as_json:
            print_json(entries)
        else:
            audit_table(entries, f"No audit entries in the scope {scope!r}.")


def _whole_audit(memory: Memory, scope: str) -> Iterator[AuditEntry]:
    after = None
    while page := memory.audit(scope, limit=_AUDIT_PAGE, after=after):
        yield from page
        after = page[-1].id
