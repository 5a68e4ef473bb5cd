"""The Python samples of each page run from top to bottom as one program, on an empty store, with no model.

A text block directly after a Python block is its printed output. `<!-- skip: next -->` before a block only
compiles it. `OpenAI()` and `Anthropic()` reach the providers' mocks.
"""

import subprocess
import sys

import pytest

from tests.docs.pages import PAGES, blocks_of, name_of


def errors_of(page, reader):
    done = subprocess.run([sys.executable, "-m", "tests.docs.program", page], check=False, **reader)
    return (done.stderr or f"Exit status {done.returncode}") if done.returncode else None


@pytest.fixture
def errors_in(reader, tmp_path):
    def run(text):
        (page := tmp_path / "page.md").write_text(text)
        return errors_of(page, reader)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "python")], ids=name_of)
def test_the_samples_run(page, reader):
    if errors := errors_of(page, reader):
        pytest.fail(errors, pytrace=False)


def test_a_wrong_sample_fails_with_its_page_and_line(errors_in):
    errors = errors_in("# Title\n\n```python\nx = 1\n```\n\n```python\nprint(x)\nx.missing\n```\n")
    assert 'page.md", line 9' in errors
    assert "AttributeError" in errors


def test_a_wrong_output_fails_with_its_page_and_line(errors_in):
    errors = errors_in("# Title\n\n```python\nprint('one')\n```\n\n```text\ntwo\n```\n")
    assert "page.md, line 3: the page shows\ntwo\n\nbut the sample printed\none" in errors


def test_dots_and_dates_match_loosely(errors_in):
    page = "```python\nprint('2031-01-02 id 7f3a.')\n```\n\n```text\n2026-05-08 id ....\n```\n"
    assert errors_in(page) is None


def test_a_skipped_block_is_not_run_but_the_next_is(errors_in):
    errors = errors_in("<!-- skip: next -->\n```python\nfirst\n```\n\n```python\nsecond\n```\n")
    assert "name 'second' is not defined" in errors
