"""The result of an import."""

from collections import Counter

from pydantic import BaseModel, ConfigDict, Field


class Group(BaseModel):
    """A group of duplicates that a dry run found. `text` is the survivor's, and `rows` counts it too.

    `wordings` has a few of the other texts. It is empty if all the texts are the same once normalised.
    """

    model_config = ConfigDict(defer_build=True)

    scope: str
    text: str
    rows: int
    wordings: list[str]


class Imported(BaseModel):
    """The outcome of an import, as returned by `Memory.import_file`.

    `read` is the number of records in the file, where each message is one record. After a real import it is
    the sum of these counts:

    - `stored` were stored by this run. `scopes`, `decisions` and `reasons` break this number down.
    - `already_present` were stored by an earlier import.
    - `skipped_forgotten` were imported once and have been forgotten since.
    - `skipped_expired` had expired in their source, and `skipped_inactive` were deleted, archived or no
      longer valid there.
    - `spooled` wait on the local disk because Redis was unavailable.
    - `failed` were bad records. `errors` describes the first 100.

    `duplicates` counts the memories that this run merged. `messages` counts the records that were messages,
    and `conversations` the conversations that they came from. `left_out` counts, by kind, what the file held
    besides records. `format` is the file's format, and `warnings` says what may need your attention.

    A `dry_run` stores nothing, and shows what an import into an empty store would do. `active` is then the
    number of memories that would stay active, and `groups` has the ten largest groups of duplicates.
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
