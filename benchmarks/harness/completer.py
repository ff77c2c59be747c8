"""What the measures need from a completion tool, be it Moorline or its peer."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Ghost:
    """The grey text that an editor would show at the cursor. Empty: none."""

    text: str = ""
    replaces: int | None = 0  # characters after the cursor; None if the tool leaves closers to the editor


@dataclass
class Replies:
    """What has come for one key, each with its time. A suggestion that grows comes several times."""

    prefix: str  # the buffer up to the cursor
    ghosts: list[tuple[float, Ghost]] = field(default_factory=list)
    has_one: threading.Event = field(default_factory=threading.Event)

    def add(self, ghost: Ghost) -> None:
        self.ghosts.append((time.perf_counter(), ghost))
        self.has_one.set()


class Completer(Protocol):
    """A completion tool in an editor with one open file."""

    def edit(self, path: Path, text: str) -> None:
        """The editor now holds `text` for `path`, and no other file is open."""

    def invoke(self, prefix: str) -> Ghost:
        """Ask outright for a suggestion after `prefix`, and wait for it."""

    def ask(self, prefix: str) -> Replies:
        """Send the automatic request that follows a key, and return at once."""

    def settle(self) -> None:
        """Return once nothing that happened so far is still being worked on."""


def cursor_of(prefix: str) -> tuple[int, str]:
    """The cursor's row, and its line as far as the cursor."""
    return prefix.count("\n"), prefix.rpartition("\n")[2]
