"""The other texts of a hit's group, so that a merge by a model or a person hides nothing."""

from collections.abc import Callable, Sequence

from memdesk_store import rows
from memdesk_store.keys import ScopeKeys
from memdesk_store.rows import Stored
from memdesk_store.store import Store
from memdesk_text.normalise import normalise


def wordings(
    store: Store, scope: ScopeKeys, survivors: Sequence[Stored], match: Callable[[int], tuple[float, ...]]
) -> list[list[str]]:
    """The other texts of each survivor from `read_groups`, best `match` first and then newest.

    Exact copies are not read.
    """
    heads = [
        {row.fp: row for row in reversed(survivor.group()) if not row.is_copy and row.fp != survivor.fp}
        for survivor in survivors
    ]
    ids = [row.id for group in heads for row in group.values()]
    texts = {row.id: row.text for row in rows.read(store, scope, ids)}
    found = []
    for survivor, group in zip(survivors, heads, strict=True):
        others = [row for row in group.values() if row.id in texts]
        others.sort(key=lambda row: (match(row.seq), row.seq), reverse=True)
        found.append([texts[row.id] for row in _not_contained(survivor, others, texts)])
    return found


def _not_contained(survivor: Stored, others: list[Stored], texts: dict[str, str]) -> list[Stored]:
    """Leave out the rows that were merged as contained, if another text has them word for word.

    A judge may find a text contained in one with other words. It may be wrong, so that text stays.
    """
    if all(row.state["link"] != "contained" for row in others):
        return others
    forms = {row.id: normalise(texts[row.id]) for row in others} | {survivor.id: normalise(survivor.text)}
    return [
        row
        for row in others
        if row.state["link"] != "contained"
        or not any(forms[row.id] in form for id, form in forms.items() if id != row.id)
    ]
