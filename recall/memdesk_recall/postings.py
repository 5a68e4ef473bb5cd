"""Reads the keyword index, which lua/lib/postings.lua lays out."""

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

POSTING = np.dtype([("seq", "<u4"), ("count", "u1"), ("length", "<u2")])
_HEADER = struct.Struct("<II")
_BLOCK_POSTINGS = 256
_FIELDS_A_COMMAND = 1_000

Postings = NDArray[Any]


class Head(NamedTuple):
    """A term's first field in the index: its count of full blocks and of rows, and its newest postings."""

    sealed_blocks: int
    holders: int
    open_block: bytes

    @classmethod
    def of(cls, field: bytes) -> "Head":
        sealed_blocks, holders = _HEADER.unpack_from(field)
        return cls(sealed_blocks, holders, field[_HEADER.size :])


def heads(store: Store, scope: ScopeKeys, terms: Iterable[str]) -> dict[str, Head]:
    """The head of each of these terms that some row has."""
    found = _fields(store, scope, list(dict.fromkeys(terms)))
    return {term: Head.of(head) for term, head in found.items()}


def read(
    store: Store, scope: ScopeKeys, wanted: Mapping[str, Head], most: int | None = None
) -> dict[str, Postings]:
    """Each term's postings. Of a term with more than `most`, only about that many of the newest."""
    fields = {}
    for term, head in wanted.items():
        cut = most is not None and head.holders > most
        first = max(head.sealed_blocks - most // _BLOCK_POSTINGS, 0) if most and cut else 0
        fields[term] = [f"{term}\n{number}" for number in range(first, head.sealed_blocks)]
    blocks = _fields(store, scope, [field for names in fields.values() for field in names])
    return {
        term: np.frombuffer(
            b"".join([*(blocks.get(name, b"") for name in names), wanted[term].open_block]), POSTING
        )
        for term, names in fields.items()
    }


def terms_of(store: Store, scope: ScopeKeys, seqs: Sequence[int], start: str) -> set[str]:
    """The terms of these rows that begin with `start`."""
    records = store.pipeline([("HGET", scope["row_terms"], seq) for seq in seqs])
    return set(re.findall(f" ({re.escape(start)}[^ \n]*)", " ".join(filter(None, records))))


def _fields(store: Store, scope: ScopeKeys, names: list[str]) -> dict[str, bytes]:
    chunks = [names[at : at + _FIELDS_A_COMMAND] for at in range(0, len(names), _FIELDS_A_COMMAND)]
    replies = store.pipeline([("HMGET", scope["postings"], *chunk) for chunk in chunks], raw=True)
    values = (value for reply in replies for value in reply)
    return {name: value for name, value in zip(names, values, strict=True) if value}
