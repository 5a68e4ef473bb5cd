"""All that the producers asked and were told, put together from their journals."""

from collections import Counter, defaultdict
from typing import NamedTuple

from tests.chaos import workload
from tests.chaos.journal import Reader


class Write(NamedTuple):
    """`attempts` is over one if its producer was killed in the call. With no receipt, `id` is None."""

    record: dict
    attempts: int
    id: str | None
    status: str | None


class Ledger:
    def __init__(self, folder, plan):
        self.writes = {}  # by the name in each one's metadata
        self.errors = []
        self.desk_calls = defaultdict(list)  # by session; one that was acknowledged has a "ref"
        self.desk_peaks = Counter()
        self.desk_errors = 0
        for producer in range(plan.producers):
            entries = defaultdict(list)
            for entry in Reader(folder / f"producer{producer}.jsonl").read():
                entries[entry["event"]].append(entry)
            self._add_writes(entries, workload.calls(plan.seed, producer))
            self._add_desk_calls(entries)

    def _add_writes(self, entries, calls):
        attempts = Counter(entry["call"] for entry in entries["calling"])
        answers = {entry["call"]: entry["receipts"] for entry in entries["receipts"]}
        self.errors += [entry["error"] for entry in entries["raised"]]
        for call, records in zip(range(len(attempts)), calls, strict=False):
            receipts = answers.get(call, [(None, None)] * len(records))
            for record, receipt in zip(records, receipts, strict=True):
                self.writes[record["metadata"]["write"]] = Write(record, attempts[call], *receipt)

    def _add_desk_calls(self, entries):
        done = {entry["step"]: {"ref": entry["ref"]} for entry in entries["desk done"]}
        for step, call in {entry["step"]: entry for entry in entries["desk calling"]}.items():
            self.desk_calls[call["session"]].append(call | done.get(step, {}))
        for entry in entries["desk size"]:
            self.desk_peaks[entry["session"]] = max(self.desk_peaks[entry["session"]], entry["tokens"])
        self.desk_errors += len(entries["desk raised"])
