"""A small program for each area of the surface, as source that a test can edit."""

from tests.compat import celery_facts, cli_facts, json_facts, python_facts

PYTHON = """
from typing import Literal, Protocol
from pydantic import BaseModel
from pydantic_settings import BaseSettings

__all__ = ["Memory", "Row", "Settings", "Missing", "Judge", "count"]

class Missing(LookupError): pass

class Judge(Protocol):
    def compare(self, pairs): pass

class Row(BaseModel):
    id: str
    status: Literal["active", "merged"] = "active"

class Settings(BaseSettings, env_prefix="APP_"):
    port: int = 1

class Memory:
    def __init__(self, url=None):
        self.settings = None
    def __enter__(self): pass
    def ingest(self, text, scope="default", *, ttl=None): pass
    def tag(self, id, *tags, **options): pass
    @property
    def size(self): pass

def count(text): pass
"""

CLI = """
from typing import Annotated, Literal
import typer

app, desk = typer.Typer(add_completion=False), typer.Typer()
app.add_typer(desk, name="desk")

@app.command()
def ingest(
    text: str,
    scope: Annotated[str, typer.Option("--scope", "-s")] = "default",
    tag: list[str] = [],
    dedupe: bool = True,
    status: Literal["active", "all"] = "active",
): pass

@desk.command()
def show(): pass
"""

_MODELS = """
from typing import Literal
from pydantic import BaseModel

class Item(BaseModel):
    text: str
    ttl: int | None = None

class Batch(BaseModel):
    items: list[Item]

class Receipt(BaseModel):
    id: str
    status: Literal["active", "merged"]
    earlier: "Receipt | None" = None
"""

HTTP = f"""{_MODELS}
from fastapi import FastAPI

app = FastAPI()

@app.post("/memories")
def ingest(body: Batch, scope: str = "default") -> list[Receipt]: pass

@app.delete("/scopes", status_code=204)
def clear(): pass

@app.get("/metrics", include_in_schema=False)
def metrics(): pass
"""

MCP = f"""{_MODELS}
from mcp.server import MCPServer

app = MCPServer("sample", log_level=None)

@app.tool()
def remember(body: Batch, scope: str = "default") -> Receipt: pass
"""

CELERY = """
from celery import Celery

app = Celery(set_as_current=False)
app.conf.task_queues = {"app.review": {}, "app.tidy": {}}

@app.task(name="app.embed", shared=False)
def embed(scope, mark=""): pass
"""

SAMPLES = {
    "python": (PYTHON, python_facts.of_module),
    "cli": (CLI, lambda module: cli_facts.of_app("app", module.app)),
    "http": (HTTP, lambda module: json_facts.of_http(module.app)),
    "mcp": (MCP, lambda module: json_facts.of_mcp(module.app)),
    "celery": (CELERY, lambda module: celery_facts.of_app(module.app)),
}
