"""The Python API: `Memory`, `Desk` and what they are made of. It is private, so import `memdesk`.

This is the only part of the `memdesk` package that reads or writes the store.
"""
