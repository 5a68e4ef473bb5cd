"""A graph that takes notes. It needs the `langgraph` extra. Run: python examples/langgraph_store.py"""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

from memdesk import Memory
from memdesk.langgraph import MemdeskStore

KIM = ("memories", "kim")


class State(TypedDict):
    key: str
    heard: str


def note(state: State, runtime: Runtime) -> None:
    runtime.store.put(KIM, state["key"], {"text": state["heard"]})


with Memory() as memory, tracing_context(enabled=False):
    store = MemdeskStore(memory, prefix="example-langgraph")
    store.delete_namespaces(KIM)  # so that each run starts afresh

    graph = StateGraph(State).add_node(note).add_edge(START, "note").compile(store=store)
    graph.invoke({"key": "monday", "heard": "Kim likes green tea."})
    graph.invoke({"key": "friday", "heard": "Kim likes green tea"})

    print("Search:", [item.key for item in store.search(KIM, query="tea")])
    print("Get:", store.get(KIM, "friday").value)
    store.delete(KIM, "monday")
    print("After delete:", [item.key for item in store.search(KIM, query="tea")])
