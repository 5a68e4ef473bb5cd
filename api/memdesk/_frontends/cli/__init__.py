"""The `memdesk` command. `app` gathers the groups of commands, which call the Python API."""
