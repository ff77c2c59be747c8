"""The state of the session that one request reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moorline_server.analysis.edits import Edit


@dataclass(frozen=True)
class Snapshot:
    """A project's open buffers and recent edits at one moment. It is made without I/O, and never changes."""

    buffers: Mapping[str, str] = field(default_factory=dict)  # by path, the most recently edited last
    index_version: tuple[int, int] = (0, 0)  # as last seen, which may be a second or two ago
    edits: tuple[Edit, ...] = ()  # oldest first
