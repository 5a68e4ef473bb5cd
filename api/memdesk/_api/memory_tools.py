"""The two tools with which a model remembers and searches."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memdesk_desk import dialects
from memdesk_desk.message import Json, ToolCall
from memdesk_desk.tokens import estimate_tokens
from memdesk_recall import block
from memdesk_store.errors import ConflictError, InvalidInputError, NotFoundError, explain
from memdesk_store.limits import check_id, check_scopes
from memdesk_store.models import Hit, Receipt, Row
from memdesk_store.settings import Settings

REMEMBER_TOOL, SEARCH_TOOL = "memory_remember", "memory_search"

_MAX_CHARS = 4_000
_HITS, _RESULT_TOKENS, _HIT_TOKENS = 10, 1_000, 250


class ToolTarget(Protocol):
    """The calls of `Memory` that the tools make. `Memory` imports this module, so it cannot be named here."""

    settings: Settings

    def ingest(self, text: str, scope: str) -> Receipt: ...

    def update(self, id: str, scope: str, *, text: str) -> Row: ...

    def search(self, query: str, scope: Sequence[str], limit: int) -> list[Hit]: ...

    def get_many(self, ids: Iterable[str], scope: str) -> list[Row]: ...


class _Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid")


class _Remember(_Arguments):
    text: str = Field(max_length=_MAX_CHARS, description="One fact that is clear alone: say who and when.")
    replaces: str | None = Field(default=None, description="The id of the stored fact that this corrects.")


class _Search(_Arguments):
    query: str = Field(max_length=_MAX_CHARS, description="A question, or the words that a memory holds.")


_TOOLS: dict[str, tuple[str, type[BaseModel]]] = {
    REMEMBER_TOOL: (
        "Store a fact for later conversations. Never store a password or a key. "
        f"To correct a fact, get its id from {SEARCH_TOOL}.",
        _Remember,
    ),
    SEARCH_TOOL: ("Search long-term memory: stored facts, and what was said in conversations.", _Search),
}


def functions() -> list[Json]:
    """The name, description and parameters of each tool."""
    found = []
    for name, (description, model) in _TOOLS.items():
        fields = model.model_fields
        parameters = {
            "type": "object",
            "properties": {
                key: {"type": "string", "description": f.description} for key, f in fields.items()
            },
            "required": [key for key, field in fields.items() if field.is_required()],
        }
        found.append({"name": name, "description": description, "parameters": parameters})
    return found


def schemas(style: dialects.Style) -> list[Json]:
    return dialects.schemas(functions(), style)


def is_own(call: object) -> bool:
    return dialects.read_call(call)[1].name in tuple(_TOOLS)


def answer(memory: ToolTarget, call: object, scope: str | Sequence[str]) -> Json:
    dialect, id, asked = dialects.own_call(call, tuple(_TOOLS))
    if isinstance(scope, set | frozenset):
        raise InvalidInputError("scope: must be a name or a list, as the first scope is the one written")
    return dialect.answer(id, run(memory, str(asked.name), asked.arguments, check_scopes(scope)))


def run(
    memory: ToolTarget,
    name: str,
    arguments: object,
    scopes: Sequence[str],
    count: Callable[[str], int] | None = None,
) -> str:
    """Run one of the tools and return its answer. It searches all the `scopes`, and writes to the first."""
    scopes = check_scopes(scopes)
    text = ToolCall(None, name, arguments).arguments_json
    try:
        if name == REMEMBER_TOOL:
            return _remember(memory, _Remember.model_validate_json(text), scopes[0])
        return _search(memory, _Search.model_validate_json(text).query, scopes, count or estimate_tokens)
    except ValidationError as error:
        return f"Error: {explain(error)[:500]}"
    except (InvalidInputError, NotFoundError, ConflictError) as error:
        return f"Error: {error}"


def _remember(memory: ToolTarget, asked: _Remember, scope: str) -> str:
    if not asked.replaces:
        receipt = memory.ingest(asked.text, scope)
        outcome = "Already known" if receipt.status == "merged" else "Remembered"
        return f"{outcome}, with id {receipt.survivor_id or receipt.id}."
    id = check_id(asked.replaces, "replaces")
    if any(row.kind == "message" for row in memory.get_many([id], scope)):
        raise InvalidInputError(
            "replaces: that is a message, which stays as it was said. Leave replaces out."
        )
    return f"Corrected. Its id is now {memory.update(id, scope, text=asked.text).id}."


def _search(memory: ToolTarget, query: str, scopes: Sequence[str], count: Callable[[str], int]) -> str:
    lines: list[str] = []
    for hit in memory.search(query, scopes, _HITS):
        line = _line(memory, hit, query, count)
        # An id from another scope could name a different row in the one that is written.
        if hit.kind == "fact" and hit.scope == scopes[0]:
            line += f"\n  id: {hit.id.replace('<', '&lt;')}"
        if count(block.block([*lines, line])) <= _RESULT_TOKENS:
            lines.append(line)
    return block.block(lines) if lines else "No memory matches."


def _line(memory: ToolTarget, hit: Hit, query: str, count: Callable[[str], int]) -> str:
    from memdesk_text.excerpts import excerpt
    from memdesk_text.terms import terms

    zone = memory.settings.timezone
    for wordings in (block.telling_wordings(hit), []):
        if count(line := block.line(hit, hit.text, zone, wordings)) <= _HIT_TOKENS:
            return line
    return block.line(hit, excerpt(hit.text, set(terms(query)), _HIT_TOKENS, count), zone)
