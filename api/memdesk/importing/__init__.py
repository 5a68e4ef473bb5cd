"""Bringing files into a scope: a reader for each format, and one loader for them all."""

from memdesk.importing.loader import Entry, Summary, load
from memdesk.importing.text import read_text

__all__ = ["Entry", "Summary", "load", "read_text"]
