"""Erasing a memory, the writes that match a filter, or a scope."""

import sys
from typing import Annotated, Any

import typer

from memdesk import MemdeskError, Memory, NotFoundError, StoreUnavailableError
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.common import Json, OfSession, Scope, Tagged, Where, at_most_one, open_scope
from memdesk._frontends.cli.groups import tell_erased_with, tell_matched, tell_outcome
from memdesk._frontends.cli.output import counted, escape_controls, report, say
from memdesk._frontends.cli.values import parse_json

commands = typer.Typer()

_NAMED = 20


@commands.command()
def forget(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A memory's id.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Erase the whole scope.")] = False,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Also erase longer rows, equal rows and earlier versions.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go and stay.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    scope: Scope = DEFAULT_SCOPE,
    tags: Tagged = None,
    where: Where = None,
    session: OfSession = None,
    as_json: Json = False,
) -> None:
    """Erase a memory with all that it absorbed, the writes that match, or a scope. It cannot be undone."""
    filtered = bool(tags) or where is not None or session is not None
    if everything + (id is not None) + filtered != 1:
        raise typer.BadParameter("Give either an ID or --all, or else filter by --tag, --where or --session.")
    if filtered and everywhere:
        raise typer.BadParameter("--everywhere needs an ID. A filter erases only the writes that match.")
    at_most_one(all=everything, everywhere=everywhere)
    at_most_one(all=everything, dry_run=dry_run)
    if filtered:
        wanted = {"tags": tags, "where": parse_json(where, "--where"), "session": session}
        _forget_matching(wanted, scope, dry_run, yes, as_json)
    elif id is None:
        _forget_scope(scope, yes, as_json)
    elif dry_run:
        _preview(id, scope, everywhere, as_json)
    else:
        _forget_row(id, scope, everywhere, not yes and sys.stdin.isatty(), as_json)


def _forget_scope(scope: str, yes: bool, as_json: bool) -> None:
    try:
        with open_scope(scope) as memory:
            if not yes:
                _confirm(
                    f"Erase the scope {scope!r} and its {_memories(memory.stats(scope).rows.total)} for good?"
                )
            erased = memory.forget_scope(scope)
    except NotFoundError as error:
        if not yes:
            raise
        # Another machine may have spooled writes for this scope, so it is forgotten anyway. It is still
        # reported as an error, because the name may be mistyped.
        with Memory() as memory:
            memory.forget_scope(scope)
        raise NotFoundError(
            f"{error} Any writes for it that are waiting in a spool will be dropped."
        ) from None
    report(as_json, {"scope": scope, "rows": erased}, f"Erased {_memories(erased)}.")


def _forget_matching(wanted: dict[str, Any], scope: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    with open_scope(scope) as memory:
        if dry_run or not yes:
            foreseen = memory.forget_where(scope, **wanted, dry_run=True)
            many = _memories(len(foreseen.erased))
            if dry_run:
                if not as_json:
                    tell_matched(memory, foreseen, scope, say)
                return report(as_json, foreseen, f"It would erase {many}. Nothing was erased.")
            if not foreseen.erased:
                return report(as_json, foreseen.model_copy(update={"dry_run": False}), f"Erased {many}.")
            tell_matched(memory, foreseen, scope)
            _confirm(f"Erase {many} in the scope {scope!r} for good?")
        result = memory.forget_where(scope, **wanted)
    sentence = f"Erased {_memories(len(result.erased))}."
    if result.kept:
        sentence += f" Equal writes that do not match were kept: {_named(result.kept)}"
    return report(as_json, result, sentence)


def _named(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else "")


def _preview(id: str, scope: str, everywhere: bool, as_json: bool) -> None:
    with open_scope(scope) as memory:
        result = memory.forget(id, scope, everywhere=everywhere, dry_run=True)
        if not as_json:
            tell_outcome(memory, result, scope, say)
    report(as_json, result, f"It would erase {_memories(len(result.erased))}. Nothing was erased.")


def _forget_row(id: str, scope: str, everywhere: bool, ask: bool, as_json: bool) -> None:
    # `open_scope` is not used because it needs Redis, and a spooled memory can be forgotten without Redis.
    with Memory() as memory:
        if ask:
            _confirm(_question(memory, id, scope, everywhere))
        result = memory.forget(id, scope, everywhere=everywhere)
        sentence = f"Erased {_memories(len(result.erased))}."
        if result.deferred:
            sentence += " Redis is away, and will be told when it is back."
        if result.kept:
            sentence += f" The fact, or an earlier version of it, is still in: {_named(result.kept)}"
    report(as_json, result, sentence)


def _question(memory: Memory, id: str, scope: str, everywhere: bool) -> str:
    """Print what the forget would erase and keep, and return the question that confirms it."""
    try:
        foreseen = memory.forget(id, scope, everywhere=everywhere, dry_run=True)
    except StoreUnavailableError:
        if everywhere:
            raise
        return f"Redis is away, so nothing can be shown. Erase the spooled {id} and its equals for good?"
    if not everywhere:
        tell_erased_with(memory, id, scope)
        foreseen = foreseen.model_copy(update={"erased": []})
    tell_outcome(memory, foreseen, scope)
    along = "all that tells the fact" if everywhere else "all merged into it"
    return f"Erase {memory.get(id, scope).text[:200]!r} and {along} for good?"


def _memories(count: int) -> str:
    return counted(count, "memory", "memories")


def _confirm(question: str) -> None:
    # `input()` is not used because it may print its prompt to standard output, among the JSON.
    print(f"{escape_controls(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.buffer.readline(100).strip().lower() not in (b"y", b"yes"):
        raise MemdeskError("Nothing was erased. Answer y, or pass --yes.")
