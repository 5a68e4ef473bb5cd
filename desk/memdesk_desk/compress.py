"""Summaries made from the archive: the draft of the next epoch, and a model's part of the running summary."""

from collections.abc import Sequence
from dataclasses import replace

from memdesk_desk import extract, policy
from memdesk_desk.cutting import pointer
from memdesk_desk.edit import Edit, full_capacity
from memdesk_desk.excerpting import may_be_summarised, told, without_thinking
from memdesk_desk.session import Session
from memdesk_desk.state import Draft, State
from memdesk_desk.summarisers import RemoteSummariser, Summariser
from memdesk_desk.tokens import Counter
from memdesk_store.errors import (
    BudgetError,
    ConfigurationError,
    ConflictError,
    NotFoundError,
    SummariserError,
)
from memdesk_text.excerpts import fitting

_SMALLEST = 40
_REMOTE_INPUT_TOKENS = 24_000
# A draft may be rolled in after a worker has made a later one, and `coverage` must still find it.
_DRAFTS_KEPT = 4

_MODEL_TOKENS = 600


def compress(session: Session, summariser: Summariser | None) -> Draft:
    """Draft the next epoch's summary and directory from what this epoch has evicted.

    No lock is held while the summariser works, so the desk is checked again when the draft is stored.
    """
    state, count = session.current(), session.count
    head = state.head
    stretch = [
        e
        for e in session.catalogue()
        if head.summarised < e.eviction <= head.evictions and may_be_summarised(e)
    ]
    items = [(entry, text) for entry, text in session.texts(stretch, told) if text.strip()]
    if not items:
        raise NotFoundError("Nothing has been evicted in this epoch, so there is nothing to summarise.")
    room = int(_room(state, count) / session.scale(head))
    if room < _SMALLEST // 2:
        raise BudgetError("What is pinned and protected leaves no room for a summary.")
    tokens = min(room, max(_SMALLEST, sum(count(text) for _, text in items) // 10))

    if summariser is None:
        summary = extract.summary(items, tokens, count)
    else:
        summary = _ask(summariser, _record(items, summariser, count), tokens)
    summary = summary[: fitting(summary, 0, room, count)]
    if not summary.strip():
        raise SummariserError("The summariser returned no text. No draft was stored.")
    directory = extract.directory(items, min(room // 2, max(_SMALLEST, tokens // 3)), count)
    draft = Draft(summary, directory, head.evictions)

    def keep(edit: Edit) -> None:
        if _epoch(edit.state) != _epoch(state):
            raise ConflictError("The desk was deleted or began another epoch. No draft was stored.")
        drafts = [*(other for other in edit.state.big.drafts if other != draft), draft]
        drafts.sort(key=lambda each: each.covers)
        edit.state.big = replace(edit.state.big, drafts=tuple(drafts[-_DRAFTS_KEPT:]))

    session.change(keep, ("draft", draft), recount=False)
    return draft


def summarise(session: Session, summariser: Summariser) -> None:
    """Have a model update its part of the running summary. The prompt shows it after the next eviction."""
    state = session.current()
    begun = state.big.running
    entries = sorted(session.entries(begun.unread).values(), key=lambda entry: entry.number)
    if not (items := [(entry, text) for entry, text in session.texts(entries, told) if text.strip()]):
        return
    tokens = max(_SMALLEST, int(min(full_capacity(state) // 20, _MODEL_TOKENS) / session.scale(state.head)))
    earlier = begun.by_model and f"[the summary so far]\n{begun.by_model}\n\n"
    if not (text := _ask(summariser, earlier + _record(items, summariser, session.count), tokens)):
        raise SummariserError("The summariser returned no text.")
    text = text[: fitting(text, 0, 2 * tokens, session.count)]

    def keep(edit: Edit) -> None:
        now = edit.state.big.running
        same = (edit.head.born, edit.head.copy) == (state.head.born, state.head.copy)
        if not same or (now.replays, now.by_model) != (begun.replays, begun.by_model):
            raise ConflictError("The desk was deleted, replayed or summarised meanwhile.")
        unread = tuple(ref for ref in now.unread if ref not in begun.unread)
        edit.state.big = replace(edit.state.big, running=replace(now, by_model=text, unread=unread))

    session.change(keep, ("summary", text), recount=False)


def coverage(state: State, summary: str, directory: str) -> int | None:
    """The count of evictions that the draft with these texts covers. One of them may have been edited."""
    likeness = [((d.summary == summary) + (d.directory == directory), d.covers) for d in state.big.drafts]
    return max((pair for pair in likeness if pair[0]), default=(0, None))[1]


def _epoch(state: State) -> tuple[object, ...]:
    return state.head.born, state.head.copy, state.head.summarised, state.big.epoch, state.big.summary


def _record(items: Sequence[extract.Item], summariser: Summariser, count: Counter) -> str:
    """The text that a summariser reads.

    Only the role is kept of a message's label, because the rest is its first words, which may be thinking.
    """
    text = "\n\n".join(
        f"{pointer(entry.ref, entry.label.partition(': ')[0] if entry.digest else entry.label)}\n{text}"
        for entry, text in items
    )
    if isinstance(summariser, RemoteSummariser) and count(text) > _REMOTE_INPUT_TOKENS:
        return extract.summary(items, _REMOTE_INPUT_TOKENS, count)
    return text


def _room(state: State, count: Counter) -> int:
    """The most tokens that a summary may take. With its directory, it leaves over half of the free room."""
    kept = policy.protected(state.slots.values(), state.head)
    fixed = (s for s in state.slots.values() if s.role != "system" and (s.key in kept or s.call in kept))
    free = full_capacity(state) + count(state.big.summary) - sum(slot.size for slot in fixed)
    return min((state.head.budget - state.head.reserve) // 10, free // 4)


def _ask(summariser: Summariser, text: str, tokens: int) -> str:
    try:
        summary: object = summariser(text, tokens)
        return without_thinking(summary.encode().decode()).strip() if isinstance(summary, str) else ""
    except ConfigurationError:
        raise
    except Exception as error:
        # The error's own message is left out, because it may quote the text.
        raise SummariserError(
            f"The summariser failed ({type(error).__name__}). No draft was stored."
        ) from error
