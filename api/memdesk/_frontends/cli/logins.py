"""The bearer tokens that log a client in to the HTTP server."""

from typing import Annotated

import typer

from memdesk import Memory, Settings
from memdesk._api.logins import Grant, Tokens, owner_token
from memdesk._frontends.cli.common import Json
from memdesk._frontends.cli.output import note, print_json, report, table
from memdesk._frontends.cli.views import moment

commands = typer.Typer()
_token = typer.Typer(no_args_is_help=True, help="Show the owner's token, or manage limited ones.")
commands.add_typer(_token, name="token")


@_token.command()
def show(as_json: Json = False) -> None:
    """Print the owner's token, which may do everything."""
    token = owner_token(Settings())
    report(as_json, {"token": token}, token)


@_token.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who or what it is for.")],
    scopes: Annotated[
        list[str] | None, typer.Option("--scope", "-s", help="Limit it to this scope. Repeat for more.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Limit it to reading.")] = False,
    as_json: Json = False,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    with Memory() as memory:
        token, grant = Tokens(memory).create(name, scopes or None, read_only)
    report(as_json, {"token": token, **grant.model_dump()}, token)
    note(
        f"Token {grant.id} may {_access(grant)} {_scopes_in_words(grant)}. Keep it: it cannot be shown again."
    )


@_token.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the tokens made with `create`."""
    with Memory() as memory:
        grants = Tokens(memory).grants()
    if as_json:
        return print_json(grants)
    return table(
        ("id", "created", "name", "may", "scopes"),
        (
            (each.id, moment(each.created_at), each.name, _access(each), _scopes_in_words(each))
            for each in grants
        ),
        "There is no token but the owner's. `memdesk token create NAME` makes one.",
    )


@_token.command()
def revoke(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `memdesk token list` shows it.")],
    as_json: Json = False,
) -> None:
    """Refuse a token from the next request on, at every server of this store."""
    with Memory() as memory:
        Tokens(memory).revoke(id)
    report(as_json, {"revoked": id}, f"Revoked token {id}.")


def _access(grant: Grant) -> str:
    return "read" if grant.read_only else "read and write"


def _scopes_in_words(grant: Grant) -> str:
    return "every scope" if grant.scopes is None else ", ".join(map(repr, grant.scopes))
