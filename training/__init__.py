"""Trains the default judge's adapter. docs/judge.md says how."""
