"""The `memdesk` command. Each module is a group of commands that calls the public API."""

from memdesk.cli.app import main

__all__ = ["main"]
