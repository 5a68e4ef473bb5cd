"""Bearer tokens that log a client in to the HTTP server. They have nothing to do with counting text."""

from memdesk._api.logins import PREFIX as PREFIX
from memdesk._api.logins import Grant, Tokens, owner_token, token_source
from memdesk._home import set_home

__all__ = ["Grant", "Tokens", "owner_token", "token_source"]
set_home(__name__, Grant, Tokens, owner_token, token_source)
