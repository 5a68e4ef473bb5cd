"""The options that commands share, and opening a scope."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer

from memdesk import Memory, NotFoundError
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._frontends.cli.output import counted, note
from memdesk_store.limits import check_scopes

Scope = Annotated[str, typer.Option("--scope", "-s", help="The user, agent or project.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id.")]
Scopes = Annotated[
    list[str], typer.Option("--scope", "-s", help="The user, agent or project. Repeat it for more.")
]
ONLY_DEFAULT = [DEFAULT_SCOPE]

NewTags = Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat it for more.")]
NewMetadata = Annotated[str | None, typer.Option("--metadata", metavar="JSON", help="A JSON object.")]

Tagged = Annotated[list[str] | None, typer.Option("--tag", help="A tag that it must have.")]
Where = Annotated[
    str | None,
    typer.Option("--where", metavar="JSON", help='Metadata that it must have, such as {"n": {"$gte": 2}}.'),
]
OfKind = Annotated[Literal["fact", "message"] | None, typer.Option("--kind", help="Only this kind.")]
OfSession = Annotated[str | None, typer.Option("--session", help="Only from this conversation.")]
Since = Annotated[
    str | None, typer.Option("--since", metavar="TIME", help="Written from this day or time on.")
]
Until = Annotated[
    str | None,
    typer.Option("--until", metavar="TIME", help="Written before this time, or by the end of this day."),
]
AsOf = Annotated[str | None, typer.Option("--as-of", metavar="TIME", help="What held at that time.")]


@contextmanager
def open_scope(*scopes: str) -> Iterator[Memory]:
    """Open the store, and raise if a scope does not exist, so that a mistyped one does not look empty.

    The default scope always exists.
    """
    with Memory() as memory:
        for scope in check_scopes(scopes):
            if scope != DEFAULT_SCOPE and not memory.stats(scope).rows.total and scope not in memory.scopes():
                raise NotFoundError(f"There is no scope called {scope!r}. `memdesk scopes` lists them.")
        if len(scopes) == 1:
            _hint_at_other_scopes(memory, scopes[0])
        yield memory


def _hint_at_other_scopes(memory: Memory, scope: str) -> None:
    """Mention the other scopes if the default one is empty, as --scope was then probably forgotten."""
    if scope != DEFAULT_SCOPE or memory.stats(scope).rows.total or memory.desks(scope):
        return
    if others := len(set(memory.scopes()) - {scope}):
        note(
            f"The scope {scope!r} is empty, but the store has {counted(others, 'other scope')}. "
            "Name one with --scope; `memdesk scopes` lists them."
        )


def at_most_one(**given: object) -> None:
    """Refuse flags that exclude each other."""
    if len(flags := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]) > 1:
        raise typer.BadParameter(f"{' and '.join(flags)} cannot be used together.")
