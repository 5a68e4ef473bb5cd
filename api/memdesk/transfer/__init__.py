"""Export and restore. docs/export.md describes the format."""
