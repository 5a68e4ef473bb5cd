"""Waiting for something that another thread or process does."""

import time


def eventually(check, seconds=60, explain=lambda: "It never happened."):
    """Poll until `check` gives something true, and return it. After `seconds`, fail with `explain()`."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)
    return found
