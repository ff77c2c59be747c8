"""What the keeper and its clients say to each other: JSON over an authenticated local socket, never pickle."""

import json
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from moorline_indexer.spec import IndexSpec
from moorline_indexer.workspace.reading import normalize

if sys.platform == "win32":
    from multiprocessing.connection import Connection as _Socket
    from multiprocessing.connection import PipeConnection as _Pipe

    Connection: TypeAlias = _Socket | _Pipe
else:
    from multiprocessing.connection import Connection as Connection

# Far more than any client sends, so that nonsense cannot fill the keeper's memory.
MAX_REQUEST_BYTES = 1 << 20
# In the index's folder: how to reach its keeper, what makes that keeper the only one, and what it has printed.
ADDRESS_FILE = "keeper.json"
LOCK_FILE = "keeper.lock"
LOG_FILE = "keeper.log"
# Reading takes roughly this much of a first index's time, and embedding the rest.
_READING_PERCENT = 10
# More than any search uses, and it bounds the work that one request can ask for.
_MAX_NEIGHBOURS = 1_000

_Text = Annotated[str, BeforeValidator(lambda it: normalize(it) if isinstance(it, str) else it)]
_Texts = Annotated[list[_Text], Field(min_length=1)]


class _Message(BaseModel):
    """Its checks are built on first use, so that a command pays only for the messages that it sends."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


class Poll(_Message):
    """Is answered with the keeper's `Progress`."""

    ask: Literal["progress"] = "progress"


class Refresh(_Message):
    """Has the keeper look at every file again."""

    ask: Literal["refresh"] = "refresh"
    vectors: bool
    scrub: bool = False  # leave no trace of deleted text, however long that takes
    rebuild: bool = False


class Nearest(_Message):
    """Is answered with the keys of the chunks nearest in meaning, and their cosine distances."""

    ask: Literal["nearest"] = "nearest"
    text: _Text
    limit: Annotated[int, Field(gt=0, le=_MAX_NEIGHBOURS)]


class Compare(_Message):
    """Is answered with a row of cosine similarities for each of `texts`."""

    ask: Literal["compare"] = "compare"
    texts: _Texts
    others: _Texts


class Rerank(_Message):
    """Is answered with the reranker's score for each of `texts`."""

    ask: Literal["rerank"] = "rerank"
    model: str
    query: _Text
    texts: _Texts


class Attend(_Message):
    """Tells the keeper in which file the user is at work."""

    ask: Literal["attend"] = "attend"
    path: _Text


class Leave(_Message):
    """Is answered with whether this client was the last, so that the keeper now ends."""

    ask: Literal["leave"] = "leave"


Request = Annotated[Poll | Refresh | Nearest | Compare | Rerank | Attend | Leave, Field(discriminator="ask")]


@dataclass(frozen=True)
class Progress:
    """How far a keeper is, and what stands in its way."""

    files: int = 0
    chunks: int = 0
    embedded: int = 0  # since this client connected
    files_waiting: int = 0
    vectors_waiting: int = 0
    chunks_done: int | None = None  # that have a vector, once the keeper has counted them
    has_symbols: bool = False  # the catalog matches the disk
    has_vectors: bool = False  # so does Chroma, or the embedder has failed
    embedder: str = ""  # the runtime in use, once it is loaded
    notice: str = ""  # why the index was rebuilt
    failure: str = ""  # why the catalog cannot be kept
    embedder_failure: str = ""
    rules_failure: str = ""  # names an ignore file that cannot be read
    watcher_failure: str = ""
    sharing_failure: str = ""

    @property
    def step(self) -> tuple[str, int, int]:
        """What is being done, how much of it is done, and how much there is."""
        if self._is_reading:
            return "Reading files", self.files, self.files + self.files_waiting
        if self.chunks_done is None:
            return "Embedding chunks", 0, 0
        return "Embedding chunks", min(self.chunks_done, self.chunks), self.chunks

    @property
    def percent(self) -> int:
        """Of reading and embedding together."""
        _, done, size = self.step
        start, end = (0, _READING_PERCENT) if self._is_reading else (_READING_PERCENT, 100)
        return start + (end - start) * done // max(1, size)

    @property
    def _is_reading(self) -> bool:
        """A scan that finds nothing new does not interrupt the count of a long embedding."""
        return not self.has_symbols and (self.files_waiting > 0 or not self.vectors_waiting)


class Address(_Message):
    """What `ADDRESS_FILE` holds."""

    address: str
    key: str  # in hexadecimal
    pid: int


def spec_to_json(spec: IndexSpec) -> str:
    """The keeper's one argument. Python's own JSON is used throughout, since only it takes a path that is not UTF-8."""
    return json.dumps(asdict(spec), default=str)


def spec_from_json(text: str) -> IndexSpec:
    return TypeAdapter(IndexSpec).validate_python(json.loads(text))


def send(connection: Connection, message: object) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: Connection, limit: int | None = None) -> Any:
    return json.loads(connection.recv_bytes(limit))


def publish_address(folder: Path, address: str, key: bytes) -> None:
    draft = folder / f"{ADDRESS_FILE}.new"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        json.dump(Address(address=address, key=key.hex(), pid=os.getpid()).model_dump(), file)
    draft.replace(folder / ADDRESS_FILE)


def read_address(folder: Path) -> tuple[str, bytes]:
    """Raises `OSError` or `ValueError` when no keeper has published one."""
    published = Address.model_validate(json.loads((folder / ADDRESS_FILE).read_bytes()))
    return published.address, bytes.fromhex(published.key)
