"""What a forget did or would do, in as much detail as one reply has room for."""

from memdesk import Forgotten, Memory
from memdesk._frontends.distinct import distinct_rows
from memdesk._frontends.mcp import fitting
from memdesk._frontends.mcp.results import Erasure

_TEXTS_SHOWN, _CHARS_SHOWN = 50, 500


def describe(memory: Memory, result: Forgotten, scope: str, offset: int) -> Erasure:
    """Build the reply from `offset` on: the same range of `erased` and of `kept`, with their texts."""
    erased, kept = result.erased[offset:], result.kept[offset:]
    longest = max(len(erased), len(kept))
    # The ids are counted twice, so that they take at most half of the room and leave the rest for the texts.
    count = fitting.most_that_fit(longest, lambda some: 2 * [erased[:some], kept[:some]])
    erased, kept = erased[:count], kept[:count]
    rows = distinct_rows(memory, [*(erased if result.dry_run else ()), *kept], scope)[:_TEXTS_SHOWN]
    texts = [(row.id, row.text[:_CHARS_SHOWN] + "…" * (len(row.text) > _CHARS_SHOWN)) for row in rows]
    return Erasure(
        **dict(result) | {"erased": erased, "kept": kept},
        texts=dict(fitting.leading(texts, fitting.CONTENT_TOKENS - fitting.size([erased, kept]))),
        erased_count=len(result.erased),
        kept_count=len(result.kept),
        next_offset=offset + count if result.dry_run and count < longest else None,
    )
