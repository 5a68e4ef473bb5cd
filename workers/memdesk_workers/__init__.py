"""Review, tidy and the Celery app that runs them. Private: import `memdesk`."""
