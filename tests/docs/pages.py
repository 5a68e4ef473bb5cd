"""The manual's pages, and the fenced blocks in them."""

import doctest
import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ID = re.compile(r"\b[0-9a-f]{20}\b")


@dataclass(frozen=True)
class Block:
    """`line` is that of the opening fence. `output` is a text block that follows directly."""

    language: str
    code: str
    line: int
    skipped: bool
    output: str | None


def name_of(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()


def blocks_of(page: Path, *languages: str) -> list[Block]:
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [
        Block(
            language=token.info.strip(),
            code=token.content,
            line=token.map[0] + 1,
            skipped=before is not None and before.content.strip() == "<!-- skip: next -->",
            output=after.content if after and after.type == "fence" and after.info == "text" else None,
        )
        for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False)
        if token.type == "fence" and token.info.strip() in languages
    ]


def check_output(shown: str, printed: str, where: str) -> None:
    """In `shown`, `...` matches anything a date any date, and a row's id any id."""

    def plain(text):
        lines = _ID.sub("ID", _DATE.sub("DATE", text)).splitlines()
        return "\n".join(line.rstrip() for line in lines).strip("\n")

    if not doctest.OutputChecker().check_output(plain(shown), plain(printed), doctest.ELLIPSIS):
        raise AssertionError(f"{where}: the page shows\n{shown}\nbut the sample printed\n{printed}")
