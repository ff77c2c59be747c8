"""One workspace folder: its settings, its index, and how its files are named."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Self, TypeVar

from cachetools import TTLCache, cached

from moorline_indexer.errors import MoorlineError
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.keeper.protocol import Progress
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.workspace.rules import Rules, reason_not_to_index
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.session.background import in_background
from moorline_server.settings import UNKNOWN_EXCLUSIONS, Settings

_Item = TypeVar("_Item")
# The progress of a project that has no keeper.
_NOTHING_TO_INDEX = Progress(has_symbols=True, has_vectors=True, has_own_lists=False)
# Ignore files are read again this often, rather than at every key.
_RULES_SECONDS = 1.0
# How long the keeper may have left a poll unanswered before a search goes on without it. Reranking gets
# longer, because the keeper answers nobody during parts of importing torch.
_SEARCH_PATIENCE_SECONDS = 3.0
_RERANK_PATIENCE_SECONDS = 15.0


class Project:
    """A folder and the ways into its index.

    With no root, or one that must not be indexed, there is no keeper and the catalog reads as empty.
    Its attributes, `report`, `attend_to`, `path_of` and `file_of` take no I/O, so an event loop may use them.
    """

    def __init__(self, root: Path | None, settings: Settings, *, vectors: bool = True) -> None:
        self.root = root or Path(os.devnull)
        self.settings = settings
        self.refusal = _refusal_of(root, settings) if root else ""
        self.spec = settings.index_spec(self.root)
        self.catalog = Catalog(self.spec.catalog_path)
        is_indexed = root and not self.refusal
        self.keeper = KeeperClient(self.spec, vectors=vectors, let_go=self.catalog.close) if is_indexed else None
        # These three are as of the last `poll` or `wait`.
        self.progress = Progress() if self.keeper else _NOTHING_TO_INDEX
        self.index_version = (0, 0)
        self.skipped: list[str] = []  # each file that could not be indexed, with the reason
        self.search_failure = ""  # why the last search by meaning gave nothing
        self._polling = threading.Lock()
        self._polling_since: float | None = None
        self._open_path = ""  # of which a keeper that has only now become busy may not know
        self._is_attending = threading.Lock()
        self._rules = cached(TTLCache[object, object](1, _RULES_SECONDS), lock=threading.Lock())(self._read_rules)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @property
    def environment(self) -> Path | None:
        return Path(self.settings.environment) if self.settings.environment else None

    @property
    def notices(self) -> list[str]:
        """What the user should be told once."""
        return list(filter(None, [self.progress.notice, *self._failures]))

    @property
    def _failures(self) -> list[str]:
        """Those that leave the rest of the index at work."""
        progress = self.progress
        of_keeper = [progress.rules_failure, progress.embedder_failure, progress.sharing_failure]
        return [self.refusal, *of_keeper, self.search_failure]

    @property
    def silent_seconds(self) -> float:
        """How long the poll that is under way has waited. `progress` is at least that old."""
        since = self._polling_since
        return 0.0 if since is None else time.monotonic() - since

    def poll(self) -> Progress:
        """Ask the keeper how far it is, starting it if need be. A failure becomes part of the result."""
        with self._polling:
            self._polling_since = time.monotonic()
            try:
                if self.keeper and self.progress.has_symbols and not self.catalog.exists():
                    self.progress = Progress()  # not current, for as long as a new keeper takes to start
                self._take_in(self.keeper.progress() if self.keeper else _NOTHING_TO_INDEX)
            except MoorlineError as error:
                self.progress = Progress(failure=str(error))
            finally:
                self._polling_since = None
        if self.progress.vectors_waiting and (path := self._open_path):
            self.attend_to(path)
            self._open_path = ""
        return self.progress

    def wait(self, *, vectors: bool, on_progress: Callable[[Progress], None] = lambda _: None) -> Progress:
        """Until the catalog matches the disk, and with `vectors`, until every chunk is embedded."""
        if self.keeper:
            self._take_in(self.keeper.wait(lambda now: now.has_vectors if vectors else now.has_symbols, on_progress))
            if failure := self.progress.failure:
                raise MoorlineError(failure)
        return self.progress

    def report(self) -> dict[str, object]:
        """What `moorline index --json` gives."""
        progress = self.progress
        problems = [*filter(None, [progress.failure, *self._failures]), *self.skipped]
        return {"files": progress.files, "chunks": progress.chunks, "embedded": progress.embedded, "problems": problems}

    @cached_property
    def lookup_resolver(self) -> Resolver:
        """The resolver of a window's thread for look-ups. It keeps what it has parsed."""
        return self.new_resolver()

    def new_resolver(self) -> Resolver:
        return Resolver(self.catalog, self.root, self.environment)

    def nearest(self, text: str, limit: int) -> list[tuple[str, float]]:
        """Nothing while the keeper is starting, stalled or failing, so that the other routes still give an answer."""
        if not (self.keeper and self.progress.embedder):
            return []
        try:
            found = self._unless_silent(partial(self.keeper.nearest, text, limit), _SEARCH_PATIENCE_SECONDS)
        except MoorlineError as error:
            if self.search_failure != str(error):
                logging.getLogger(__name__).warning("%s", error)
            self.search_failure = str(error)
            return []
        self.search_failure = ""
        return found

    def compare(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        """The cosine similarity of each text to each of the others. Nothing while the keeper cannot say."""
        with contextlib.suppress(MoorlineError):
            if self.keeper and self.progress.embedder:
                return self._unless_silent(partial(self.keeper.compare, texts, others), _SEARCH_PATIENCE_SECONDS)
        return []

    def rerank(self, query: str, texts: list[str]) -> list[float]:
        """Nothing if the reranker cannot be had."""
        with contextlib.suppress(MoorlineError):
            if self.keeper:
                ask = partial(self.keeper.rerank, self.settings.reranker, query, texts)
                return self._unless_silent(ask, _RERANK_PATIENCE_SECONDS)
        return []

    def attend_to(self, path: str) -> None:
        """Tell a busy keeper where the user is at work, without waiting for it."""
        self._open_path = path
        is_busy = self.progress.files_waiting or self.progress.vectors_waiting
        if self.keeper and is_busy and self._is_attending.acquire(blocking=False):
            told = in_background("attend", partial(self.keeper.attend, path))
            told.add_done_callback(lambda _: self._is_attending.release())

    def path_of(self, file: Path) -> str:
        """Relative to the root for the workspace's own files, and absolute for others."""
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()

    def file_of(self, path: str) -> Path:
        return Path(os.path.normpath(self.root / path))

    def would_index(self, path: str) -> bool:
        """Whether the rules admit a file there, saved or not."""
        return self.keeper is not None and not os.path.isabs(path) and self._rules()(path)

    def visible(self, snapshot: Snapshot) -> Snapshot:
        """The snapshot without the files that the index leaves out: ignored, excluded, secret or set aside."""

        def counts(path: str) -> bool:
            return self.would_index(path) and not self.catalog.is_set_aside(path)

        paths = set(filter(counts, {*snapshot.buffers, *(edit.path for edit in snapshot.edits)}))
        buffers = {path: text for path, text in snapshot.buffers.items() if path in paths}
        return replace(snapshot, buffers=buffers, edits=tuple(edit for edit in snapshot.edits if edit.path in paths))

    def visible_members(self, listed: ListedMembers, text: str) -> ListedMembers | None:
        """An editor does not say where a name is from. So if the user excludes anything, or what is decoded is sent
        away, only those count that the index or the open file's `text` spells."""
        if not (self.settings.exclude or self.progress.has_own_lists or self.settings.model_url):
            return listed
        names = frozenset(name for name in listed.names if name in text or self.catalog.chunks_spelling(name))
        return replace(listed, names=names) if names else None

    def close(self) -> None:
        self.catalog.close()
        if self.keeper:
            self.keeper.close()

    def _read_rules(self) -> Callable[[str], bool]:
        return cache(partial(Rules(self.root, self.settings.exclude).reaches, is_folder=False))

    def _take_in(self, progress: Progress) -> None:
        """A catalog that cannot be read is a failure only once the keeper has had its chance to mend it."""
        try:
            if (version := self.catalog.version()) != self.index_version:
                self.skipped = self.catalog.problems()
                self.index_version = version
            self.catalog.retry_failed_query()
        except MoorlineError as error:
            if progress.has_symbols:
                progress = replace(progress, failure=progress.failure or str(error))
        self.progress = progress

    def _unless_silent(self, ask: Callable[[], list[_Item]], patience: float) -> list[_Item]:
        if self.silent_seconds > patience:
            return []
        answer = in_background("ask the keeper", ask)
        while not futures.wait([answer], patience / 10).done:
            if self.silent_seconds > patience:
                return []
        return answer.result()


def _refusal_of(root: Path, settings: Settings) -> str:
    if UNKNOWN_EXCLUSIONS in settings.exclude:
        return f"Your exclusions cannot be read, so nothing in {root} is indexed or sent until the settings are mended."
    return reason_not_to_index(root)
