"""The `memdesk` command. `main` runs it in this process."""

from memdesk._frontends.cli.app import main
from memdesk._home import set_home

__all__ = ["main"]
set_home(__name__, main)

# This lets the modules that were once inside this one be imported by their old names.
__path__: list[str] = []
