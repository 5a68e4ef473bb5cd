"""Export and restore. docs/reference/export.md describes the format."""
