"""Prints the summary of an import, a dry run or a restore."""

from collections import Counter
from collections.abc import Mapping

from memdesk import Restored
from memdesk._api.importing.exports import Contents
from memdesk._api.importing.summary import Imported
from memdesk._frontends.cli.output import counted, fields, say

_SCOPES_NAMED = 5
_GROUP_CHARS = 200


def show(result: Imported) -> None:
    (_show_preview if result.dry_run else _show_summary)(result)


def show_contents(contents: Contents) -> None:
    held = f"{counted(contents.rows, 'row')} and {counted(contents.desks, 'desk')}"
    say(f"This memdesk export holds {held}. Nothing was stored.")
    _counts({**contents.statuses, "bans": contents.records["ban"], "failed": contents.failed})
    _scopes(contents.scopes)


def show_restored(restored: Restored) -> None:
    say(f"Restored {counted(restored.rows, 'row')} and {counted(restored.desks, 'desk')}.")
    _counts(
        {
            "already present": restored.already_present,
            "skipped as forgotten": restored.skipped_forgotten,
            "failed": restored.failed,
        }
    )


def _show_summary(summary: Imported) -> None:
    say(f"Read {_read(summary)} and stored {summary.stored:,}.")
    _counts(
        {
            "merged as duplicates": summary.duplicates,
            "already present": summary.already_present,
            "skipped as forgotten": summary.skipped_forgotten,
            "skipped as expired": summary.skipped_expired,
            "skipped as inactive": summary.skipped_inactive,
            "spooled": summary.spooled,
            "failed": summary.failed,
        }
    )
    _left_out(summary)
    _scopes(summary.scopes)
    if summary.reasons:
        say("Reasons: " + ", ".join(f"{name} {number:,}" for name, number in summary.reasons.most_common()))
    if summary.spooled:
        say("Redis was away, so rows were spooled to local disk. `memdesk drain` sends them on.")


def _show_preview(preview: Imported) -> None:
    share = f" ({preview.duplicates / preview.scopes.total():.0%})" if preview.duplicates else ""
    duplicates = counted(preview.duplicates, "duplicate")
    say(f"Read {_read(preview)}: {duplicates}{share}, {preview.active:,} left active. Nothing was stored.")
    if similar := preview.reasons["uncertain"]:
        say(f"Review would look at {similar:,} of those left, which may repeat others in other words.")
    _counts(
        {
            "skipped as expired": preview.skipped_expired,
            "skipped as inactive": preview.skipped_inactive,
            "failed": preview.failed,
        }
    )
    _left_out(preview)
    _scopes(preview.scopes)
    if preview.groups:
        say("Largest groups:")
    for group in preview.groups:
        text = group.text if len(group.text) <= _GROUP_CHARS else group.text[:_GROUP_CHARS] + "…"
        owner = f"[{group.scope}] " if len(preview.scopes) > 1 else ""
        say(f"  {group.rows:>{len(f'{preview.groups[0].rows:,}')},} × {owner}{text}")


def _read(result: Imported) -> str:
    if result.format == "text":
        return counted(result.read, "line")
    if not result.messages:
        return counted(result.read, f"{result.format} record")
    said = f"{counted(result.messages, 'message')} of {counted(result.conversations, 'conversation')}"
    rest = result.read - result.messages
    return f"{said} and {counted(rest, 'other record')}" if rest else said


def _left_out(result: Imported) -> None:
    if result.left_out:
        say(
            "Left out: " + ", ".join(f"{what} ({number:,})" for what, number in result.left_out.most_common())
        )


def _counts(counts: Mapping[str, int]) -> None:
    if shown := {f"  {name}": f"{number:>9,}" for name, number in counts.items() if number}:
        fields(shown)


def _scopes(scopes: Counter[str]) -> None:
    if scopes and list(scopes) != ["default"]:
        named = ", ".join(f"{name} ({rows:,})" for name, rows in scopes.most_common(_SCOPES_NAMED))
        more = len(scopes) - _SCOPES_NAMED
        say(f"Scopes: {named}" + (f" and {more:,} more" if more > 0 else ""))
