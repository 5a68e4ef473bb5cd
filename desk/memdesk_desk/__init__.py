"""The desk, which keeps a context window in budget. Private: import `memdesk`."""
