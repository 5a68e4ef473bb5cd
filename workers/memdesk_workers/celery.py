"""Where `celery -A memdesk_workers` looks for the app."""

from memdesk_workers.app import app

__all__ = ["app"]
