"""A release's changes, made again in this process, with stops at chosen places. For fitting and for long benchmarks."""

import os
import random
import tempfile
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.harness.completer import Ghost, Replies
from benchmarks.harness.corpus import indexed, save
from benchmarks.harness.places import choose, paste, place_of
from benchmarks.harness.releases import read_change
from benchmarks.harness.typist import Place
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.engine import Engine
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request
from moorline_server.languages.workspace import Workspace
from moorline_server.learning.teacher_forcing import Sample
from moorline_server.models.backend import Stop
from moorline_server.session.edit_history import EditHistory
from moorline_server.session.vector_search import at_once

# More lines than `replay` types at a place, since reading a place's prompt costs as much as scoring ten of them.
LINES_TYPED = 8


class Buffer:
    """The one open file and the edits so far, as a server keeps them. With an engine, it is a `Completer`."""

    def __init__(self, root: Path, keeper: KeeperClient, *, vectors: bool) -> None:
        self._root = root
        self._keeper = keeper
        self._vectors = vectors
        self._path = ""
        self._text = ""
        self._is_settled = True
        self.history = EditHistory()
        self.engine: Engine | None = None

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot({self._path: self._text}, edits=self.history.edits)

    def edit(self, path: Path, text: str) -> None:
        name = path.relative_to(self._root).as_posix()
        if name == self._path and text != self._text:
            self.history.record(name, self._text, text)
        self._is_settled &= name == self._path
        self._path = name
        self._text = text

    def invoke(self, prefix: str, *, is_explicit: bool = True) -> Ghost:
        assert self.engine
        request = Request(CursorContext(self._path, prefix, self._text[len(prefix) :]), is_explicit, self.snapshot)
        choices = self.engine.suggest(request, Stop()).choices
        return Ghost(choices[0].text, choices[0].replaces) if choices else Ghost()

    def ask(self, prefix: str) -> Replies:
        replies = Replies(prefix)
        replies.add(self.invoke(prefix, is_explicit=False))
        return replies

    def settle(self) -> None:
        if not self._is_settled:
            self._keeper.refresh()
            self._keeper.wait(lambda it: it.has_vectors if self._vectors else it.has_symbols, lambda _: None)
        self._is_settled = True


@dataclass(frozen=True)
class Visit:
    """One place, while the workspace, its index and the edit history stand as they did when its author came to it."""

    place: Place
    root: Path
    buffer: Buffer
    retriever: Retriever
    is_last: bool
    _on_arrival: Buffer

    def sample(self, *, knows_edits: bool = True) -> Sample:
        def request_after(done: str) -> Request:
            context, snapshot = self.after(done)
            return Request(context, False, snapshot if knows_edits else replace(snapshot, edits=()))

        return Sample(self.place.ahead + self.place.below + "\n", self.place.length, request_after)

    def start_again(self) -> None:
        """Forget that the place has been typed, so that the next try does not find its text among the edits."""
        vars(self.buffer).update(vars(self._on_arrival), history=copy(self._on_arrival.history))

    def after(self, done: str) -> tuple[CursorContext, Snapshot]:
        """Make the buffer hold `done` of the place's text."""
        prefix, suffix = self.place.after(done)
        self.buffer.edit(self.root / self.place.path, prefix + suffix)
        return CursorContext(self.place.path, prefix, suffix), self.buffer.snapshot


def visits(
    change: str, count: int, *, vectors: bool = False, imports_first: float = 0.0, least_lines: int = 1, seed: int = 0
) -> Iterator[Visit]:
    """`imports_first` is the share of places at which new imports stand above before anything uses them."""
    files, steps = read_change(change)
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "workspace"
        os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
        for path, lines in files.items():
            save(root / path, "\n".join(lines))
        with indexed(root, vectors=vectors) as (catalog, keeper):
            buffer = Buffer(root, keeper, vectors=vectors)
            search = partial(at_once, keeper.nearest) if vectors else None
            retriever = Retriever(Workspace(Resolver(catalog, root)), search)
            chosen = choose(steps, count, seed, LINES_TYPED, least_lines)
            for index in paste(buffer, root, files, steps, chosen):
                buffer.settle()
                place = place_of(files, steps, index, LINES_TYPED, imports_first=chance.random() < imports_first)
                on_arrival = copy(buffer)
                buffer.history = copy(buffer.history)
                yield Visit(place, root, buffer, retriever, index == max(chosen), on_arrival)
