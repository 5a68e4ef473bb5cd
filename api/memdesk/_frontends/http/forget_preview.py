"""Previews a forget. Equal writes are counted, since a row may have too many copies to fetch by id."""

from collections.abc import Iterable

from pydantic import BaseModel

from memdesk import Memory, Row
from memdesk_store.models import Kind


class EqualWrites(BaseModel):
    """`count` writes that are alike in the other fields. `id` names one of them."""

    id: str
    text: str
    kind: Kind
    superseded: bool
    dedupe: bool
    count: int = 0


class ForgetPreview(BaseModel):
    erased: list[EqualWrites]
    kept: list[EqualWrites]
    erased_everywhere: list[EqualWrites]


def preview_forget(memory: Memory, id: str, scope: str) -> ForgetPreview:
    plain, everywhere = (memory.forget(id, scope, everywhere=flag, dry_run=True) for flag in (False, True))
    found = memory.get_many([*plain.erased, *plain.kept, *everywhere.erased], scope)
    found.sort(key=lambda row: (row.id != id, row.created_at))

    def among(ids: list[str]) -> list[EqualWrites]:
        wanted = set(ids)
        return _counted(row for row in found if row.id in wanted)

    return ForgetPreview(
        erased=among(plain.erased), kept=among(plain.kept), erased_everywhere=among(everywhere.erased)
    )


def _counted(rows: Iterable[Row]) -> list[EqualWrites]:
    alike: dict[object, EqualWrites] = {}
    for row in rows:
        superseded = row.status == "superseded"
        first = EqualWrites(id=row.id, text=row.text, kind=row.kind, superseded=superseded, dedupe=row.dedupe)
        alike.setdefault((row.text, row.kind, superseded, row.dedupe), first).count += 1
    return list(alike.values())
