"""The HTTP server on loopback that every mock of an outside service is built on."""

import json
import threading
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

#: Replies that never finish. "hang" sends nothing, "hang up" closes the connection, and "trickle" sends
#: a status of 200 and then one space after another.
UNFINISHED = ("hang", "hang up", "trickle")

# Shutting down takes up to this long.
_POLL_SECONDS = 0.01


class Request(NamedTuple):
    """`path` includes the query. `body` is the parsed JSON of a POST, and None for a GET."""

    path: str
    headers: Message
    body: Any


class Handler(BaseHTTPRequestHandler):
    """Sends what its server's `respond` returns, and logs nothing."""

    def handle(self):
        with suppress(ConnectionError):  # The caller may be killed at any time.
            super().handle()

    def do_GET(self):
        self._answer(None)

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) == length:
            self._answer(json.loads(body))

    def _answer(self, body):
        owner = self.server.owner
        match owner.respond(Request(self.path, self.headers, body)):
            case "hang up":
                pass
            case "hang":
                owner.closing.wait()
            case "trickle":
                self._begin(200, owner.reply_headers)
                while not owner.closing.wait(0.02):
                    self.wfile.write(b" ")
            case status, reply:
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self._begin(status, (*owner.reply_headers, ("Content-Length", str(len(data)))))
                self.wfile.write(data)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in (("Content-Type", "application/json"), *headers):
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Loopback:
    """Listens at `origin` inside a `with` block. A subclass defines `respond`, or has another `handler`."""

    handler = Handler
    reply_headers = ()

    def __init__(self, port=0, tls=None):
        self._port, self._tls = port, tls
        self.closing = threading.Event()

    def respond(self, request):
        """A status with a body, which is bytes or a value to send as JSON, or else one of `UNFINISHED`."""
        raise NotImplementedError

    def __enter__(self):
        self.closing.clear()
        self._server = server = ThreadingHTTPServer(("127.0.0.1", self._port), self.handler)
        server.owner = self
        if self._tls:
            server.socket = self._tls.wrap_socket(server.socket, server_side=True)
        self.origin = f"{'https' if self._tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
