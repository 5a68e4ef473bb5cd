"""A page of `sessions` and of `transcript` at 10,000 and at 100,000 messages, in sessions of twenty.

python -m benchmarks.sessions_scale
"""

from statistics import median

from benchmarks.harness import scratch_memory, seconds
from memdesk import Memory

SIZES = (10_000, 100_000)
SESSION, PAGE, ROUNDS = 20, 25, 50


def fill(memory: Memory, size: int) -> str | None:
    """Returns a cursor from the middle of the list of sessions."""
    for start in range(0, size, SESSION):
        said = [{"role": "user", "content": f"Message {start + at}."} for at in range(SESSION)]
        memory.add(said, str(size), session=str(start))
    cursor = None
    for _ in range(size // SESSION // PAGE // 2):
        cursor = memory.sessions(str(size), limit=PAGE, cursor=cursor).next_cursor
    return cursor


def main() -> None:
    with scratch_memory() as memory:
        middles = {str(size): fill(memory, size) for size in SIZES}
        reads = {
            "first page of sessions": lambda scope: memory.sessions(scope, limit=PAGE),
            "middle page": lambda scope: memory.sessions(scope, limit=PAGE, cursor=middles[scope]),
            "transcript": lambda scope: memory.transcript("0", scope),
        }
        for name, read in reads.items():
            # The two sizes alternate, so that background load affects both equally.
            times = [[seconds(read, scope) for scope in middles] for _ in range(ROUNDS)]
            small, large = (median(column) * 1e3 for column in zip(*times, strict=True))
            print(f"{name}: p50 {small:.1f} ms and {large:.1f} ms, ratio {large / small:.1f}")


if __name__ == "__main__":
    main()
