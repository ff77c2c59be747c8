"""The keeper's two threads: one keeps the catalog current, the other the vectors. Neither waits for the other."""

import logging
import threading
import time
from collections.abc import Callable, Set
from dataclasses import replace

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.keeper.attention import Attention
from moorline_indexer.keeper.files import FileSync
from moorline_indexer.keeper.health import Health
from moorline_indexer.keeper.protocol import LOG_FILE, Progress
from moorline_indexer.keeper.sweeping import sweep
from moorline_indexer.keeper.vectors import VectorSync
from moorline_indexer.keeper.watcher import Watcher
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import Catalog, CatalogError
from moorline_indexer.store.writer import CatalogWriter, Leftover

# A save is several events; waiting this long makes them one.
_SETTLE_SECONDS = 0.05
# Without a watcher, scan this often, but spend at most a twentieth of the time on it.
_POLL_SECONDS = 1.0
_POLL_REST = 20
# With one, scan now and then all the same: a network share or a container's mount can be silent.
_RESCAN_SECONDS = 60.0
_RESCAN_REST = 500
# After a failed write. A full disk is not emptied sooner.
_RETRY_SECONDS = 10.0
# A first index becomes searchable by meaning in steps of about 2,000 chunks.
_BATCHES_BETWEEN_FILLS = 40
# A scrub writes the whole catalog again, which is too much for each save. Words that an edit deleted wait this long.
_SCRUB_SECONDS = 300.0
_log = logging.getLogger(__name__)


class Work:
    """Everything that a keeper does unasked, and how far it has come."""

    def __init__(self, spec: IndexSpec, health: Health, notice: str) -> None:
        self.attention = Attention()
        self.vectors = VectorSync(spec, self.attention)
        self.health = health
        self._spec = spec
        self._state = Progress(notice=notice)  # the part that the threads keep. `progress` adds the rest
        self._catalog = Catalog(spec.catalog_path)
        self._changed = threading.Condition()
        self._dirty = {""}
        self._is_reading = False
        self._is_stopping = False
        self._wants_vectors = False
        self._wants_rebuild = False
        self._wants_scrub = False
        self._scrubbed_at = time.monotonic()
        self._writes = 0
        self._writes_embedded = -1
        self._crash = ""
        self._vector_turn = threading.Lock()
        self._watcher = Watcher(spec.root, self.mark_dirty)
        jobs = (self._keep_files, self._keep_vectors)
        self._threads = [threading.Thread(target=self._run, args=[job], daemon=True) for job in jobs]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self, seconds: float) -> bool:
        """Returns whether all writing has ended."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        self._watcher.close()
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)

    def mark_dirty(self, path: str) -> None:
        with self._changed:
            self._dirty.add(path)
            self._changed.notify_all()

    def refresh(self, *, vectors: bool, scrub: bool, rebuild: bool) -> None:
        """Look at every file again, and give a failed embedder another try."""
        if rebuild:
            self.health.may_rebuild = True
            self.health.examine()
        with self._changed:
            self._wants_vectors |= vectors
            self._wants_scrub |= scrub
            self._wants_rebuild |= rebuild
            if vectors:
                self._state.embedder_failure = ""
                self._writes_embedded = -1
                if self.vectors.shared:
                    self.vectors.shared.retry()
            self._state.failure = ""
            self.mark_dirty("")

    def progress(self, embedded_before: int) -> Progress:
        if not self._watcher.check_root():
            return Progress(failure=f"The folder {self._spec.root} is not there. Restore it, or close it.")
        with self._changed:
            has_symbols = not self._dirty and not self._is_reading
            has_vectors = has_symbols and (self._writes_embedded == self._writes or bool(self._state.embedder_failure))
            if has_vectors:
                self._state.chunks_done = None  # the next change is counted afresh
        try:
            files = self._catalog.file_count()
            chunks = self._catalog.chunk_count()
        except CatalogError as error:
            self.health.examine(error.__cause__)
            return Progress(failure=str(error))
        return replace(
            self._state,
            files=files,
            chunks=chunks,
            embedded=self.vectors.embedded - embedded_before,
            has_symbols=has_symbols,
            has_vectors=has_vectors,
            embedder=self.vectors.runtime,
            failure=self._crash or self._state.failure,
            watcher_failure=self._watcher.failure,
            sharing_failure=self.vectors.shared.failure if self.vectors.shared else "",
        )

    def _run(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:  # clients would wait for ever for a thread that has ended in silence
            _log.exception("A thread of the keeper has ended")
            self.health.examine(error)
            log = self._spec.folder / LOG_FILE
            self._crash = f"The indexer failed ({first_line(error)}). See {log}, and restart Moorline."

    def _keep_files(self) -> None:
        writer = CatalogWriter(self._spec.catalog_path)
        files = FileSync(self._spec, writer, self._watcher.cover)
        scan_seconds = 0.0
        while paths := self._next_paths(scan_seconds):
            started = time.monotonic()
            writes = self._writes
            try:
                self._update(files, writer, paths)
                self._state.failure = ""
            except Exception as error:  # the thread must outlive a full disk, and say what happened
                _log.exception("The catalog could not be written")
                self.health.examine(error)
                self._state.failure = (
                    f"The index in {self._spec.folder} could not be written ({first_line(error)}). "
                    "Free some disk space, or move it with MOORLINE_INDEX_DIR."
                )
            if "" in paths and writes == self._writes:
                scan_seconds = time.monotonic() - started
        writer.close()

    def _next_paths(self, scan_seconds: float) -> Set[str]:
        """Empty when it is time to stop."""
        least, rest = (_POLL_SECONDS, _POLL_REST) if self._watcher.may_miss_changes else (_RESCAN_SECONDS, _RESCAN_REST)
        patience = _RETRY_SECONDS if self._state.failure else max(least, rest * scan_seconds)
        with self._changed:
            self._is_reading = False
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: self._dirty or self._is_stopping, patience):
                self._dirty.add("")
        if "" not in self._dirty:
            time.sleep(_SETTLE_SECONDS)
        with self._changed:
            paths = self._dirty
            self._dirty = set()
            self._is_reading = True
        return set() if self._is_stopping else paths

    def _update(self, files: FileSync, writer: CatalogWriter, paths: Set[str]) -> None:
        self._watcher.check_root()
        wants_scrub = self._wants_scrub and "" in paths
        if self._wants_rebuild and "" in paths:
            with self._vector_turn:
                writer.clear()
                self.vectors.collection.clear()
                self._wants_rebuild = False
                self._writes_embedded = -1
                self._state.chunks_done = None
        for waiting in files.look_at(paths, self.attention.give_way):
            self._state.files_waiting = waiting
            self._count_write()
            if self._is_stopping:
                return
        self._state.rules_failure = files.rules_failure
        self._state.has_own_lists = files.has_own_lists
        leftovers = writer.leftovers()
        is_due = wants_scrub or time.monotonic() - self._scrubbed_at > _SCRUB_SECONDS
        if Leftover.EXCLUDED in leftovers:  # a deleted file's vectors are kept, since going back to a branch needs them
            writer.drop_unused_vectors()
            self.vectors.collection.clear()
            self._count_write()
        if leftovers - {Leftover.EDITED} or (leftovers and is_due):
            writer.scrub()
            self._scrubbed_at = time.monotonic()
        if wants_scrub:
            self._wants_scrub = False
            sweep(self._spec)

    def _count_write(self) -> None:
        with self._changed:
            self._writes += 1
            self._changed.notify_all()

    def _keep_vectors(self) -> None:
        writer = CatalogWriter(self._spec.catalog_path)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_stopping or self._has_vector_work())
                writes = self._writes
            if self._is_stopping:
                break
            try:
                with self._vector_turn:
                    if self._catch_up(writer):
                        self._writes_embedded = writes
            except MoorlineError as error:
                self._state.embedder_failure = str(error)
            except Exception as error:  # an embedder can fail in any way, and word search must go on
                _log.exception("Embedding failed")
                self.health.examine(error)
                self._state.embedder_failure = f"Embedding failed ({first_line(error)}). Run `moorline index` again."
            if not self._has_vector_work():
                self._state.vectors_waiting = 0
        self.vectors.collection.close()
        writer.close()

    def _has_vector_work(self) -> bool:
        is_held_up = self._state.embedder_failure or self._wants_rebuild
        return self._wants_vectors and not is_held_up and self._writes_embedded != self._writes

    def _catch_up(self, writer: CatalogWriter) -> bool:
        """False if it stopped early: to end, to rebuild, or to make the first vectors searchable."""
        is_whole = True
        known = writer.chunk_count()
        for batches, waiting in enumerate(self.vectors.embed_missing(writer)):
            self._state.vectors_waiting = waiting
            self._count_done(writer.chunk_count() - waiting)
            if self._is_stopping or self._wants_rebuild or batches == _BATCHES_BETWEEN_FILLS:
                is_whole = False
                break
        else:
            self._count_done(known)
        if self._is_stopping or any(self._is_stopping for _ in self.vectors.fill_collection(writer)):
            return False
        if is_whole and not self._is_reading:
            self.vectors.drop_spares(writer)
        self.vectors.publish(writer)
        self.vectors.embedder()
        return is_whole

    def _count_done(self, chunks: int) -> None:
        """The other thread adds chunks while these are counted, which must not make the count run backwards."""
        self._state.chunks_done = max(self._state.chunks_done or 0, chunks)
