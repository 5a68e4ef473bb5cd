"""Forgetting, in the store and in this machine's spool."""

from collections.abc import Iterator
from contextlib import contextmanager

from memdesk_gate.intake import Intake
from memdesk_gate.spool_file import SpoolStuckError
from memdesk_gate.telling import still_telling
from memdesk_recall.filters import Filter
from memdesk_store import conversations, erasing, rows, upkeep
from memdesk_store.erasing import Reach, ToErase
from memdesk_store.errors import NotFoundError, StoreUnavailableError
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.models import Forgotten
from memdesk_store.store import Store
from memdesk_text.normalise import identify


def forget(store: Store, intake: Intake, scope: str, id: str, everywhere: bool) -> Forgotten:
    keys, undrained = scope_keys(scope), 0
    with _unless_stuck(intake):
        try:
            intake.replay.drain()
        except StoreUnavailableError:
            # A full server refuses the replay but can still erase, so only the forget of a spooled row has to
            # wait. `everywhere` cannot be deferred: it finds rows by the fact's text, which would be gone.
            if not everywhere and (spooled := intake.spool.forget(scope, id)):
                intake.replay.follow_all()
                return Forgotten(erased=spooled, kept=[], deferred=True)
            if everywhere:
                raise
            undrained = intake.spool.last()
    upkeep.catch_up(store, keys)
    erasing.begin(store, keys, id)
    erased: list[str] = []
    found = erasing.reach(store, keys, id)
    heads = [] if found.only_history else [head for top in found.tops for head in top.group()]
    fps = {head.fp for head in heads}
    # Another machine may replay an earlier copy at any moment. So the texts are noted first and the rows
    # are read again after that: a copy is then either among them or dropped by its replay.
    erasing.note_forgotten(store, keys, (head.fp for head in heads if not head.superseded), everywhere=False)
    if everywhere:
        said = {head.text for head in found.equals}
        erasing.note_forgotten(store, keys, (identify(text)[0] for text in said), everywhere=True)
    found = erasing.reach_again(store, keys, found)
    while True:
        others, last, kept = _plan(store, keys, found, everywhere)
        ids, left = erasing.erase(store, keys, found, others, last)
        erased += ids
        if not left:
            break
        found = left
    intake.spool.drop(scope, undrained, fps - {""})
    return Forgotten(erased=erased, kept=kept)


def preview(store: Store, scope: str, id: str, everywhere: bool) -> Forgotten:
    """Return what `forget` would, without erasing anything."""
    others, last, kept = _plan(store, keys := scope_keys(scope), _reach(store, scope, id), everywhere)
    ids = [each.id for each in others + last]
    return Forgotten(erased=ids + conversations.resting_on(store, keys, ids), kept=kept, dry_run=True)


def forget_where(store: Store, intake: Intake, scope: str, wanted: Filter, dry_run: bool) -> Forgotten:
    from memdesk_recall.listing import matching_writes  # It loads NumPy, which a producer never needs.

    # A write that matches must not arrive afterwards, so a spool that cannot be replayed is an error.
    intake.replay.drain()
    upkeep.catch_up(store, keys := scope_keys(scope))
    found = [(row.id, row.revision, row.root_id) for row in matching_writes(store, keys, wanted)]
    ids = [id for id, _, _ in found]
    gone = {*ids, *(along := conversations.resting_on(store, keys, ids))}
    roots = rows.read_heads(store, keys, list({root for _, _, root in found}))
    sharing = {each.id for root in roots for each in erasing.members(store, keys, root, root.equivalents())}
    kept = sorted(sharing - gone)
    if dry_run:
        return Forgotten(erased=ids + along, kept=kept, dry_run=True)
    # The latest go first, so that fewer copies have to take the place of a row that goes before them.
    erased = erasing.forget_writes(store, keys, [(id, revision) for id, revision, _ in reversed(found)])
    return Forgotten(erased=erased[::-1], kept=kept)


def other_texts(store: Store, scope: str, id: str) -> list[str]:
    """The id of a row for each other text that `forget` would erase."""
    found = _reach(store, scope, id)
    texts = {(found.named and found.named.fp) or id: id}
    for head in (head for top in found.tops for head in top.group()):
        texts.setdefault(head.fp or head.id, head.id)
    return list(texts.values())[1:]


def forget_scope(store: Store, intake: Intake, scope: str) -> int:
    last = spooled = 0
    with _unless_stuck(intake):
        last, spooled = intake.spool.last(), intake.spool.count(scope)
    stored = erasing.forget_scope(store, scope_keys(scope))
    with _unless_stuck(intake):
        intake.spool.drop(scope, last)
    return stored + spooled


def discard(store: Store, intake: Intake, scope: str, id: str) -> None:
    with _unless_stuck(intake):
        intake.replay.drain()
    upkeep.catch_up(store, keys := scope_keys(scope))
    erasing.discard(store, keys, id)


def _plan(
    store: Store, keys: ScopeKeys, found: Reach, everywhere: bool
) -> tuple[list[ToErase], list[ToErase], list[str]]:
    """The rows to erase, those to erase last, and the ids to name as kept."""
    others, last = erasing.listed(store, keys, found)
    telling = still_telling(store, keys, found, {each.id for each in others + last})
    if everywhere:
        return _in_order(store, keys, telling, others), last, []
    along = conversations.resting_on(store, keys, [each.id for each in others + last])
    return others, last, sorted({each.id for each in telling}.difference(along))


def _in_order(store: Store, keys: ScopeKeys, telling: list[ToErase], others: list[ToErase]) -> list[ToErase]:
    """Order the rows that a forget with `everywhere` erases: other rows, then messages, then drawn facts.

    Erasing a message also erases the facts drawn from it, which would make the rows beneath those active
    again. So the other rows go before the messages. The drawn facts are listed last, because a forget that is
    repeated after an outage finds the messages through them.
    """
    messages = {
        row.id for row in rows.read(store, keys, [e.id for e in telling], text=False) if row.is_message
    }
    if not messages:
        return telling + others
    found = rows.read(store, keys, [each.id for each in others], text=False)
    drawn = {row.id for row in found if row.state.get("sources")}
    return sorted(telling + others, key=lambda each: (each.id in drawn, each.id in messages))


def _reach(store: Store, scope: str, id: str) -> Reach:
    if not (found := erasing.reach(store, scope_keys(scope), id)).named:
        raise NotFoundError(f"There is no memory with id {id} in this scope.")
    return found


@contextmanager
def _unless_stuck(intake: Intake) -> Iterator[None]:
    """Log and go on if a suspended process has the spool locked.

    The forget still holds: writes in that spool are dropped when they are replayed, as another machine's are.
    """
    try:
        yield
    except SpoolStuckError as error:
        intake.replay.complain(error)
