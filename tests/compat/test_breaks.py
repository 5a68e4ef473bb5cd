"""The checker notices each kind of break, and lets a surface grow."""

import sys
from importlib.util import module_from_spec, spec_from_file_location

import pytest

from tests.compat import facts
from tests.compat.samples import SAMPLES

# Each is an area, a text in its sample, what replaces that text, and a part of the complaint.
BREAKS = [
    ("python", ', "count"]', "]", "count: function"),
    ("python", "def ingest", "def add", "Memory.ingest: method"),
    ("python", "def ingest", "async def ingest", "Memory.ingest: method"),
    ("python", "def __enter__", "def _enter", "Memory.__enter__: method"),
    ("python", "self.settings", "self._settings", "Memory.settings: attribute"),
    ("python", "@property", "", "Memory.size: attribute"),
    ("python", "(LookupError)", "(Exception)", "Missing: subclass of LookupError"),
    ("python", "self, text,", "self, content,", "text: taken by name"),
    ("python", "text, scope=", "text, tags=(), scope=", "scope: taken at position 2"),
    ("python", 'scope="default", *,', '*, scope="default",', "scope: taken at position 2"),
    ("python", "self, text,", "self, text, /,", "text: taken by name"),
    ("python", '"default"', '"main"', 'scope: optional, default "default"'),
    ("python", "ttl=None", "ttl", "ttl: optional"),
    ("python", "ttl=None", "ttl=None, owner", "new and required: memdesk_sample.Memory.ingest > owner"),
    ("python", "url=None", "url=None, *, key", "new and required: memdesk_sample.Memory > key"),
    ("python", "id, *tags", "id, scope=None, *tags", "any number of arguments from position 2"),
    ("python", ", **options", "", "takes any keyword"),
    ("python", "id: str", "key: str", "Row > id: taken as a field"),
    ("python", "id: str", "id: str; text: str", "new and required: memdesk_sample.Row > text"),
    ("python", ', "merged"', "", 'status: may be "merged"'),
    ("python", "port: int = 1", "pass", "Settings > port"),
    ("python", "APP_", "NEW_", "read from APP_PORT"),
    ("python", "pairs): pass", "pairs): pass\n    name: str", "required: memdesk_sample.Judge > name"),
    ("cli", "def show", "def view", "app desk show: command"),
    ("cli", '"--scope"', '"--owner"', "--scope: taken with a value"),
    ("cli", ', "-s"', "", "also spelled -s"),
    ("cli", "text: str,", "", "argument 1: taken by position"),
    ("cli", "text: str,", "text: str, owner: str,", "new and required: app ingest > argument 2"),
    ("cli", "show()", "show(id: Annotated[str, typer.Option()])", "new and required: app desk show > --id"),
    ("cli", "dedupe: bool", 'dedupe: Annotated[bool, typer.Option("--dedupe")]', "off by --no-dedupe"),
    ("cli", "bool = True", 'str = "yes"', "--dedupe: taken without a value"),
    ("cli", "list[str] = []", 'str = ""', "--tag: may be repeated"),
    ("cli", ', "all"', "", 'may be "all"'),
    ("cli", '"default"', '"main"', '--scope: optional, default "default"'),
    ("http", '"/memories"', '"/rows"', "POST /memories: route"),
    ("http", "app.post", "app.put", "POST /memories: route"),
    ("http", '"/metrics"', '"/figures"', "GET /metrics: route"),
    ("http", "204", "200", "DELETE /scopes > 204: response"),
    ("http", "scope: str", "owner: str", "query scope: taken as string"),
    ("http", "clear()", "clear(scope: str)", "new and required: DELETE /scopes > query scope"),
    ("http", "clear()", "clear(body: Item)", "new and required: DELETE /scopes > body"),
    ("http", "ttl: int | None = None", "", "body > items > ttl"),
    ("http", "ttl: int | None = None", "ttl: int = None", "ttl: taken as null"),
    ("http", "text: str", "text: str; owner: str", "required: POST /memories > body > items > owner"),
    ("http", " id: str", " key: str", "200 > each > id: given as string"),
    ("http", " id: str", " id: str | None", "200 > each > id: given as string"),
    ("http", ', "merged"', "", 'status: may be "merged"'),
    ("mcp", "def remember", "def store", "remember: tool"),
    ("mcp", "scope: str", "owner: str", "remember > scope: taken as string"),
    ("mcp", ' = "default"', "", "remember > scope: optional"),
    ("mcp", "body: Batch", "body: Batch, owner: str", "new and required: remember > owner"),
    ("mcp", " id: str", " key: str", "remember > result > id"),
    ("celery", '"app.embed"', '"app.index"', "task app.embed: exists"),
    ("celery", ', mark=""', "", "task app.embed > mark"),
    ("celery", 'mark=""', 'mark="", *, run', "new and required: task app.embed > run"),
    ("celery", ', "app.tidy": {}', "", "queue app.tidy: exists"),
]

GROWTH = [
    ("python", "ttl=None", "ttl=None, tags=()"),
    ("python", "*, ttl=None", "ttl=None"),
    ("python", "count(text)", 'count(text="")'),
    ("python", "    @property", "    def forget(self, id): pass\n    @property"),
    ("python", "(LookupError)", "(KeyError)"),
    ("python", "id: str", "id: str; kept: list[str] = []"),
    ("python", '"merged"', '"merged", "spooled"'),
    ("cli", "show()", "show(everywhere: bool = False)"),
    ("cli", '"-s"', '"-s", "--owner"'),
    ("cli", "def show(): pass", "def show(): pass\n@desk.command()\ndef delete(session: str): pass"),
    ("http", "clear()", "clear(preview: bool = False)"),
    ("http", "clear()", "clear(body: Item | None = None)"),
    ("http", "text: str", "text: str | list[str]"),
    ("http", " id: str", " id: str; reason: str"),
    ("mcp", '"default"', '"default", ttl: int = 0'),
    ("celery", 'mark=""', 'mark="", run=None'),
]


@pytest.fixture
def surfaces(tmp_path, monkeypatch):
    """The facts of an area's sample, before an edit and after it."""

    def load(area, source, file):
        file.write_text(source)
        spec = spec_from_file_location("memdesk_sample", file)
        monkeypatch.setitem(sys.modules, spec.name, module := module_from_spec(spec))
        spec.loader.exec_module(module)
        return set(SAMPLES[area][1](module))

    def surfaces(area, old, new):
        source = SAMPLES[area][0]
        assert source.count(old) == 1
        edited = source.replace(old, new)
        return load(area, source, tmp_path / "before.py"), load(area, edited, tmp_path / "after.py")

    return surfaces


@pytest.mark.parametrize(("area", "old", "new", "named"), BREAKS)
def test_a_break_is_named(surfaces, area, old, new, named):
    assert named in "\n".join(facts.breaks(*surfaces(area, old, new)))


@pytest.mark.parametrize(("area", "old", "new"), GROWTH)
def test_growth_is_no_break_and_asks_to_be_recorded(surfaces, area, old, new):
    before, after = surfaces(area, old, new)
    assert facts.breaks(before, after) == []
    assert facts.additions(before, after) != []
