"""Bringing files in. docs/import.md describes what is read, and how.

A file goes one way: `source` makes text of it, `formats` picks the reader that makes items of the text,
`reading` makes records of the items, and `loader` stores those, or `preview` counts their duplicates.
"""
