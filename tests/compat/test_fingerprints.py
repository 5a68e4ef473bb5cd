"""Nothing that fingerprints depend on changes without a new VERSION."""

import ast
import inspect
import sys
from importlib import import_module, invalidate_caches
from pathlib import Path
from unicodedata import ucd_3_2_0

import pytest

from memdesk_text import casing
from memdesk_text.normalise import identify
from tests.compat import corpus, pin
from tests.compat.dependencies import is_code, plain, walk

PACKAGE = identify.__module__.partition(".")[0]
TABLES = [name for name in vars(casing) if name.isupper()]


def test_all_that_fingerprints_depend_on_is_as_pinned():
    if complaint := pin.complaint(identify):
        pytest.fail(complaint, pytrace=False)


def test_the_corpus_holds_only_characters_that_every_python_knows():
    assert [each for each in set("".join(corpus.texts())) if ucd_3_2_0.category(each) == "Cn"] == []


def test_the_corpus_reaches_every_statement():
    missed = set()
    for function in (value for _, value in walk(identify) if is_code(value)):
        source, first = inspect.getsourcelines(function)
        body = ast.parse("".join(source)).body[0].body[bool(function.__doc__) :]
        statements = [node for each in body for node in ast.walk(each) if isinstance(node, ast.stmt)]
        missed |= {(function.__code__.co_filename, first + node.lineno - 1) for node in statements}
    assert len(missed) > 100

    def trace(frame, event, argument):
        missed.discard((frame.f_code.co_filename, frame.f_lineno))
        return trace

    texts, earlier = corpus.texts(), sys.gettrace()
    sys.settrace(trace)
    try:
        for text in texts:
            if missed:
                identify(text)
    finally:
        sys.settrace(earlier)
    assert missed == set()


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """`identify` from a copy of its package, which has another name and place, after some replacements."""

    def edited(*edits):
        root = Path(import_module(PACKAGE).__file__).parent
        sources = {file: file.read_text(encoding="utf-8") for file in root.rglob("*.py")}
        for old, new in edits:
            assert any(old in source for source in sources.values())
            sources = {file: source.replace(old, new) for file, source in sources.items()}
        for file, source in sources.items():
            copy = tmp_path / "moved" / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(source.replace(PACKAGE, "moved"), encoding="utf-8")
        invalidate_caches()
        return import_module(identify.__module__.replace(PACKAGE, "moved")).identify

    monkeypatch.syspath_prepend(tmp_path)
    yield edited
    for name in [name for name in sys.modules if name.partition(".")[0] == "moved"]:
        del sys.modules[name]


@pytest.fixture
def pins(tmp_path):
    """A folder with a copy of the pin."""
    pin.path(identify, tmp_path).write_text(pin.path(identify).read_text())
    return tmp_path


def test_one_more_brand_name_is_refused_with_what_to_do(edited, pins):
    changed = edited(("intellij nginx", "intellij nginx spotify"))
    complaint = pin.complaint(changed, pins)
    assert "changed: data NAMES." in complaint
    assert "raise the normaliser's VERSION" in complaint
    with pytest.raises(SystemExit, match="Nothing was pinned"):
        pin.write(changed, pins)
    assert pin.complaint(identify, pins) is None


@pytest.mark.parametrize("table", TABLES)
def test_one_more_entry_in_any_table_is_noticed(edited, table):
    more = {frozenset: '|= {"zz"}', tuple: '+= ("z",)', dict: '|= {"zz": frozenset()}'}
    source = inspect.getsource(casing)
    changed = edited((source, f"{source}\n{table} {more[type(getattr(casing, table))]}\n"))
    assert pin.sources(changed) != pin.sources(identify)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("CHARS = 20_000", "CHARS = 30_000", "data MAX_NORMALISED_CHARS"),
        ("_MAX_LINKS = 3", "_MAX_LINKS = 4", "data _MAX_LINKS"),
        ("U000323af", "U000323b0", "data HAS_HAN"),
        ('&&").search', '&&").match', "data _CODE"),
        ('&&").search', '&&", re.ASCII).search', "data _CODE"),
        ("import urlsafe_b64encode", "import b64encode as urlsafe_b64encode", "data urlsafe_b64encode"),
        ("digest_size=16", "digest_size=17", "code fingerprint"),
        ('("AM", "PM")', '("AM", "PM", "UTC")', "code _is_ordinary"),
        ("len(text) > MAX_NORMALISED", "len(text) >= MAX_NORMALISED", "code identify"),
    ],
)
def test_a_changed_constant_pattern_or_function_is_named(edited, old, new, named):
    differing = pin.sources(edited((old, new))) - pin.sources(identify)
    assert named in {line.rpartition(" ")[0] for line in differing}


def test_the_place_comments_annotations_and_order_of_words_do_not_count(edited):
    moved = edited(
        ("def _fold(text: str) -> str:\n", 'def _fold(text) -> "str":\n    """Folds."""\n\n    # A note.\n'),
        ("intellij nginx", "nginx intellij"),
        ("casing.UNITS", "UNITS"),
        ("_MAX_LINKS = 3", "_MAX_LINKS = 3\nUNITS = casing.UNITS"),
    )
    assert pin.lines(moved) == pin.lines(identify)


def test_rearranged_code_with_the_same_results_may_be_pinned_again(edited, pins):
    renamed = edited(("_trim_lines", "_strip_lines"), ("_MAX_LINKS", "_MOST_LINKS"))
    assert "are the same" in pin.complaint(renamed, pins)
    pin.write(renamed, pins)
    assert pin.complaint(renamed, pins) is None


def test_code_that_gives_other_results_may_not_be_pinned_again(edited, pins):
    with pytest.raises(SystemExit, match="code _trim_lines, results corpus"):
        pin.write(edited(("+ 1 :].rstrip()", "+ 1 :].strip()")), pins)


def test_a_new_version_gets_a_pin_of_its_own(edited, pins):
    raised = edited(("\nVERSION = ", "\nVERSION = 1 + "))
    assert "has no pin" in pin.complaint(raised, pins)
    assert pin.write(raised, pins) != pin.path(identify, pins)
    assert pin.complaint(identify, pins) is None


def test_a_value_of_an_unknown_type_is_not_passed_over():
    with pytest.raises(TypeError, match="cannot be pinned"):
        plain([object()])
