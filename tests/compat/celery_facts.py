"""Facts about Celery's tasks and queues. Run as a module, it prints those of memdesk's app."""

from collections.abc import Iterator

from celery import Celery

from tests.compat.facts import fact
from tests.compat.python_facts import of_signature


def of_app(app: Celery) -> Iterator[str]:
    app.loader.import_default_modules()
    for name, task in app.tasks.items():
        if not name.startswith("celery."):
            yield fact(f"task {name}", "exists")
            yield from of_signature(f"task {name}", task.run)
    yield from (fact(f"queue {name}", "exists") for name in app.amqp.queues)


if __name__ == "__main__":
    from memdesk.celery import app

    print(*of_app(app), sep="\n")
