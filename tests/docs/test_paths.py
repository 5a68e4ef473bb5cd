"""A file or folder of the checkout that the manual names is really there."""

import re

from tests.docs.pages import PAGES, ROOT

_FOLDERS = "api|workers|gate|desk|recall|store|text|tests|training|benchmarks|scripts|deploy|examples|docs"
_PATH = re.compile(rf"`((?:{_FOLDERS})/[\w./@-]+)`")


def test_each_path_in_the_manual_exists():
    named = {(page.name, path) for page in PAGES for path in _PATH.findall(page.read_text(encoding="utf-8"))}
    assert ("contributing.md", "store/memdesk_store/records.py") in named
    assert sorted((page, path) for page, path in named if not (ROOT / path).exists()) == []
