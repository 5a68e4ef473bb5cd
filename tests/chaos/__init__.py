"""Writes under faults, then an account of every receipt: `python -m tests.chaos`.

See docs/maintainers/chaos.md.
"""
