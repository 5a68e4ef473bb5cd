"""A dry run: what an import into an empty store would do. It needs no Redis and stores nothing."""

from collections.abc import Callable
from contextlib import closing

from memdesk._api.importing.loader import BATCH_ROWS
from memdesk._api.importing.options import OnFailure
from memdesk._api.importing.reading import Message, Reading
from memdesk._api.importing.summary import Group, Imported
from memdesk_gate.dry_run import DryRunGate, Outcome

_GROUPS = 10
_WORDINGS = 3


def preview(reading: Reading, on_failure: OnFailure, on_progress: Callable[[int], object]) -> Imported:
    result = Imported(format=reading.format, dry_run=True)
    with closing(DryRunGate()) as gate:
        for _, each in reading.counted(result, on_failure):
            if isinstance(each, Message):
                scope, outcome = str(each.record.scope), Outcome("create", "message")
            else:
                scope = str(each.scope)
                outcome = gate.admit(scope, each.text, each.dedupe)
            result.duplicates += outcome.merged
            result.scopes[scope] += 1
            result.decisions[outcome.decision] += 1
            result.reasons[outcome.reason] += 1
            if result.read % BATCH_ROWS == 0:
                on_progress(result.read)
        result.active = result.scopes.total() - result.duplicates
        result.groups = [
            Group(scope=scope, text=texts[0], rows=rows, wordings=texts[1:])
            for scope, rows, texts in gate.largest_groups(_GROUPS, 1 + _WORDINGS)
        ]
    return result
