"""The site's configuration. `make docs` builds it.

Sphinx's source folder is the top of the checkout, so that the READMEs are pages and their links are checked.
"""

import re
from importlib.metadata import version as installed_version

from docutils.core import publish_doctree
from docutils.nodes import Node
from myst_parser.parsers.docutils_ import Parser
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

project = "memdesk"
release = installed_version("memdesk")
extensions = ["myst_parser", "sphinx.ext.autodoc"]

root_doc = "docs/index"
source_suffix = {".md": "markdown"}
include_patterns = ["README*.md", "docs/**", "examples/README.md"]
exclude_patterns = [".*", "build"]

myst_heading_anchors = 4  # The same anchors as on GitHub.
myst_enable_extensions = ["strikethrough"]
smartquotes = False
suppress_warnings = ["misc.highlighting_failure"]

html_theme = "furo"
html_title = "memdesk"
html_extra_path = ["index.html"]
html_copy_source = html_show_copyright = False

autodoc_inherit_docstrings = False  # Or a model without a docstring would show pydantic's.
autodoc_member_order = "bysource"
autodoc_default_options = {"exclude-members": "model_config, model_post_init"}
python_use_unqualified_type_names = True
python_display_short_literal_types = True
python_maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"


def add_navigation(app: Sphinx, name: str, source: list[str]) -> None:
    """Make the navigation from the index pages' own lists, so that those need no syntax that GitHub lacks.

    A list item that begins with a link is an entry. Sphinx warns of a page that no index lists.
    """
    if not name.endswith("/index"):
        return
    for section in re.split(r"^## ", source[0], flags=re.MULTILINE):
        if pages := re.findall(r"^- \[([^]]+)\]\(([^)#]+)\.md\)", section, flags=re.MULTILINE):
            caption = f":caption: {section.splitlines()[0]}\n" if name == root_doc else ""
            entries = "".join(f"{title.replace('`', '')} <{page}>\n" for title, page in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n{caption}\n{entries}```\n"


class Markdown(SphinxDirective):
    """Holds a docstring. Those are Markdown, and autodoc would read them as reStructuredText."""

    has_content = True

    def run(self) -> list[Node]:
        settings = {"myst_highlight_code_blocks": False}
        return publish_doctree("\n".join(self.content), parser=Parser(), settings_overrides=settings).children


def read_as_markdown(app: Sphinx, kind: str, name: str, value: object, options: object, lines: list[str]):
    if any(lines):
        lines[:] = [".. markdown::", "", *(f"   {line}" for line in lines), ""]


def shorten_signature(
    app: Sphinx,
    kind: str,
    name: str,
    value: object,
    options: object,
    arguments: str | None,
    result: str | None,
) -> tuple[str, str | None] | None:
    # A model's fields are described beneath it, and a user never constructs a desk or a protocol.
    described = hasattr(value, "model_fields") or getattr(value, "_is_protocol", False)
    if kind == "class" and (described or name.endswith("Desk")):
        return "", None
    if arguments is None:
        return None
    # Sphinx cannot format a signature that has a function's repr in it.
    return re.sub(r"= (Ellipsis\b|<function \S+>)", "= ...", arguments), result


def leave_fields_out_of_contents(app: Sphinx, domain: str, kind: str, content: Node) -> None:
    """Hundreds of fields would crowd a page's contents, which Sphinx also copies once for every page."""
    if kind == "attribute":
        content.parent["no-contents-entry"] = True


def setup(app: Sphinx) -> None:
    app.add_directive("markdown", Markdown)
    app.connect("source-read", add_navigation)
    app.connect("autodoc-process-docstring", read_as_markdown)
    app.connect("autodoc-process-signature", shorten_signature)
    app.connect("object-description-transform", leave_fields_out_of_contents)
