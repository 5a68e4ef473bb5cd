from tests.workers.conftest import launch  # noqa: F401
