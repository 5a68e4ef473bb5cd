"""Stand-ins for models: an embedder that knows a few topics, and an OpenAI-compatible endpoint."""

from tests.support.completions import CHAT_PATH, plain_breaches
from tests.support.loopback import UNFINISHED, Loopback
from tests.support.services import MODEL, Service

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


class Endpoint(Loopback):
    """Serves the embeddings and the chat completions that memdesk itself asks for.

    It gives each of `faults` first: a status, or one of `UNFINISHED`. A status of 200 is no fault. Then it
    refuses what `service` would, and a chat that breaks the API's rules, and lists why in `refusals`.
    To any other request `answer` makes a reply, by default with `embed`. The reply may be a fault too.
    """

    reply_headers = (("Retry-After", "0.01"),)

    def __init__(self, *faults, answer=None, service=None, embed=by_topic, takes_schema=True):
        super().__init__()
        self.faults, self.answer = list(faults), answer or self._embeddings
        self.service, self.embed, self.takes_schema = service or Service(), embed, takes_schema
        self.requests, self.refusals = [], []

    @property
    def url(self):
        return f"{self.origin}/v1"

    def respond(self, request):
        body, authorization = request.body, request.headers.get("Authorization", "")
        if request.path not in (CHAT_PATH, "/v1/embeddings"):
            return _failure(404, body)
        if not authorization.startswith("Bearer "):
            return _failure(401, body)
        self.requests.append(body | {"authorization": authorization})
        if self.faults and (fault := self.faults.pop(0)) != 200:
            return _failure(fault, body)
        key = authorization.removeprefix("Bearer ")
        if refusal := self.service.refusal(body.get("input"), body["model"], key):
            self.refusals.append(str(refusal))
            return refusal
        if request.path == CHAT_PATH and (status := self._refuse_chat(body)):
            return _failure(status, body)
        reply = self.answer(body)
        return _failure(reply, body) if isinstance(reply, int) or reply in UNFINISHED else (200, reply)

    def _refuse_chat(self, body):
        if body["model"] != MODEL:
            self.refusals.append("the model does not exist")
            return 404
        wrong = list(plain_breaches(body))
        if not self.takes_schema and "response_format" in body:
            wrong.append("response_format is not supported with this model")
        self.refusals += wrong
        return 400 if wrong else None

    def _embeddings(self, request):
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(self.embed(request["input"]))]
        if self.service.omits_index_0:
            del data[0]["index"]
        return {"data": data[::-1]}  # The API promises an index, not an order.


def _failure(fault, body):
    if fault in UNFINISHED:
        return fault
    # Real errors may quote the request too.
    return fault, {"error": {"message": str(body), "type": "invalid_request_error"}}
