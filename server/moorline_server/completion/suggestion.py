"""What is asked of the engine, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.keystrokes import Keystrokes
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.models.backend import Stop


@dataclass(frozen=True)
class Request:
    """Everything that a suggestion depends on, besides the index and the model."""

    context: CursorContext
    is_explicit: bool  # the user asked for it, rather than just typing
    snapshot: Snapshot = field(default_factory=Snapshot)
    eagerness: float = 0.5
    may_replace: bool = True  # false where a text can only be inserted at the cursor
    in_comments: bool = False  # whether comments and prose get a suggestion that was not asked for
    # These two change with a reply, which does not make the editor's next request for the same text a new one.
    keystrokes: Keystrokes = field(default_factory=Keystrokes, compare=False)
    correction: tuple[float, ...] = field(default=(), compare=False)  # what the gate has learned from this user
    listed: ListedMembers | None = None  # for the last dot on this line, if the editor has answered


@dataclass(frozen=True)
class Interrupts:
    """The two ways in which other threads can stop a request in the middle of one of the model's batches."""

    key: Stop = field(default_factory=Stop)  # the user has typed: what only fills a pause must end
    jump: Stop = field(default_factory=Stop)  # the user is elsewhere, or wants something else: all must end


@dataclass(frozen=True)
class Choice:
    """One text to accept."""

    text: str
    replaces: int = 0  # characters after the cursor, on its line
    imports: tuple[str, ...] = ()  # the statements that accepting it must add


@dataclass(frozen=True)
class Forecast:
    """A text that could be shown, as the gate sees it."""

    text: str
    confidence: float
    ends_line: bool = False  # the model ended a line there
    expectedness: float = 1.0  # how likely the model found the letters that the text goes on from
    replaces: int = 0


@dataclass(frozen=True)
class Trace:
    """How a suggestion came about, for Explain."""

    written: str = ""  # the model's text before the filters
    confidence: float | None = None
    changes: tuple[str, ...] = ()  # the filters that changed it
    ending: str = ""  # why it is not longer
    snippets: tuple[Snippet, ...] = ()
    prompt: str = ""
    prompt_tokens: int = 0
    tokens_read: int = 0  # prefilled for this request; the others were in the KV cache
    milliseconds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Suggestion:
    """What there is to show for a request, at one moment."""

    choices: tuple[Choice, ...] = ()  # best first
    reason: str = ""  # why there is none
    is_growing: bool = False  # the model is still writing it
    ends_line: bool = False  # it holds whole lines, so that it can stand as it is while it grows
    is_on_screen: bool = False  # it starts with the rest of what the editor shows already
    trace: Trace = field(default_factory=Trace)
    # Every text that could have been shown. For the model's thread, before its next request.
    forecasts: Callable[[], list[Forecast]] = field(default=list, compare=False)
    next_keys: Mapping[str, float] = field(default_factory=dict)  # how likely the user is to type each
    has_read_its_prompt: bool = False  # false if the model was left alone

    @property
    def text(self) -> str:
        return self.choices[0].text if self.choices else ""
