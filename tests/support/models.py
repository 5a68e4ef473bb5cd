"""Stand-ins for models: an embedder that knows a few topics, and an OpenAI-compatible endpoint."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOPICS = (("dog", "puppy"), ("car", "vehicle"), ("tea", "drink"))


def by_topic(texts, topics=TOPICS):
    marks = [[float(any(word in text.lower() for word in topic)) for topic in topics] for text in texts]
    return [[*row, float(not any(row))] for row in marks]


class Topics:
    """`before` is called ahead of each batch."""

    def __init__(self, name="topics", topics=TOPICS, before=lambda: None):
        self.name, self.topics, self.before, self.seen = name, topics, before, []

    def embed(self, texts):
        self.seen += texts
        self.before()
        return by_topic(texts, self.topics)


class Endpoint(ThreadingHTTPServer):
    """Gives each of `faults` first: a status, or "hang". Then `answer` makes a reply from the request."""

    def __init__(self, *faults, answer=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.faults, self.requests, self.answer = list(faults), [], answer or _embeddings
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        super().__exit__(*error)


def _embeddings(request):
    data = [{"index": at, "embedding": vector} for at, vector in enumerate(by_topic(request["input"]))]
    return {"data": data[::-1]}  # The API promises an index, not an order.


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"authorization": self.headers["Authorization"]})
        status = self.server.faults.pop(0) if self.server.faults else 200
        if status == "hang":
            self.server.closing.wait()
            return
        # Real errors may quote the request too.
        reply = self.server.answer(request) if status == 200 else {"error": {"message": str(request)}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0.01")
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
