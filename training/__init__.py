"""Trains the default judge's adapter. docs/tidy.md says how."""
