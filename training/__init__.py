"""Trains the default judge's adapter. docs/reference/judge.md says how."""
