"""What the outage, spool and worker tests share."""

import socket
import threading
from contextlib import contextmanager, suppress

from memdesk import Memory, Settings
from memdesk_store.scripts import script


def patient(url=None, **settings):
    """A memory whose deadlines are so long that a busy machine changes no decision."""
    return Memory(url, settings=Settings(**{"gate_budget_ms": 5000, "commit_grace_ms": 5000} | settings))


def stored(url, home, scope="default"):
    """Every row, as seen from a home with no spool, so that looking replays nothing."""
    with patient(url, home=home / "onlooker") as onlooker:
        return list(onlooker.rows(scope, status=None))


@contextmanager
def proxy(server, script_name, fault):
    """A URL for the server through which the reply to one script is "withheld" or "dropped"."""
    marks = [text.encode() for text in script(script_name)]
    listener = socket.create_server(("127.0.0.1", 0))
    sockets = [listener]

    def forward(near, far, hit):
        with suppress(OSError):
            while data := near.recv(1 << 20):
                if any(mark in data for mark in marks):
                    hit.set()
                far.sendall(data)

    def answer(near, far, hit):
        with suppress(OSError):
            while data := far.recv(1 << 20):
                if not hit.is_set() or data.startswith(b"-NOSCRIPT"):
                    near.sendall(data)
                elif fault == "dropped":
                    near.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", server.port))
                sockets.extend(ends)
                hit = threading.Event()
                for job in (forward, answer):
                    threading.Thread(target=job, args=(*ends, hit), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    try:
        yield f"redis://127.0.0.1:{listener.getsockname()[1]}/0"
    finally:
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
