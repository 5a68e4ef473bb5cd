"""Bringing files in. docs/reference/import.md and import-formats.md describe what is read, and how.

A file goes one way: `folders` opens it, `source` makes text of it, a module of `formats` makes items of the
text, `reading` makes records and messages of the items, and `loader` stores those, or `preview` counts
their duplicates.
"""
