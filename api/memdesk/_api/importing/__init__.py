"""Imports files. docs/reference/import.md and import-formats.md describe what is read, and how.

A file passes through these modules in order. `folders` opens it, `source` decodes it to text, a module of
`formats` finds the items in the text, and `reading` turns the items into records and messages. Then `loader`
stores those, or in a dry run `preview` counts their duplicates.
"""
