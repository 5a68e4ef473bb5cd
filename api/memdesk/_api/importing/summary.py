"""What an import says of itself."""

from collections import Counter

from pydantic import BaseModel, ConfigDict, Field


class Group(BaseModel):
    """`rows` counts the survivor too. `wordings` are a few of the other texts, unless all normalise alike."""

    model_config = ConfigDict(defer_build=True)

    scope: str
    text: str
    rows: int
    wordings: list[str]


class Imported(BaseModel):
    """What became of a file's records, a message being one. docs/reference/import.md describes the fields.

    A dry run stores nothing, and gives `active` and `groups` in place of the counts that need a store.
    """

    model_config = ConfigDict(defer_build=True)

    format: str
    dry_run: bool = False
    read: int = 0
    stored: int = 0
    already_present: int = 0
    skipped_forgotten: int = 0
    skipped_expired: int = 0
    skipped_inactive: int = 0
    spooled: int = 0
    failed: int = 0
    duplicates: int = 0
    messages: int = 0
    conversations: int = 0
    left_out: Counter[str] = Field(default_factory=Counter)
    scopes: Counter[str] = Field(default_factory=Counter)
    decisions: Counter[str] = Field(default_factory=Counter)
    reasons: Counter[str] = Field(default_factory=Counter)
    warnings: list[str] = Field(default_factory=list)
    errors: list[str] = Field(default_factory=list)
    active: int = 0
    groups: list[Group] = Field(default_factory=list)
