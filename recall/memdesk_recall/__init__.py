"""Terms, indexes and ranking. Private: import `memdesk`."""
