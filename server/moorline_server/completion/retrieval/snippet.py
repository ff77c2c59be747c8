"""Retrieved code, from retrieval to Explain."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from moorline_indexer.documents.kinds import family_of, is_document
from moorline_indexer.documents.markup import code_in
from moorline_indexer.store.catalog import StoredChunk
from moorline_indexer.syntax.languages import parsed_language_of


class Source(StrEnum):
    """Where a snippet was found. The values are public, as `route` in JSON."""

    EXACT = "exact"
    VECTOR = "vector"
    WORDS = "words"
    OPEN = "open"


@dataclass(frozen=True)
class Snippet:
    """Some lines of a file, with why they were retrieved. Packing narrows it, and adds its score and its cost."""

    path: str
    start_line: int  # from 1
    end_line: int
    symbol: str
    text: str
    source: Source
    reason: str
    rank: int = 0  # among what its query found
    distance: float | None = None  # the cosine distance, if Chroma found it
    is_definition: bool = False
    is_wanted: bool = False  # it defines the callee or a member of the receiver, so it is shown if there is room
    is_deleted: bool = False  # from the open file, whose rows now hold other text
    score: float = 0.0
    tokens: int = 0

    @classmethod
    def of(cls, chunk: StoredChunk, source: Source, reason: str, rank: int = 0) -> Self:
        return cls(chunk.path, chunk.start_line, chunk.end_line, chunk.symbol, chunk.text, source, reason, rank)

    def usable_in(self, path: str) -> Self | None:
        """Code of that file's family as it is; of prose and records, only the code in their fences."""
        if family_of(self.path) == family_of(path):
            return self
        language = parsed_language_of(path)
        code = code_in(self.text, (language.name, *language.aliases)) if language and is_document(self.path) else ""
        return replace(self, text=code, symbol="") if code.strip() else None
