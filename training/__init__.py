"""Trains the default judge's adapter. docs/maintainers/judge.md says how."""
