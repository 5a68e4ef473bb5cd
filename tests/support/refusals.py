"""How a mock says that a request breaks one of its provider's rules."""

import json


class Refusal(Exception):
    """A prompt breaks the rule that `rule` names."""

    def __init__(self, rule: str, message: str):
        super().__init__(f"{rule}: {message}")
        self.rule, self.message = rule, message


def require(condition, rule: str, message: str) -> None:
    if not condition:
        raise Refusal(rule, message)


def refusal_of(check, body: dict) -> Refusal | None:
    """The first rule that a request breaks, among those of every provider and those that `check` requires."""
    try:
        require(not body.get("stream"), "stream", "This mock does not stream.")
        json.dumps(body, ensure_ascii=False).encode()
        check(body)
    except Refusal as refusal:
        return refusal
    except UnicodeEncodeError:
        return Refusal("surrogate", "The request body holds half of a surrogate pair.")
    except (AttributeError, KeyError, TypeError) as error:
        return Refusal("shape", f"A field is missing or has the wrong type: {error!r}")
    return None
