"""`DeskSession`, which is the Agents SDK's session and model-input filter on one desk."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import fields
from types import EllipsisType
from typing import Any, cast

from agents import (
    Agent,
    AgentOutputSchema,
    AgentOutputSchemaBase,
    FunctionTool,
    Handoff,
    RunContextWrapper,
    SessionSettings,
    Tool,
    TResponseInputItem,
    handoff,
)
from agents.memory import SessionABC
from agents.run import CallModelData, ModelInputData
from agents.tool_context import ToolContext
from pydantic import BaseModel, ValidationError

from memdesk import AsyncMemory, InvalidInputError, Memory, RememberOptions
from memdesk._adapters.openai_agents import items as convert
from memdesk._adapters.openai_agents.transcript import Transcript
from memdesk._api import memory_tools
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._api.remembering.conversation import Conversation
from memdesk._api.remembering.options import options_of
from memdesk._api.window import TOOLS, Json, Window
from memdesk_desk.message import readable
from memdesk_store.errors import explain
from memdesk_store.limits import check_count, check_scope, check_string

_MAX_SESSION_CHARS = 900


class DeskSession(SessionABC):
    """A session for the OpenAI Agents SDK that keeps every model call within `budget` tokens.

    It stores the conversation's whole history. Its `Desk` decides what each request shows, and archives older
    items as the prompt fills. Pass the session as `session` to the runner, its `fit` as
    `RunConfig.call_model_input_filter`, and its `tools()` to the agent. While Redis is unavailable, the calls
    that read or write the session raise.

    - `session_id` names the conversation, and `scope` says whose memory is used.
    - `reserve` is the number of tokens to leave free for the reply. Room for tool schemas is added to it.
    - `remember=True` has `fit` put relevant memories before each user message, and stores the exchange after
      the reply. Pass `RememberOptions` to vary this.
    - `session_settings` is the SDK's `SessionSettings`, or a dict of its fields.
    - `counter`, `auto_epochs` and `archive_after` are as for `Memory.desk`.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session_id: str,
        budget: int | None = None,
        *,
        scope: str = DEFAULT_SCOPE,
        reserve: int = 0,
        counter: Callable[[str], int] | None = None,
        session_settings: SessionSettings | dict[str, Any] | None = None,
        remember: bool | RememberOptions = False,
        auto_epochs: bool | None = None,
        archive_after: int | EllipsisType | None = ...,
    ) -> None:
        self.session_id = check_string("session_id", session_id, _MAX_SESSION_CHARS)
        self.session_settings = _settings(session_settings)
        self._scope = check_scope(scope)
        self._remember = options_of(remember)
        if any(map(callable, self._remember.extra_scopes)):
            raise InvalidInputError("extra_scopes: a DeskSession takes names, not functions")
        self._scopes = [scope, *map(str, self._remember.extra_scopes)]
        self._follows_turns = self._remember.recall or self._remember.add
        self._tool_use: object = "run_llm_again"
        sync = memory.sync if isinstance(memory, AsyncMemory) else memory
        self._window = Window(
            sync, budget, reserve, counter, self._remember.recall, auto_epochs, archive_after
        )
        self._transcript = Transcript(self._window.memory, session_id, scope)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """Return the history, oldest first. With a `limit`, return only that many of the latest items."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        found = await asyncio.to_thread(self._transcript.items)
        if limit is not None:
            found = found[max(0, len(found) - check_count("limit", limit, 0, 2**63)) :]
        return cast("list[TResponseInputItem]", found)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Append items to the history. With `remember`, an exchange that they finish is stored in memory."""
        await asyncio.to_thread(self._add, items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Remove the latest item from the history and return it, or return None if there is none."""
        return cast("TResponseInputItem | None", await asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        """Erase the history, the desk and its archive. What `remember` stored in memory stays."""
        await asyncio.to_thread(self._clear)

    async def fit(self, data: CallModelData[Any]) -> ModelInputData:
        """Return the model's input, fitted to the budget. Pass this as `RunConfig.call_model_input_filter`.

        The SDK reads a session only once in a run, but it calls this filter before every request.
        """
        self._tool_use = data.agent.tool_use_behavior
        tools = [*data.agent.tools, *await data.agent.get_mcp_tools(RunContextWrapper(data.context))]
        return await asyncio.to_thread(self._fit, data.model_data, list(_schemas(data.agent, tools)))

    def tools(self) -> list[Tool]:
        """Return the tools `desk_find` and `desk_recall`, with which the model reads archived items again.

        With `RememberOptions(tools=True)`, the list also has `memory_remember` and `memory_search`.
        """
        found: list[Tool] = [_tool(schema, self._run_desk_tool) for schema in TOOLS]
        if self._remember.tools:
            found += [_tool(schema, self._run_memory_tool) for schema in memory_tools.functions()]
        return found

    def _add(self, items: list[TResponseInputItem]) -> None:
        self._transcript.add(items)
        if not self._follows_turns:
            return
        step: list[Any] = [item.model_dump() if isinstance(item, BaseModel) else item for item in items]
        ends = convert.ends_turn(step, self._stops_at)
        if ends or any(item.get("role") == "user" for item in step):
            conversation = self._conversation(self._transcript.items())
            conversation.note()
            if ends:
                conversation.end_turn()

    def _pop(self) -> Json | None:
        item = self._transcript.pop()
        if self._follows_turns and item and item.get("role") != "user":
            self._conversation([*self._transcript.items(), item]).reopen_turn()
        return item

    def _stops_at(self, tool: str) -> bool:
        """Whether a call to this tool ends the run.

        If `tool_use_behavior` is a function, its decision cannot be seen here, so any tool is taken to end
        it.
        """
        if isinstance(self._tool_use, dict):
            return tool in self._tool_use.get("stop_at_tool_names", ())
        return self._tool_use != "run_llm_again"

    def _conversation(self, items: Sequence[object]) -> Conversation[convert.Source]:
        chat = list(map(convert.to_entry, items))
        return Conversation(self._window, self._remember, self.session_id, self._scopes, chat)

    def _fit(self, given: ModelInputData, schemas: list[object]) -> ModelInputData:
        history = convert.to_desk(given.input)
        if given.instructions:
            history.insert(0, ({"role": "system", "content": given.instructions}, []))
        if self._follows_turns:
            conversation = self._conversation(given.input)
            prompt = conversation.fit(history, schemas, lambda source: [at for at, _ in source])
        else:
            prompt = self._window.fit(self.session_id, self._scope, history, schemas)
        instructions = given.instructions
        # The desk's one system message has the instructions and what is pinned.
        if prompt and prompt[0].body["role"] == "system" and not prompt[0].source:
            instructions, prompt = readable(prompt[0].body), prompt[1:]
        return ModelInputData(cast("list[TResponseInputItem]", convert.from_desk(prompt)), instructions)

    def _clear(self) -> None:
        self._transcript.delete()
        if self.session_id in self._window.memory.desks(self._scope):
            self._window.memory.desk(self.session_id, scope=self._scope).delete()

    def _run_desk_tool(self, name: str, arguments: str) -> str:
        return self._window.run_tool(self.session_id, self._scope, name, arguments)

    def _run_memory_tool(self, name: str, arguments: str) -> str:
        return memory_tools.run(self._window.memory, name, arguments, self._scopes, self._window.counter)


def _settings(given: SessionSettings | dict[str, Any] | None) -> SessionSettings | None:
    if given is None or isinstance(given, SessionSettings):
        return given
    if not isinstance(given, dict) or given.keys() - {each.name for each in fields(SessionSettings)}:
        raise InvalidInputError("session_settings: must be a SessionSettings, or a dict of its fields")
    try:
        return SessionSettings(**given)
    except ValidationError as error:
        raise InvalidInputError(f"session_settings: {explain(error)}") from None


def _tool(schema: Json, answer: Callable[[str, str], str]) -> FunctionTool:
    async def run(context: ToolContext[Any], arguments: str) -> str:
        return await asyncio.to_thread(answer, schema["name"], arguments)

    parameters = deepcopy(schema["parameters"])
    return FunctionTool(schema["name"], schema["description"], parameters, run, strict_json_schema=False)


def _schemas(agent: Agent[Any], tools: list[Tool]) -> Iterator[object]:
    for tool in tools:
        if isinstance(tool, FunctionTool):
            yield _function(tool.name, tool.description, tool.params_json_schema)
        else:
            yield {"type": tool.name, "config": getattr(tool, "tool_config", None)}
    for target in agent.handoffs:
        made = target if isinstance(target, Handoff) else handoff(target)
        yield _function(made.tool_name, made.tool_description, made.input_json_schema)
    if (output := agent.output_type) not in (None, str):
        if not isinstance(output, AgentOutputSchemaBase):
            output = AgentOutputSchema(output, strict_json_schema=False)
        if not output.is_plain_text():
            yield output.json_schema()


def _function(name: str, description: str, parameters: Json) -> Json:
    return {"type": "function", "name": name, "description": description, "parameters": parameters}
