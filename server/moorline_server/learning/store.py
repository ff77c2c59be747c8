"""What has been learned of each model, in files beside the indexes. They hold numbers and the model's name.

A file is replaced whole, under a lock, so two windows cannot spoil it. gzip's checksum shows any damage.
"""

import contextlib
import gzip
import logging
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Literal, Self, TypeVar

from filelock import FileLock
from pydantic import BaseModel, FiniteFloat, PositiveFloat, model_validator

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import index_home
from moorline_server.completion.network import StoredNetwork

# Another process holds the lock only to write one file.
_LOCK_SECONDS = 5.0
# Both records of the few models that one process has used.
_FILES_KEPT = 8


class Record(BaseModel):
    """One file's content."""

    ending: ClassVar[str]
    model: str  # its name, without a folder


class TuningRecord(Record):
    """The rescorer's weights for a model, and how they did on lines that they were not fitted on."""

    ending = ".tuning.json.gz"
    weights: Literal["starting", "tuned", "none"]
    network: StoredNetwork | None = None  # if they are tuned
    lines: int
    held_out_lines: int
    # Of the choices that the model was not sure of, the percentage in which the author's text comes first.
    right_alone_pct: FiniteFloat
    right_starting_pct: FiniteFloat
    right_pct: FiniteFloat

    @model_validator(mode="after")
    def _has_its_network(self) -> Self:
        if (self.weights == "tuned") != (self.network is not None):
            raise ValueError("tuned weights, and only those, come with a network")
        return self


class TypingRecord(Record):
    """What the gate has learned from the user's typing with a model."""

    ending = ".typing.json.gz"
    lines: int = 0
    weights: dict[str, FiniteFloat] = {}
    precisions: dict[str, PositiveFloat] = {}  # how much evidence stands behind each weight
    # Running sums of the loss on each line before it was learned from: without these weights, and with them.
    starting_loss: FiniteFloat = 0.0
    loss: FiniteFloat = 0.0


_Record = TypeVar("_Record", bound=Record)


def folder() -> Path:
    return index_home() / "learned"


def read(kind: type[_Record], identity: str) -> _Record | None:
    """Quick enough for every key, since a file is parsed only when it has changed."""
    path = folder() / (identity + kind.ending)
    try:
        status = path.stat()
        record = _parse(kind, path, status.st_ino, status.st_mtime_ns, status.st_size)
    except OSError:
        return None
    return record if isinstance(record, kind) else None


def update(kind: type[_Record], identity: str, change: Callable[[_Record | None], _Record]) -> _Record:
    """Replace the stored record, or none, by what `change` makes of it."""
    path = folder() / (identity + kind.ending)
    with _writing():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
            record = change(_parse.__wrapped__(kind, path) if path.exists() else None)  # type: ignore[arg-type]
            draft = path.with_suffix(".part")
            draft.write_bytes(gzip.compress(record.model_dump_json().encode()))
            draft.replace(path)
    return record


def identities() -> list[str]:
    """Of the models of which anything has been learned."""
    return sorted({path.name.partition(".")[0] for path in folder().glob("*.json.gz")})


def forget() -> None:
    with _writing():
        for path in folder().glob("*.json.gz"):
            path.unlink(missing_ok=True)


@lru_cache(_FILES_KEPT)
def _parse(kind: type[Record], path: Path, *_stamp: int) -> Record | None:
    try:
        return kind.model_validate_json(gzip.decompress(path.read_bytes()))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        logging.getLogger(__name__).warning("%s is damaged, and is dropped. It will be learned again.", path)
        with contextlib.suppress(OSError):
            path.unlink()
        return None


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MoorlineError(
            f"What was learned cannot be written in {folder()} ({first_line(error)}). Check that folder."
        ) from error
