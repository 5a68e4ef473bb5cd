"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from types import EllipsisType
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config

from memdesk import AsyncMemory, InvalidInputError, Memory, RememberOptions
from memdesk._adapters.langgraph import messages
from memdesk._api import memory_tools
from memdesk._api.memory import DEFAULT_SCOPE
from memdesk._api.remembering.conversation import Conversation
from memdesk._api.remembering.options import options_of
from memdesk._api.window import TOOLS, Json, Window

Named = str | Callable[[RunnableConfig], str]


def _thread_id(config: RunnableConfig) -> str:
    if (thread := config.get("configurable", {}).get("thread_id")) is None:
        raise InvalidInputError(
            'Each conversation needs its own desk. Pass config={"configurable": {"thread_id": ...}}, '
            "or give DeskMiddleware a session."
        )
    return str(thread)


class DeskMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Middleware for LangChain's `create_agent` that keeps every model call within `budget` tokens.

    Each conversation has a `Desk`, which archives older messages as the prompt fills. The model is given the
    tools `desk_find` and `desk_recall` to read them again, and the graph's state keeps the whole history.
    List this middleware last, so that it counts what other middleware adds.

    - `scope` says whose memory is used, and `session` names the conversation. Each is a string, or a function
      from a run's config to a string. The default session is the config's `thread_id`.
    - `reserve` is the number of tokens to leave free for the reply. Room for tool schemas is added to it.
    - `remember=True` puts relevant memories before each user message, and stores the exchange after the
      reply. Pass `RememberOptions` to vary this.
    - `counter`, `auto_epochs` and `archive_after` are as for `Memory.desk`.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        budget: int | None = None,
        *,
        scope: Named = DEFAULT_SCOPE,
        session: Named | None = None,
        reserve: int = 0,
        counter: Callable[[str], int] | None = None,
        remember: bool | RememberOptions = False,
        auto_epochs: bool | None = None,
        archive_after: int | EllipsisType | None = ...,
    ) -> None:
        self._remember = options_of(remember)
        sync = memory.sync if isinstance(memory, AsyncMemory) else memory
        self._window = Window(
            sync, budget, reserve, counter, self._remember.recall, auto_epochs, archive_after
        )
        self._scope, self._session = scope, _thread_id if session is None else session
        self.tools = [_tool(schema, self._run_desk_tool) for schema in TOOLS]
        if self._remember.tools:
            self.tools += [_tool(schema, self._run_memory_tool) for schema in memory_tools.functions()]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        """Fit the request to the budget and call the model. LangChain calls this before each model call.

        With `remember`, a reply that ends the turn is stored along with the user's message.
        """
        fitted, conversation = self._fit(request)
        response = handler(fitted)
        if conversation and _ends_turn(request, response):
            conversation.end_turn(list(map(messages.to_entry, response.result)))
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        """The asynchronous form of `wrap_model_call`."""
        fitted, conversation = await asyncio.to_thread(self._fit, request)
        response = await handler(fitted)
        if conversation and _ends_turn(request, response):
            await asyncio.to_thread(conversation.end_turn, list(map(messages.to_entry, response.result)))
        return response

    def _fit(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Conversation[AnyMessage] | None]:
        history = [request.system_message, *request.messages] if request.system_message else request.messages
        given: list[tuple[Json, AnyMessage]] = [(messages.to_desk(each), each) for each in history]
        session, scope = self._names()
        conversation: Conversation[AnyMessage] | None = None
        if self._remember.recall or self._remember.add:
            # The state has what was really said, whatever other middleware has done to this request.
            said = request.state["messages"]
            places = {each.id: [at] for at, each in enumerate(said) if each.id}
            chat = list(map(messages.to_entry, said))
            conversation = Conversation(self._window, self._remember, session, self._scopes(scope), chat)
            prompt = conversation.fit(given, _schemas(request), lambda each: places.get(each.id or "", []))
        else:
            prompt = self._window.fit(session, scope, given, _schemas(request))
        rest = messages.from_desk(prompt, history)
        system = rest[0] if rest and isinstance(rest[0], SystemMessage) else None
        return request.override(system_message=system, messages=rest[bool(system) :]), conversation

    def _names(self) -> tuple[str, str]:
        session, scope = (
            name(get_config()) if callable(name) else name for name in (self._session, self._scope)
        )
        return session, scope

    def _scopes(self, scope: str) -> list[str]:
        return [
            scope,
            *(each(get_config()) if callable(each) else each for each in self._remember.extra_scopes),
        ]

    def _run_desk_tool(self, name: str, arguments: Json) -> str:
        return self._window.run_tool(*self._names(), name, arguments)

    def _run_memory_tool(self, name: str, arguments: Json) -> str:
        scopes = self._scopes(self._names()[1])
        return memory_tools.run(self._window.memory, name, arguments, scopes, self._window.counter)


def _tool(schema: Json, answer: Callable[[str, Json], str]) -> BaseTool:
    def run(**arguments: object) -> str:
        return answer(schema["name"], arguments)

    return StructuredTool(
        name=schema["name"], description=schema["description"], args_schema=schema["parameters"], func=run
    )


def _ends_turn(request: ModelRequest[Any], response: ModelResponse[Any]) -> bool:
    """Whether this response is the agent's last in the turn.

    An `after_agent` hook would know for certain, but it would add a step to every graph that uses this class.
    """
    direct = {tool.name for tool in request.tools if isinstance(tool, BaseTool) and tool.return_direct}
    calls = [call for each in response.result if isinstance(each, AIMessage) for call in each.tool_calls]
    return response.structured_response is not None or all(call["name"] in direct for call in calls)


def _schemas(request: ModelRequest[Any]) -> Iterator[object]:
    for tool in request.tools:
        yield tool if isinstance(tool, dict) else convert_to_openai_tool(tool)
    if (wanted := request.response_format) is not None:
        if isinstance(wanted, ProviderStrategy):
            yield wanted.schema_spec.json_schema
        else:
            strategy = wanted if isinstance(wanted, ToolStrategy) else ToolStrategy(wanted.schema)
            yield from (spec.json_schema for spec in strategy.schema_specs)
