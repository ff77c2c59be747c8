"""One workspace folder: its settings, its index, and how its files are named."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from moorline_indexer.errors import MoorlineError
from moorline_indexer.keeper.client import KeeperClient
from moorline_indexer.keeper.protocol import Progress
from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.workspace.rules import Rules, reason_not_to_index
from moorline_server.settings import Settings

_NOTHING_TO_INDEX = Progress(has_symbols=True, has_vectors=True)


class Project:
    """With no root, or one that must not be indexed, there is no keeper and the catalog reads as empty."""

    def __init__(self, root: Path | None, settings: Settings, *, vectors: bool = True) -> None:
        self.root, self.settings = root or Path(os.devnull), settings
        self.refusal = reason_not_to_index(root) if root else ""
        self.spec = settings.index_spec(self.root)
        self.catalog = Catalog(self.spec.catalog_path)
        self.keeper = KeeperClient(self.spec, vectors=vectors) if root and not self.refusal else None
        self.progress = Progress() if self.keeper else _NOTHING_TO_INDEX  # as of the last `poll` or `wait`
        self._open_path = ""  # of which a keeper that has only now become busy may not know
        self._is_attending = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def poll(self) -> Progress:
        try:
            self.progress = self.keeper.progress() if self.keeper else _NOTHING_TO_INDEX
        except MoorlineError as error:
            self.progress = Progress(failure=str(error))
        if self.progress.vectors_waiting and (path := self._open_path):
            self.attend_to(path)
            self._open_path = ""
        self.catalog.version()
        return self.progress

    def wait(self, *, vectors: bool, on_progress: Callable[[Progress], None] = lambda _: None) -> Progress:
        if self.keeper:
            self.progress = self.keeper.wait(lambda now: now.has_vectors if vectors else now.has_symbols, on_progress)
        self.catalog.version()
        return self.progress

    def report(self) -> dict[str, object]:
        progress = self.progress
        failures = [self.refusal, progress.failure, progress.embedder_failure, progress.sharing_failure]
        problems = [*filter(None, failures), *self.catalog.problems()]
        return {"files": progress.files, "chunks": progress.chunks, "embedded": progress.embedded, "problems": problems}

    def new_resolver(self) -> Resolver:
        return Resolver(self.catalog, self.root, Path(self.settings.environment) if self.settings.environment else None)

    def nearest(self, text: str, limit: int) -> list[tuple[str, float]]:
        """Nothing while the keeper is still starting, so that no request waits for that."""
        with contextlib.suppress(MoorlineError):
            if self.keeper and self.progress.embedder:
                return self.keeper.nearest(text, limit)
        return []

    def rerank(self, query: str, texts: list[str]) -> list[float]:
        """Nothing if the reranker cannot be had."""
        with contextlib.suppress(MoorlineError):
            if self.keeper:
                return self.keeper.rerank(self.settings.reranker, query, texts)
        return []

    def attend_to(self, path: str) -> None:
        """Tell a busy keeper where the user is at work, without waiting for it."""

        self._open_path = path

        def tell(keeper: KeeperClient) -> None:
            with contextlib.suppress(MoorlineError):
                keeper.attend(path)
            self._is_attending.release()

        is_busy = self.progress.files_waiting or self.progress.vectors_waiting
        if self.keeper and is_busy and self._is_attending.acquire(blocking=False):
            threading.Thread(target=tell, args=[self.keeper], daemon=True).start()

    def path_of(self, file: Path) -> str:
        """Relative to the root for the workspace's own files, and absolute for others."""
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()

    def file_of(self, path: str) -> Path:
        return Path(os.path.normpath(self.root / path))

    def would_index(self, path: str) -> bool:
        is_inside = self.keeper is not None and not os.path.isabs(path)
        return is_inside and Rules(self.root, self.settings.exclude).reaches(path, is_folder=False)

    def close(self) -> None:
        self.catalog.close()
        if self.keeper:
            self.keeper.close()
