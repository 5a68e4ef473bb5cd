"""Where `celery -A memdesk` looks for the app."""

from memdesk_workers.app import app

__all__ = ["app"]
