"""Checks each Redis server for anything that could lose data: version, persistence, eviction and memory."""

from collections.abc import Iterator

from memdesk._api.doctor.finding import Finding, error, ok, size, warning
from memdesk_store import servers
from memdesk_store.errors import ConfigurationError, StoreError, StoreUnavailableError
from memdesk_store.servers import Fields
from memdesk_store.store import Store

_NEARLY_FULL = 0.8


def check_servers(store: Store) -> Iterator[Finding]:
    try:
        infos = servers.info(store)
    except StoreUnavailableError:
        raise
    except (ConfigurationError, StoreError):
        yield warning(
            "persistence",
            "The server refuses INFO, so its version, persistence, eviction and memory are unknown.",
            "Run the doctor as a user with +info and +config|get, or check them with your provider.",
        )
        return
    configs = servers.config(store, "appendfsync", "no-appendfsync-on-rewrite")
    for address, info in infos.items():
        lead = f"{address}: " if len(infos) > 1 else ""
        for finding in judge_server(info, configs.get(address, {})):
            yield finding.model_copy(update={"message": lead + finding.message})


def judge_server(info: Fields, config: Fields) -> list[Finding]:
    return [_version(info), _persistence(info, config), _eviction(info), _memory(info)]


def _set(setting: str) -> str:
    return f"Run `CONFIG SET {setting}`, and put `{setting}` in the server's configuration."


def _version(info: Fields) -> Finding:
    version = info.get("redis_version", "0")
    name = f"Valkey {info['valkey_version']}" if "valkey_version" in info else f"Redis {version}"
    if int(version.partition(".")[0]) < 7:
        return error("version", f"{name} cannot run memdesk's scripts.", "Use Redis 7.0 or later, or Valkey.")
    return ok("version", name)


def _persistence(info: Fields, config: Fields) -> Finding:
    def failed(step: str) -> bool:
        return info.get(f"{step}_status", "ok") != "ok"

    check, disk = "persistence", "Free or mend the server's disk. Its log gives the cause."
    if "aof_enabled" not in info:
        return warning(check, "The server does not say how it stores data.", "Ask your provider.")
    if info["aof_enabled"] != "1":
        # CONFIG SET must come first. A server that restarts with appendonly on and no append-only file starts
        # empty.
        remedy = _set("appendonly yes") + " Do not restart it before the first has finished."
        if int(info.get("connected_slaves", 0)):
            return warning(check, "appendonly is off: only replicas hold the latest writes.", remedy)
        return error(check, "appendonly is off: a restart loses every write since the last snapshot.", remedy)
    if failed("aof_last_write"):
        return error(check, "The last write to the append-only file failed.", disk)
    if failed("aof_last_bgrewrite"):
        return warning(check, "The last rewrite of the append-only file failed, so it keeps growing.", disk)
    if failed("rdb_last_bgsave"):
        return warning(check, "The last snapshot failed.", disk)
    if (sync := config.get("appendfsync")) is None:
        return warning(
            check,
            "appendonly is on, but the server refuses CONFIG, so appendfsync is unknown.",
            "Check with your provider that it is `always`, or run the doctor as a user with +config|get.",
        )
    if sync != "always":
        loss = "two seconds" if sync == "everysec" else "half a minute"
        message = f"appendfsync is {sync}: a crash can lose {loss} of acknowledged writes."
        return warning(check, message, _set("appendfsync always"))
    if config.get("no-appendfsync-on-rewrite") == "yes":
        message = "Writes are not synced while the append-only file is rewritten."
        return warning(check, message, _set("no-appendfsync-on-rewrite no"))
    return ok(check, "Every write is synced to disk before its reply.")


def _eviction(info: Fields) -> Finding:
    policy, remedy = info.get("maxmemory_policy", "unknown"), _set("maxmemory-policy noeviction")
    if policy == "noeviction":
        return ok("eviction", "Nothing is evicted.")
    if policy.startswith("allkeys") and int(info.get("maxmemory", 0)):
        return error("eviction", f"maxmemory-policy is {policy}: a full server deletes memories.", remedy)
    return warning("eviction", f"maxmemory-policy is {policy}, so a full server may delete keys.", remedy)


def _memory(info: Fields) -> Finding:
    used, limit = int(info.get("used_memory", 0)), int(info.get("maxmemory", 0))
    remedy = (
        "Raise maxmemory, or forget what you no longer need. Until then a full server's writes are spooled."
    )
    if limit and used - int(info.get("mem_not_counted_for_evict", 0)) >= limit:
        return error("memory", f"Full: {size(used)} used, with a maxmemory of {size(limit)}.", remedy)
    if limit:
        message = f"{size(used)} used of a maxmemory of {size(limit)}."
    else:
        limit = int(info.get("total_system_memory", 0))
        message = f"{size(used)} used, with no maxmemory, on a machine with {size(limit)}."
        remedy = "Add memory, and set maxmemory so that writes are refused before the server is killed."
    return warning("memory", message, remedy) if used > _NEARLY_FULL * limit > 0 else ok("memory", message)
