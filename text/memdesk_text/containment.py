"""Decides whether a longer text contains a shorter one, in whole sentences that the rest cannot affect.

No list of words covers every way to take a sentence back. So the burden of proof is on the rest of the longer
text: each of its sentences must parse as a plain fact, and be about something else.
"""

import re

from memdesk_text.clauses import split_clauses
from memdesk_text.language import by_script
from memdesk_text.normalise import normalise
from memdesk_text.statement import Statement

_COMMA = re.compile(r",(?: and)? ?")


def contains_text(longer: str, shorter: str) -> bool:
    """Whether `longer` contains `shorter`. Both must be normalised. The time is linear in their length."""
    if len(shorter) >= len(longer) or shorter not in longer:
        return False
    sentences, wanted = split_clauses(longer), split_clauses(shorter)
    start = _find_run(sentences, wanted)
    if start is None or len(sentences) == len(wanted):
        return False
    held = _read_all(wanted)
    if held is None:
        return False
    rest = _read_all(sentences[:start] + sentences[start + len(wanted) :])
    if rest is None or not all(statement.plain for statement in rest):
        return False
    return not _rescoped(held, rest[:start]) and not _related(held, rest)


def has_clause(longer: str, shorter: str) -> bool:
    """Whether `longer` would contain `shorter` if its commas ended sentences. A judge must agree to that."""
    if shorter.strip()[1:-1] not in longer:
        return False
    parted = _COMMA.sub(lambda comma: ". " if " " in comma[0] else "。", whole := normalise(longer))
    return parted != whole and contains_text(normalise(parted), normalise(shorter))


def _find_run(sentences: list[str], wanted: list[str]) -> int | None:
    # Text that splits at all has no line break, and a string search is linear where a list search is not.
    lines = "\n".join(["", *sentences, ""])
    at = lines.find("\n".join(["", *wanted, ""]))
    return lines.count("\n", 0, at) if at >= 0 and len(sentences) > 1 else None


def _read_all(sentences: list[str]) -> list[Statement] | None:
    statements = []
    for sentence in sentences:
        statement = by_script(sentence).statement(sentence)
        if statement is None:
            return None
        statements.append(statement)
    return statements


def _rescoped(held: list[Statement], before: list[Statement]) -> bool:
    """Whether what comes before changes what `held` is about: "User's wife works in a bank. The office…"."""
    if before and any(statement.leans_back for statement in held):
        return True
    return any(each.sets_scene for each in before) and any(each.unanchored for each in held)


def _related(held: list[Statement], rest: list[Statement]) -> bool:
    """Whether the two sides speak of one matter, so that one may update or contradict the other."""
    return (
        not _matters(held).isdisjoint(_matters(rest))
        or _denies(held, rest)
        or _denies(rest, held)
        or _mentions_subject(held, rest)
        or _mentions_subject(rest, held)
    )


def _matters(statements: list[Statement]) -> set[str]:
    matters = {term for statement in statements for term in statement.terms}
    return matters | {f"{each.subject}|{each.attribute}" for each in statements if each.attribute}


def _denies(side: list[Statement], other: list[Statement]) -> bool:
    denied = {term for statement in side if statement.negative for term in statement.deniable}
    return any(not denied.isdisjoint(statement.deniable) for statement in other)


def _mentions_subject(side: list[Statement], other: list[Statement]) -> bool:
    """Whether one side talks about a thing the other brought up: "Bob has a dog. The dog is brown"."""
    terms = {term for statement in side for term in statement.terms}
    return any(not terms.isdisjoint(statement.subject_terms) for statement in other)
