"""A spool disk that is full or read-only: a write raises, has no receipt, and harms no earlier one."""

import multiprocessing
import os
import resource
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from memdesk import SpoolError
from tests.gate.outages import patient

NOBODY = 65534

CALLS = {
    "ingest": lambda memory, text: [memory.ingest(text)],
    "ingest_many": lambda memory, text: memory.ingest_many([f"{text} ({n})" for n in range(3)]),
}


def in_a_child(function):
    """Limits and user ids are for a whole process."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(function()), daemon=True)
    child.start()
    writer.close()
    try:
        return reader.recv()
    finally:
        child.kill()
        child.join()


def attempt(call, memory, text):
    try:
        return [receipt.id for receipt in CALLS[call](memory, text)]
    except SpoolError:
        return []


def replayed(server, **settings):
    server.start()
    with patient(server.url, **settings) as memory:
        memory.drain_spool()
        return [row.id for row in memory.rows(status=None)]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(home):
    """Root ignores permissions, so it becomes another user for the while."""
    root = os.geteuid() == 0
    paths = [home, *home.iterdir()]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    if root:
        os.seteuid(NOBODY)
    try:
        assert all(path.read_bytes() is not None for path in paths[1:])
        yield
    finally:
        if root:
            os.seteuid(0)
        for path in paths:
            path.chmod(0o700 if path.is_dir() else 0o600)


@pytest.mark.parametrize("call", CALLS)
def test_a_disk_that_fills_at_any_point_gives_no_receipt_for_what_it_did_not_keep(server, call):
    def write():
        with patient(server.url) as memory:
            outcomes = []
            # The limit strikes the new file, the journal and the database in turn, also in mid-page.
            for limit in range(0, 90_000, 1500):
                with files_limited_to(limit):
                    outcomes.append(attempt(call, memory, f"Crate {limit} is packed. " * 150))
            return [*outcomes, attempt(call, memory, "The disk has room again.")]

    server.kill()
    *limited, afterwards = in_a_child(write)
    first_kept = next(at for at, ids in enumerate(limited) if ids)
    assert first_kept > 0
    assert [] in limited[first_kept:]
    assert afterwards
    assert replayed(server) == [id for ids in (*limited, afterwards) for id in ids]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("used", [False, True], ids=["new", "used"])
def test_a_read_only_disk_raises_until_it_is_writable_again(server, call, used):
    def write():
        # From a home of its own, so that whatever is imported late is imported as this user.
        with patient(server.url, home=home.parent / "warm") as memory:
            attempt(call, memory, "Only to warm up.")
        with patient(server.url, home=home) as memory:
            before = attempt(call, memory, "Tom has a red bicycle.") if used else []
            with read_only(home):
                during = attempt(call, memory, "用户养了一只橘猫")
            return before, during, attempt(call, memory, "The van is back.")

    server.kill()
    # Not in tmp_path, which another user cannot even enter.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (home := Path(folder) / "home").mkdir()
        before, during, after = in_a_child(write)
        assert (bool(before), during, bool(after)) == (used, [], True)
        assert replayed(server, home=home) == before + after


def test_a_spool_leaves_the_room_that_its_replay_needs_and_reuses_its_own(server, tmp_path, monkeypatch):
    file, total = tmp_path / "home" / "spool.sqlite3", 200_000

    def fill():
        server.kill()
        ids = []
        with patient(server.url) as memory:
            while more := attempt("ingest_many", memory, f"Crate {len(ids)} is packed. " * 50):
                ids += more
                assert file.stat().st_size < total
        return ids

    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(total=total, free=total - file.stat().st_size)
    )
    first = fill()
    assert total / 3 < file.stat().st_size < total / 2
    assert replayed(server) == first
    second = fill()
    assert len(second) >= len(first) - 3
    assert replayed(server) == first + second
