"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config

from memdesk import AsyncMemory, InvalidInputError, Memory
from memdesk.langgraph import messages
from memdesk.memory import DEFAULT_SCOPE
from memdesk.window import TOOLS, Json, Window

Named = str | Callable[[RunnableConfig], str]


def _thread_id(config: RunnableConfig) -> str:
    if (thread := config.get("configurable", {}).get("thread_id")) is None:
        raise InvalidInputError(
            'Each conversation needs its own desk. Pass config={"configurable": {"thread_id": ...}}, '
            "or give DeskMiddleware a session."
        )
    return str(thread)


class DeskMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Keeps every model call within `budget` tokens, and lets the model find and recall what had to go.

    The graph's state keeps the whole history. `reserve` is left free for the reply, besides the room for
    tool schemas. `scope` and `session` are names, or functions from a run's config to one; the session is
    the thread id unless you say otherwise. List it last, so that it counts what other middleware adds.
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
    ) -> None:
        self._window = Window(
            memory.sync if isinstance(memory, AsyncMemory) else memory, budget, reserve, counter
        )
        self._scope, self._session = scope, _thread_id if session is None else session
        self.tools = [self._tool(schema) for schema in TOOLS]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._fit(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._fit, request))

    def _fit(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        history = [request.system_message, *request.messages] if request.system_message else request.messages
        prompt = self._window.fit(
            *self._names(), [(messages.to_desk(each), each) for each in history], _schemas(request)
        )
        system, rest = None, []
        for position, shown in enumerate(prompt):
            message = messages.from_desk(shown)
            if isinstance(message, SystemMessage) and position == 0:
                system = message
            elif isinstance(message, SystemMessage) and shown.source is None and system:
                system = messages.joined(system, message)
            else:
                rest.append(message)
        return request.override(system_message=system, messages=rest)

    def _names(self) -> tuple[str, str]:
        session, scope = (
            name(get_config()) if callable(name) else name for name in (self._session, self._scope)
        )
        return session, scope

    def _tool(self, schema: Json) -> BaseTool:
        def run(**arguments: object) -> str:
            return self._window.run_tool(*self._names(), schema["name"], arguments)

        return StructuredTool(
            name=schema["name"], description=schema["description"], args_schema=schema["parameters"], func=run
        )


def _schemas(request: ModelRequest[Any]) -> Iterator[object]:
    for tool in request.tools:
        yield tool if isinstance(tool, dict) else convert_to_openai_tool(tool)
    if (wanted := request.response_format) is not None:
        if isinstance(wanted, ProviderStrategy):
            yield wanted.schema_spec.json_schema
        else:
            strategy = wanted if isinstance(wanted, ToolStrategy) else ToolStrategy(wanted.schema)
            yield from (spec.json_schema for spec in strategy.schema_specs)
