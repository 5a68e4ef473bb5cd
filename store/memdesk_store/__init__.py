"""Models, settings and every change of state in Redis. Private: import `memdesk`."""
