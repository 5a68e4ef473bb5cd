"""Building chats, and checking them by the providers' rules."""

import json


def words(text):
    return len(text.split())


def filler(count, word="w"):
    return " ".join(f"{word}{n}" for n in range(count))


def say(role, content):
    return {"role": role, "content": content}


def calls(*ids, name="lookup", arguments="{}"):
    made = [{"id": id, "type": "function", "function": {"name": name, "arguments": arguments}} for id in ids]
    return {"role": "assistant", "content": None, "tool_calls": made}


def result(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content}


def uses(*ids):
    return say("assistant", [{"type": "tool_use", "id": id, "name": "lookup", "input": {}} for id in ids])


def use_results(**contents):
    return say(
        "user", [{"type": "tool_result", "tool_use_id": id, "content": c} for id, c in contents.items()]
    )


def size(messages, count=words):
    """As a provider counts: contents, calls, and a few tokens a message."""
    total = 0
    for message in messages:
        content = message.get("content") or ""
        total += 4 + count(content if isinstance(content, str) else " ".join(map(_part_text, content)))
        total += sum(
            count(c["function"]["name"] + c["function"]["arguments"]) for c in message.get("tool_calls") or ()
        )
    return total


def _part_text(part):
    return str(part.get("text") or part.get("content") or "")


def is_valid(messages):
    """Each call is answered at once, once, and nothing else is."""
    waiting = []
    for message in messages:
        parts = message["content"] if isinstance(message.get("content"), list) else []
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return False
            waiting.remove(message["tool_call_id"])
            continue
        answers = [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
        if sorted(answers) != sorted(waiting) or any(
            p["type"] != "tool_result" for p in parts[: len(answers)]
        ):
            return False
        for call in message.get("tool_calls") or ():
            json.loads(call["function"]["arguments"])
        waiting = [call["id"] for call in message.get("tool_calls") or ()]
        waiting += [part["id"] for part in parts if part["type"] == "tool_use"]
    return not waiting
