"""A desk as plain data. Field names are part of the stored format."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Kind = Literal["reasoning", "tool_result", "source", "agent_context"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# A "page" was recalled from a long item and a "preview" stands for one. A "stub" is a chat's
# tool result reduced to its pointer, which keeps its call valid.
View = Literal["whole", "page", "preview", "stub"]
# A "note" is anything that is not a chat message. A "result" answers tool calls.
Role = Literal["note", "system", "user", "assistant", "result"]

# The desk's own tools, which are also the labels of their results.
FIND_TOOL, RECALL_TOOL = "desk_find", "desk_recall"


@dataclass(frozen=True, slots=True)
class CatalogueEntry:
    """The description of an item, on the desk or archived. Its original text is stored apart, unchanged."""

    ref: str
    kind: Kind
    label: str
    size: int
    used_at: float
    importance: float = 0.5
    task: str | None = None
    agent: str | None = None
    digest: str | None = None  # set for a chat message, whose original is JSON
    memory: str | None = None  # the id of the memory that it is a copy of
    evicted_at: float | None = None
    eviction: int = 0  # the desk's count of evictions, as of this item's last
    cuts: tuple[int, ...] = ()  # where each page ends, fixed at the first recall
    said: str = ""  # for a copy of a memory, the date on which that was last said
    bound: str | None = None  # for a message with thinking, the digest of the prompt that produced it

    @property
    def number(self) -> int:
        return int(self.ref[1:])


@dataclass(frozen=True, slots=True)
class Slot:
    """An item as it is shown on the desk. `key` is its ref, plus "+" for a message recalled as a note."""

    key: str
    entry: CatalogueEntry
    role: Role
    shown: str  # text, or for a message its JSON
    size: int
    position: int
    tick: int  # when it was last used, by `Head.tick`
    turn: int  # when it was last used, by `Head.turn`
    view: View = "whole"
    awaited: bool = False
    preloaded: bool = False
    recalled: int = -1  # the turn in which it was last recalled
    leading: bool = False  # a system message that opens the chat
    call: str | None = None  # for a result, the key of the message that made the call
    unanswered: tuple[str, ...] = ()  # for a message that makes calls, the ids of those without a result
    abandoned: bool = False  # the chat went on without those results
    late: bool = False  # a further result of a call that was left running, which is sent where it came
    after: str = ""  # the role of the message that this one followed when it came


@dataclass(frozen=True, slots=True)
class Draft:
    """Texts for `roll_epoch`. `covers` is the desk's count of evictions when they were begun."""

    summary: str
    directory: str
    covers: int


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A sentence, code or name from an evicted item. `key` is what stands before it, such as "id="."""

    ref: str
    source: str  # the role or the tool that it came from; empty for a note
    key: str
    text: str
    tick: int
    worth: float = 0.0
    from_user: bool = False  # it is a whole sentence of the user's


@dataclass(frozen=True, slots=True)
class Running:
    """The running summary of what has been evicted. Only `text` is shown; it is written from the rest."""

    excerpts: tuple[Excerpt, ...] = ()
    text: str = ""
    covered: int = 0  # the tokens of all the evicted items that it stands for
    by_model: str = ""  # the summariser's latest text
    unread: tuple[str, ...] = ()  # the refs that the summariser has yet to read
    replays: int = 0


@dataclass(frozen=True, slots=True)
class Big:
    """The big desk, without a chat's system messages. `directories` are those of the latest epochs."""

    identity: str = ""
    index: str = ""
    summary: str = ""
    directories: tuple[str, ...] = ()
    epoch: int = 0
    drafts: tuple[Draft, ...] = ()  # for the next epoch, latest last; they are not shown
    running: Running = Running()


@dataclass(slots=True)
class Head:
    """A desk's settings, counts and chat state: all that is neither a slot nor the big desk."""

    # A random id, which tells this desk from an earlier or later one of the same session.
    born: str
    budget: int
    copy: str = ""  # tells a restored desk from its source, which may go on differently
    reserve: int = 0
    counter: str = ""  # identifies the counter that measured the sizes
    big_size: int = 0
    items: int = 0
    # A logical clock, which advances whenever an item is placed or used.
    tick: int = 0
    turn: int = 0
    task: str | None = None
    agent: str | None = None
    pointers: tuple[tuple[str, int], ...] = ()  # with their sizes, oldest first
    evictions: int = 0
    loads: int = 0
    summarised: int = 0  # the count of evictions that the epochs cover
    layout: int = 0  # the version of the desk's own texts that the sizes were measured for
    auto_epochs: bool = True
    archive_after: int | None = None
    running_size: int = 0  # the running summary's size; it uses up `spare` before it takes from the capacity
    spare: int = 0  # what the pointers leave of their section
    # The chat: its messages after the leading system ones, as a count and a running hash.
    length: int = 0
    chain: str = ""
    chat_turns: int = 0
    last_user: str | None = None
    last_assistant: str | None = None
    blocks: bool = False  # the chat has Anthropic's tool blocks
    lost_calls: tuple[str, ...] = ()  # unanswered calls that have left the desk
    dialect: str = "openai"  # the dialect of the latest message that was not plain Chat Completions
    last_role: str = ""  # the role of the latest message that is not a system message
    reasons: bool = False  # the chat has `reasoning_content`
    thinks: bool = False  # the chat has thinking that is bound to its prompt
    sent: str = ""  # the digest of the prompt that the next reply is taken to answer
    tools: str = ""  # the digest of the tools that were sent with it, if the desk was told
    # The last prompt that `fit` returned: its length, its running hash and its system message's digest.
    echo: tuple[int, str, str] = (0, "", "")
    spans: bool = False  # the chat has calls that may be answered in a later turn
    open_calls: tuple[tuple[str, str], ...] = ()  # the ids of those still open, each with its message's key
    held: tuple[str, ...] = ()  # the keys of the slots that are awaited because of such calls


@dataclass(slots=True)
class State:
    """A whole desk, without its archive."""

    head: Head
    big: Big = Big()
    slots: dict[str, Slot] = field(default_factory=dict)  # in order of position
