"""What is asked of the engine, and what it answers, with everything needed to explain the answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moorline_indexer.syntax.imports import Import
from moorline_server.completion.context import Piece
from moorline_server.completion.site import Site


@dataclass(frozen=True)
class Request:
    site: Site
    is_explicit: bool
    buffers: Mapping[str, str] = field(default_factory=dict)  # the other open files, most recently edited last
    eagerness: float = 0.5


@dataclass(frozen=True)
class Choice:
    text: str
    imports: tuple[Import, ...] = ()  # what accepting it must add


@dataclass(frozen=True)
class Suggestion:
    choices: tuple[Choice, ...] = ()  # best first
    reason: str = ""  # why there is none
    written: str = ""  # the model's text before the checks
    confidence: float | None = None
    changes: tuple[str, ...] = ()  # the checks that changed it
    pieces: tuple[Piece, ...] = ()
    prompt: str = ""
    prompt_tokens: int = 0
    tokens_read: int = 0  # the others were still in the model's memory
    milliseconds: Mapping[str, float] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.choices[0].text if self.choices else ""
