"""A place in the workspace, as searches and answers give it."""

from dataclasses import dataclass
from typing import Self

from moorline_indexer.documents.commits import COMMITS
from moorline_indexer.languages.interface import Release
from moorline_indexer.store.catalog import StoredChunk

# As long as a chunk can be. Only a whole file is longer.
_MAX_EXCERPT_CHARACTERS = 6_000


@dataclass(frozen=True)
class Hit:
    """Some lines of a file, or a page or a commit, with how they were found."""

    path: str
    start_line: int
    end_line: int
    symbol: str
    excerpt: str
    routes: tuple[str, ...] = ()  # how it was found
    distance: float | None = None  # the cosine distance, if Chroma found it
    score: float = 0.0
    page: int = 0
    is_weak: bool = False  # it fits the query badly. In a list of hits, only if they all do
    line: int = 0  # of the name or the call, for a structural hit
    depth: int = 0  # links from the name that was asked about
    is_exact: bool | None = None  # false: only the name matches. None for what is retrieved
    release: Release | None = None  # the installed package that it lies in

    @classmethod
    def of(cls, chunk: StoredChunk, routes: tuple[str, ...]) -> Self:
        text = chunk.text.rstrip()
        end = max(chunk.start_line, chunk.end_line - max(0, chunk.text[len(text) :].count("\n") - 1))
        return cls(chunk.path, chunk.start_line, end, chunk.symbol, text, routes, page=chunk.page)

    @property
    def similarity(self) -> float:
        """The cosine similarity to the query, or 0 if Chroma did not find it."""
        return 0.0 if self.distance is None else 1 - self.distance

    @property
    def commit(self) -> str:
        return self.path.removeprefix(COMMITS) if self.path.startswith(COMMITS) else ""

    @property
    def is_in_a_file(self) -> bool:
        return not self.commit

    @property
    def place(self) -> str:
        if self.commit:
            return f"commit {self.commit[:10]}"
        if self.page:
            return f"{self.path}, page {self.page}"
        if self.path.lower().endswith(".docx"):
            return self.path
        is_one_line = self.line or self.start_line == self.end_line
        return f"{self.path}:{self.line or self.start_line}" + ("" if is_one_line else f"-{self.end_line}")

    def to_json(self) -> dict[str, object]:
        always = {
            "path": self.path,
            "start_line": self.start_line,
            "end_line": self.end_line,
            "symbol": self.symbol,
            "excerpt": self.excerpt[:_MAX_EXCERPT_CHARACTERS],
            "route": "+".join(self.routes),
            "distance": None if self.distance is None else round(self.distance, 3),
        }
        extras = {"page": self.page, "commit": self.commit, "line": self.line, "depth": self.depth}
        extras["weak"] = self.is_weak
        exact = {} if self.is_exact is None else {"exact": self.is_exact}
        package = {"package": self.release.name, "version": self.release.version} if self.release else {}
        return {**always, **{key: value for key, value in (extras | package).items() if value}, **exact}
