"""The gate, which stops duplicates in the caller's process. Private: import `memdesk`."""
