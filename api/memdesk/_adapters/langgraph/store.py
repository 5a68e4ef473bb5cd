"""LangGraph's `BaseStore` on a memory."""

import asyncio
import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from types import EllipsisType

from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from memdesk import AsyncMemory, InvalidInputError, Memory, Record
from memdesk._adapters.langgraph import filters, search, values
from memdesk._adapters.langgraph.namespace import NamespaceItems
from memdesk._api.keyed import write_order
from memdesk_store.limits import MAX_METADATA_BYTES, check_count, check_flag, check_scope, check_text

Namespace = tuple[str, ...]

_MOST = 2**62 - 1


class MemdeskStore(BaseStore):
    """A LangGraph store that keeps its items in a `Memory`, and leaves duplicates out of searches.

    `get` returns exactly what was `put`. While Redis is unavailable, every call raises.

    - `prefix` begins the name of each scope. The namespace `("users", "kim")` is kept in the scope
      `langgraph.users.kim`, so nothing is merged across namespaces.
    - `fields` are the paths within a value that a query searches, unless a `put` gives its own `index`.
    - `dedupe=False` merges nothing, so that `search` leaves out no key as a duplicate.
    - `ttl` is LangGraph's `TTLConfig`, which sets how long items last.
    - `include_unmatched=True` returns the values that do not match a query after those that do, as
      LangGraph's own stores do.
    """

    supports_ttl = True

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        prefix: str = "langgraph",
        fields: Sequence[str] | None = None,
        dedupe: bool = True,
        ttl: TTLConfig | None = None,
        include_unmatched: bool = False,
    ) -> None:
        if not isinstance(prefix, str) or not prefix or "." in prefix:
            raise InvalidInputError("prefix: must be a string with no full stop, and not empty")
        values.check_index("fields", fields)
        self._memory = memory.sync if isinstance(memory, AsyncMemory) else memory
        self._prefix, self._fields, self._dedupe = prefix, fields, dedupe
        self._include_unmatched = check_flag("include_unmatched", include_unmatched)
        self.ttl_config = ttl

    def scope(self, namespace: Namespace) -> str:
        """Return the name of the scope that holds a namespace, for calls such as `Memory.export`."""
        if isinstance(namespace, str) or not all(
            isinstance(label, str) and label and "." not in label for label in namespace
        ):
            raise InvalidNamespaceError("A namespace is a tuple of strings, none empty or with a full stop.")
        return check_scope(".".join((self._prefix, *namespace)))

    def delete_namespaces(self, prefix: Sequence[str | EllipsisType]) -> list[Namespace]:
        """Erase every namespace that begins with `prefix`, and return them. It cannot be undone.

        `...` stands for any one label, so `(..., "kim")` reaches `("notes", "kim", "work")`.
        """
        if not isinstance(prefix, tuple | list) or all(label is ... for label in prefix):
            raise InvalidNamespaceError(
                'A prefix is a tuple with at least one label, such as ("users", "kim").'
            )
        if "*" in prefix:  # A user of that name must not erase everyone.
            raise InvalidNamespaceError('To erase under any label, write ... in place of "*".')
        path = tuple("*" if label is ... else label for label in prefix)
        self.scope(path)
        found = [each for each in self._namespaces(()) if filters.meets(each, MatchCondition("prefix", path))]
        for namespace in found:
            self._memory.forget_scope(self.scope(namespace))
        return found

    async def adelete_namespaces(self, prefix: Sequence[str | EllipsisType]) -> list[Namespace]:
        """The asynchronous form of `delete_namespaces`."""
        return await asyncio.to_thread(self.delete_namespaces, prefix)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run several operations and return their results. `get`, `put` and the other calls use this.

        As in LangGraph's own stores, all the reads are done before any write. If an operation is malformed,
        none of the writes is made.
        """
        planned = [(isinstance(op, PutOp), self._plan(op)) for op in ops]
        results = [None if writes else run() for writes, run in planned]
        for writes, run in planned:
            if writes:
                run()
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """The asynchronous form of `batch`."""
        return await asyncio.to_thread(self.batch, list(ops))

    def _plan(self, op: Op) -> Callable[[], Result]:
        match op:
            case GetOp():
                return partial(self._get, op)
            case SearchOp():
                return partial(self._search, op)
            case ListNamespacesOp():
                return partial(self._list, op)
            case PutOp():
                items, key = self._items(op.namespace), _key(op.key)
                if op.value is None:
                    return partial(items.delete, key)
                return partial(items.put, key, self._record(op))
        raise InvalidInputError(f"ops: {type(op).__name__} is not an operation of a store")

    def _record(self, op: PutOp) -> Record:
        if not op.namespace:
            raise InvalidNamespaceError("A namespace cannot be empty.")
        if op.ttl is not None and (isinstance(op.ttl, bool) or not isinstance(op.ttl, int | float)):
            raise InvalidInputError("ttl: must be a number of minutes")
        values.check_index("index", op.index)
        index = self._fields if op.index is None else op.index
        fields = values.as_memory(op.key, op.value, index, None if op.ttl is None else 60 * op.ttl)
        return Record(**fields if self._dedupe else fields | {"dedupe": False})

    def _get(self, op: GetOp) -> Item | None:
        items = self._items(op.namespace)
        if not (entry := items.get(_key(op.key))):
            return None
        if op.refresh_ttl:
            items.renew([entry])
        return Item(
            namespace=op.namespace,
            key=entry.key,
            value=entry.value,
            created_at=entry.created_at,
            updated_at=entry.row.created_at,
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        test, query = filters.value_test(op.filter), op.query
        end = check_count("offset", op.offset, 0, _MOST) + check_count("limit", op.limit, 0, _MOST)
        if query is not None and not isinstance(query, str):
            raise InvalidInputError(f"query: must be a string, not {type(query).__name__}")
        namespace_of = {
            self._items(namespace): namespace for namespace in self._namespaces(op.namespace_prefix)
        }

        def matches(items: NamespaceItems) -> Iterator[search.Match]:
            if query and query.strip():
                found = search.best(items, query, test, end)
                if self._include_unmatched:
                    found = search.with_unmatched(found, search.newest(items, test, end))
            else:
                found = search.newest(items, test, end)
            return search.distinct(found, test) if self._dedupe else found

        def rank(match: search.Match) -> tuple[float, str]:
            return match.score or 0, write_order(match.entry.row)

        page = list(islice(heapq.merge(*map(matches, namespace_of), key=rank, reverse=True), op.offset, end))
        for match in page:
            match.items.note_left_out(match.stands_for, match.entry)
        if op.refresh_ttl:
            for items in {match.items for match in page}:
                items.renew(match.entry for match in page if match.items is items)
        return [
            SearchItem(
                namespace_of[items], entry.key, entry.value, entry.created_at, entry.row.created_at, score
            )
            for items, entry, score, _ in page
        ]

    def _list(self, op: ListNamespacesOp) -> list[Namespace]:
        end = check_count("offset", op.offset, 0, _MOST) + check_count("limit", op.limit, 0, _MOST)
        if op.max_depth is not None:
            check_count("max_depth", op.max_depth, 0, _MOST)
        found: list[Namespace] = []
        for namespace in self._namespaces(()):
            if len(found) == end:
                break
            if (
                [namespace[: op.max_depth]] != found[-1:]
                and all(filters.meets(namespace, condition) for condition in op.match_conditions or ())
                and not self._items(namespace).rows.is_empty()
            ):
                found.append(namespace[: op.max_depth])
        return found[op.offset :]

    def _namespaces(self, prefix: Namespace) -> list[Namespace]:
        """The namespaces under `prefix`, sorted, including those whose keys have all been deleted."""
        start = f"{self.scope(prefix)}."
        found = (tuple(name.split(".")[1:]) for name in self._memory.scopes() if f"{name}.".startswith(start))
        return sorted(namespace for namespace in found if namespace and all(namespace))

    def _items(self, namespace: Namespace) -> NamespaceItems:
        return NamespaceItems(self._memory, self.scope(namespace))


def _key(key: object) -> str:
    return check_text("key", key, MAX_METADATA_BYTES, blank=True)
