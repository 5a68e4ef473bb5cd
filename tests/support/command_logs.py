"""A server's slow log and, on Valkey, its logs of large requests and replies."""


def _kinds(client):
    return ["request", "reply"] if client.config_get("commandlog-*") else []


def log_every_command(client):
    client.config_set("slowlog-log-slower-than", 0, "slowlog-max-len", 10_000)
    for kind in _kinds(client):
        client.config_set(f"commandlog-{kind}-larger-than", 0, f"commandlog-large-{kind}-max-len", 10_000)


def logged(client):
    """All entries, as one text."""
    large = [client.execute_command("COMMANDLOG", "GET", -1, f"large-{kind}") for kind in _kinds(client)]
    return repr([client.slowlog_get(-1), large])
