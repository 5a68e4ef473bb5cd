"""The memory of an LLM agent, on Redis and Celery."""
