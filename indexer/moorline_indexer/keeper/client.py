"""Talk to a workspace's keeper, starting it if there is none and again if it dies. Imports nothing heavy."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, answer_challenge, deliver_challenge
from typing import Any, Self

from filelock import FileLock, Timeout

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.keeper import protocol
from moorline_indexer.keeper.protocol import ADDRESS_FILE, LOCK_FILE, LOG_FILE, Connection, Progress
from moorline_indexer.spec import IndexSpec

# A keeper checks its whole catalog before it listens, and a large one on a slow disk takes long.
_START_SECONDS = 60.0
# A keeper that says nothing for this long, and again on a new connection, is stalled.
_ANSWER_SECONDS = 15.0
# The first reranking imports torch, and may download its model.
_RERANK_SECONDS = 120.0
# A little more than the keeper gives itself to stop.
_EXIT_SECONDS = 4.0
# A keeper can be ending as it is reached, and the next one can meet a file that crashes it.
_TRIES = 3
# The models read far less than this, and a request's size is limited.
_MAX_QUERY_CHARACTERS = 8_000
_MAX_RERANKED_CHARACTERS = 2_000
# About a tenth of a second's work, after which other requests get their turn; and the most that is read of each text.
_COMPARED = 200
_MAX_COMPARED_CHARACTERS = 400
# Chroma takes any of its settings from the environment, and one of them names a module to import.
_CHROMA_VARIABLES = (
    "CHROMA_", "ANONYMIZED_TELEMETRY", "PERSIST_DIRECTORY", "IS_PERSISTENT", "ALLOW_RESET", "MIGRATIONS",
    "TENANT_ID", "TOPIC_NAMESPACE", "WORKER_MEMBERLIST_NAME", "OTEL_",
)  # fmt: skip

# Windows has no sessions and no `nice`. With these, Ctrl+C or a closed console leaves the keeper to its other clients.
if sys.platform == "win32":
    _CREATION_FLAGS = (
        subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    )
else:
    _CREATION_FLAGS = 0


class KeeperClient:
    """One connection to the keeper, safe to share between threads. Any call may wait, or raise `MoorlineError`.

    With `vectors` false, the keeper embeds nothing on this client's account. `let_go` closes the client's own
    connection to the catalog, and is called while a keeper starts: on Windows it cannot replace a file that is open.
    """

    def __init__(self, spec: IndexSpec, *, vectors: bool = True, let_go: Callable[[], None] = lambda: None) -> None:
        self._spec = spec
        self._vectors = vectors
        self._let_go = let_go
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def progress(self) -> Progress:
        return Progress(**self._ask("progress"))

    def refresh(self, *, scrub: bool = False, rebuild: bool = False) -> None:
        """Have every file looked at again. With `scrub`, no trace of deleted text is left, however long that takes."""
        self._ask("refresh", vectors=self._vectors, scrub=scrub, rebuild=rebuild)

    def nearest(self, text: str, limit: int) -> list[tuple[str, float]]:
        """The keys of the chunks nearest in meaning, with their cosine distances."""
        found = self._ask("nearest", text=text[:_MAX_QUERY_CHARACTERS], limit=limit)
        return [(key, distance) for key, distance in found]

    def compare(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        """For each of a few short texts, its cosine similarity to each of the others. Nothing without an embedder."""
        rows: list[list[float]] = [[] for _ in texts]
        for start in range(0, len(others) if texts else 0, _COMPARED):
            some = [it[:_MAX_COMPARED_CHARACTERS] for it in others[start : start + _COMPARED]]
            if not (found := self._ask("compare", texts=list(texts), others=some)):
                return []
            rows = [row + more for row, more in zip(rows, found, strict=True)]
        return rows

    def attend(self, path: str) -> None:
        """The user is at work in this file: what is near it comes first, and bulk work pauses for a moment."""
        self._ask("attend", path=path)

    def rerank(self, model: str, query: str, texts: list[str]) -> list[float]:
        """On a connection of its own, since loading the reranker would hold up every other request."""
        if not texts:
            return []
        starts = [text[:_MAX_RERANKED_CHARACTERS] for text in texts]
        query = query[:_MAX_RERANKED_CHARACTERS]
        with KeeperClient(self._spec, vectors=False) as other:
            return list(other._ask("rerank", _RERANK_SECONDS, model=model, query=query, texts=starts))

    def wait(self, is_enough: Callable[[Progress], bool], on_progress: Callable[[Progress], None]) -> Progress:
        while True:
            progress = self.progress()
            on_progress(progress)
            if progress.failure:
                raise MoorlineError(progress.failure)
            if is_enough(progress):
                return progress
            time.sleep(0.2 if progress.files_waiting + progress.vectors_waiting > 100 else 0.02)

    def close(self) -> None:
        """Leave, and if that ends the keeper, wait until it has put its files away."""
        self._is_closed = True
        if not self._lock.acquire(timeout=1):
            return  # the keeper sees the connection go when this process ends
        try:
            connection = self._connection
            self._connection = None
            if connection:
                with connection, contextlib.suppress(OSError, EOFError, Timeout, subprocess.TimeoutExpired):
                    if _exchange(connection, {"ask": "leave"}, _EXIT_SECONDS):  # this client was the last
                        with FileLock(self._spec.folder / LOCK_FILE, timeout=_EXIT_SECONDS):
                            if self._process:
                                self._process.wait(1)
        finally:
            self._lock.release()

    def _ask(self, name: str, seconds: float | None = None, **arguments: object) -> Any:
        """Call a method of the keeper's `Requests`."""
        with self._lock:
            for _ in range(_TRIES):
                if self._is_closed:
                    raise MoorlineError("The index was closed while it was in use. Try again.")
                try:
                    if self._connection is None:
                        self._connection = self._connect()
                    answer = _exchange(self._connection, {"ask": name, **arguments}, seconds or _ANSWER_SECONDS)
                except (OSError, EOFError):
                    if self._connection:
                        self._connection.close()
                    self._connection = None
                else:
                    if isinstance(answer, dict) and "error" in answer:
                        raise MoorlineError(answer["error"])
                    return answer
            raise self._failure("keeps stopping")

    def _connect(self) -> Connection:
        deadline = time.monotonic() + _START_SECONDS
        has_started = False
        while time.monotonic() < deadline and not self._is_closed:
            with contextlib.suppress(OSError, EOFError, ValueError, AuthenticationError):
                return self._greet(*protocol.read_address(self._spec.folder))
            self._let_go()
            if self._process is None or self._process.poll() is not None:
                if has_started and self._process and self._process.returncode:
                    break
                has_started |= self._start()
            time.sleep(0.02)
        raise self._failure("did not start")

    def _greet(self, address: str, key: bytes) -> Connection:
        """The handshake is done here because the one inside `Client` would wait for ever for a stalled keeper."""
        with contextlib.ExitStack() as on_failure:
            connection = Client(address)
            on_failure.callback(connection.close)
            if not connection.poll(_ANSWER_SECONDS):
                raise MoorlineError(
                    f"The indexer does not answer. End the process that {self._spec.folder / ADDRESS_FILE} names, "
                    "and another starts by itself."
                )
            answer_challenge(connection, key)
            deliver_challenge(connection, key)
            _exchange(connection, {"ask": "refresh", "vectors": self._vectors}, _ANSWER_SECONDS)
            on_failure.pop_all()
        return connection

    def _start(self) -> bool:
        folder = self._spec.folder
        spec = json.dumps(asdict(self._spec), default=str)
        environment = {
            name: value for name, value in os.environ.items() if not name.upper().startswith(_CHROMA_VARIABLES)
        }
        environment |= {
            "MOORLINE_INDEX_DIR": str(folder.parent.parent),
            "TOKENIZERS_PARALLELISM": "false",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        try:
            self._spec.make_folder()
            with FileLock(folder / LOCK_FILE, timeout=0):
                pass  # nobody holds it: no keeper is starting or stopping
            with open(folder / LOG_FILE, "wb") as log:
                # A folder of our own, and -P, keep the workspace's `.env` and modules out of the keeper.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "moorline_indexer.keeper", spec],
                    cwd=folder.parent,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    creationflags=_CREATION_FLAGS,
                )
        except Timeout:
            return False
        except OSError as error:
            raise MoorlineError(
                f"The index cannot be kept in {folder} ({first_line(error)}). "
                "Set MOORLINE_INDEX_DIR to a folder that you can write to."
            ) from error
        return True

    def _failure(self, what: str) -> MoorlineError:
        log = self._spec.folder / LOG_FILE
        last_words = "it gave no reason"
        with contextlib.suppress(OSError, IndexError):
            last_words = log.read_text(encoding="utf-8", errors="replace").splitlines()[-1][:200]
        return MoorlineError(f"The indexer {what} ({last_words}). See {log}, or delete that folder and try again.")


def _exchange(connection: Connection, request: object, seconds: float) -> Any:
    protocol.send(connection, request)
    if not connection.poll(seconds):
        raise TimeoutError
    return protocol.receive(connection)
