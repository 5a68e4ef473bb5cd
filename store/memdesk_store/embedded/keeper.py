"""The keeper: a small process that runs the server, and stops it once nobody uses it.

Three file locks say who is alive, since the kernel frees a lock however its holder ends:

- `users.lock` is shared by every user. Only one who holds it exclusively may stop the server for being
  unused, so nobody can be joining at that moment.
- `keeper.lock` is held by the keeper, or by the user who is about to start one.
- `server.lock` is held by the server itself, even when loading, frozen or orphaned. It contains the pid.

This file runs as a script and imports only the standard library, to start fast and stay small.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

USERS_LOCK, KEEPER_LOCK, SERVER_LOCK = "users.lock", "keeper.lock", "server.lock"
# This file exists once the running server has answered. It distinguishes a server that has stopped answering
# from one that is still starting.
ANSWERED = "answered"
IDLE_SECONDS = 5.0


def try_lock(fd: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(fd, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_held(fd: int) -> bool:
    """Whether anybody else holds this lock exclusively."""
    # The probe takes a shared lock, so that two probes do not mistake each other for a holder.
    if not try_lock(fd, fcntl.LOCK_SH):
        return True
    fcntl.flock(fd, fcntl.LOCK_UN)
    return False


def is_at(fd: int, path: Path) -> bool:
    """Whether the open file is still the one at that path: a home can be deleted and made anew."""
    try:
        return os.path.samestat(os.fstat(fd), path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False


def wait_until(done: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def ask(address: Path, command: bytes) -> bytes | None:
    """The start of the server's reply: empty if nothing listens, None if it listens and keeps silent."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(0.05)
        try:
            connection.connect(str(address))
            connection.sendall(command + b"\r\n")
            return connection.recv(64)
        # BlockingIOError means that a frozen server's backlog is full.
        except (TimeoutError, BlockingIOError):
            return None
        except OSError:
            return b""


def stop_server(server_lock: int, address: Path | None) -> None:
    """Stop the server and wait. Killing one that ignores SHUTDOWN is safe: it syncs before it replies."""
    if address is not None and is_held(server_lock):
        ask(address, b"SHUTDOWN")
        wait_until(lambda: not is_held(server_lock), 2)
    if is_held(server_lock):
        with suppress(ProcessLookupError, ValueError):
            os.killpg(int(os.pread(server_lock, 32, 0)), signal.SIGKILL)
        wait_until(lambda: not is_held(server_lock), 5)


def watch(folder: Path, address: Path, users: int, server_lock: int) -> None:
    """Return when the server has ended or should end. If it is unused, `users` is then held exclusively."""
    last_use, last_join = time.monotonic(), 0
    while is_held(server_lock) and is_at(users, folder / USERS_LOCK):
        if (folder / ANSWERED).exists() and not address.exists():
            return  # The socket was deleted, as by a cleaner of /tmp, so make way for a reachable server.
        if try_lock(users):
            # A user may come and go between two checks, but joining updates the file's time.
            if (joined := os.fstat(users).st_mtime_ns) != last_join:
                last_use, last_join = time.monotonic(), joined
            elif time.monotonic() - last_use > IDLE_SECONDS:
                return
            fcntl.flock(users, fcntl.LOCK_UN)
        else:
            last_use = time.monotonic()
        time.sleep(0.1)


def main(folder: Path, address: Path, inherited_server_lock: int, command: list[str]) -> None:
    """With no command, adopt the running server, whose keeper was killed."""
    users = os.open(folder / USERS_LOCK, os.O_RDWR)
    server_lock = os.open(folder / SERVER_LOCK, os.O_RDWR)
    if os.fork():
        os._exit(0)  # The user who started the keeper is left with no child to reap.
    server = None
    if command:
        os.ftruncate(server_lock, 0)
        server = subprocess.Popen(
            command, cwd=folder, umask=0o077, process_group=0, pass_fds=[inherited_server_lock]
        )
        os.write(server_lock, b"%d\n" % server.pid)
    os.close(inherited_server_lock)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        watch(folder, address, users, server_lock)
    finally:
        # If the home was replaced, the address may already be that of its new server.
        stop_server(server_lock, address if is_at(users, folder / USERS_LOCK) else None)
        if not folder.exists():
            address.unlink(missing_ok=True)
        if server is not None:
            server.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
