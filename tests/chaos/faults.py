"""The faults. Each is a context manager: entering strikes, and leaving mends."""

import signal
from contextlib import contextmanager, suppress

import redis

from memdesk_store.keys import scope_keys
from tests.chaos.workload import SCOPES

_AIM_SECONDS = 2


@contextmanager
def _outage(rig):
    """It lasts until the producers have felt it."""
    before = {what: rig.total(what) for what in ("spooled", "desk raised")}
    yield
    rig.wait("the outage to be felt", lambda: all(rig.total(what) > before[what] for what in before))


@contextmanager
def server_frozen(rig, random):
    with _outage(rig):
        rig.server.freeze()
        yield
    rig.server.thaw()


@contextmanager
def server_killed(rig, random):
    with _outage(rig):
        rig.server.kill()
        yield
    rig.start_server()


@contextmanager
def server_frozen_then_killed(rig, random):
    """What was sent to it meanwhile is never run, where a thaw runs it late."""
    with _outage(rig):
        rig.server.freeze()
        yield
    rig.server.kill()
    rig.start_server()


@contextmanager
def server_full(rig, random):
    """First the writes fill it, and it flickers at the limit as buffers come and go. Then it stays full."""
    memory = rig.client.info("memory")
    used, spooled = memory["used_memory"] - memory["mem_not_counted_for_evict"], rig.total("spooled")
    rig.client.config_set("maxmemory", used + random.randrange(20_000))
    rig.wait("the server to fill", lambda: rig.total("spooled") > spooled, _AIM_SECONDS)
    with _outage(rig):
        rig.client.config_set("maxmemory", used // 2)
        yield
    rig.client.config_set("maxmemory", 0)


def _busy_worker(rig, random):
    """A worker, if possible at a moment when rows are leased."""
    worker = random.choice(rig.workers)

    def leased():
        with suppress(redis.RedisError):
            return rig.is_ready(worker) and rig.probe.exists(*(scope_keys(each)["leases"] for each in SCOPES))

    rig.wait("a lease", leased, _AIM_SECONDS, pause=0.002)
    return worker


@contextmanager
def worker_killed(rig, random):
    (worker := _busy_worker(rig, random)).kill()
    yield
    worker.start()


@contextmanager
def pool_child_killed(rig, random):
    """The worker has to replace it."""
    worker = _busy_worker(rig, random)
    rig.wait("a pool child", lambda: worker.signal_children(signal.SIGKILL))
    yield


@contextmanager
def worker_frozen(rig, random):
    """It wakes with verdicts on rows whose lease may have gone to another."""
    (worker := _busy_worker(rig, random)).freeze()
    yield
    worker.thaw()


@contextmanager
def beat_killed(rig, random):
    rig.beat.kill()
    yield
    rig.beat.start()


@contextmanager
def producer_killed(rig, random):
    (producer := random.choice(rig.producers)).kill()
    yield
    producer.start()


OF_THE_SERVER = (server_frozen, server_killed, server_frozen_then_killed, server_full)
OF_PROCESSES = (worker_killed, pool_child_killed, worker_frozen, beat_killed, producer_killed)
