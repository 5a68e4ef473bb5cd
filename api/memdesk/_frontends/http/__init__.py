"""The HTTP API and the console, which `memdesk.server` exports."""
