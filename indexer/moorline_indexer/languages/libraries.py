"""The files of installed libraries, read when a lookup first needs them. They are never run, indexed or watched.

All threads share what has been read. A thread that must answer a key reads only a little itself, and leaves the rest
to a thread in the background: until that is done, those names are unknown.
"""

import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from operator import itemgetter
from pathlib import Path
from typing import TypeVar, cast

from cachetools import LRUCache

from moorline_indexer.languages.parsed import ParsedFile
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.parsing import UnparsableError, parse
from moorline_indexer.workspace.reading import UnreadableError, normalize, read_bytes

_Result = TypeVar("_Result")
# Makes a file, with its tree, of a path and its text.
Loader = Callable[[str, str], ParsedFile]

# Twice the largest file that is in common use, which declares the browser's API.
MAX_FILE_BYTES = 4_000_000
# Room for that file, for those of Node and of React, and for as much again.
_MAX_BYTES = 48_000_000
# A tree with the tables made of it, and the text as a string, as bytes and in lines, as measured on those files.
_BYTES_PER_NODE = 130
_BYTES_PER_CHARACTER = 5
_EXPECTED_GROWTH = 12
# What a key reads and parses itself, in about 5 ms. Opening a file costs as much as some of its text.
_BYTES_PER_KEY = 16_000
_BYTES_PER_FILE = 2_000


class _Kept(LRUCache[Hashable, tuple[object, int]]):
    """What has been read, each with its weight."""

    def popitem(self) -> tuple[Hashable, tuple[object, int]]:
        key, (result, size) = super().popitem()
        if isinstance(result, ParsedFile):
            result.forget()
        return key, (result, size)


_kept = _Kept(_MAX_BYTES, itemgetter(1))
_under_way: dict[Hashable, Future[object]] = {}
_lock = threading.Lock()
# With two, a file is not held up by a survey of all that is installed.
_readers = ThreadPoolExecutor(2, "libraries")


class Libraries:
    """One thread's way to what is read of libraries."""

    def __init__(self) -> None:
        self.arrivals = 0  # counts the times that something has come which a request went without
        self._awaited: set[Future[object]] = set()
        self._allowance: int | None = None  # the bytes that this request may yet read. None if it can wait

    @property
    def is_behind(self) -> bool:
        """Whether something that was asked for has not been taken in yet."""
        return bool(self._awaited)

    def refresh(self, *, is_hurried: bool) -> bool:
        """Start a request. Returns whether it can know more than the last one could."""
        arrived = {it for it in self._awaited if it.done() or not is_hurried}
        self._awaited -= arrived
        self.arrivals += bool(arrived)
        self._allowance = _BYTES_PER_KEY if is_hurried else None
        return bool(arrived)

    def file(self, path: str, load: Loader) -> ParsedFile | None:
        """None until it has been read, and if it cannot be."""
        if (version := version_of(path)) is None:
            return None

        def work() -> tuple[ParsedFile | None, int]:
            if not (text := library_text(path)):
                return None, _BYTES_PER_FILE
            _make_room(_EXPECTED_GROWTH * len(text))
            file = load(path, text)
            nodes = file.tree.root_node.descendant_count
            return file, _BYTES_PER_FILE + _BYTES_PER_NODE * nodes + _BYTES_PER_CHARACTER * len(file.text)

        return self.obtain((path, version), work, version[0])

    def known(self, path: str) -> ParsedFile | None:
        """A file that has been read already."""
        key = path, version_of(path)
        with _lock:
            return cast("ParsedFile | None", _kept.get(key, (None,))[0])

    def obtain(self, key: Hashable, work: Callable[[], tuple[_Result, int]], cost: int) -> _Result | None:
        """What `work` gives with its weight in bytes, or None while it is under way. It reads `cost` bytes."""
        cost += _BYTES_PER_FILE
        with _lock:
            if key in _kept:
                return cast("_Result", _kept[key][0])
            if key not in _under_way and self._allowance is not None and cost > self._allowance:
                _under_way[key] = _readers.submit(_keep, key, work)
            future = _under_way.get(key)
        if self._allowance is None:
            return cast("_Result", future.result() if future else _keep(key, work))
        if future and future.done():  # just now, or with an error that the caller should see
            return cast("_Result", future.result())
        if future:
            self._awaited.add(future)
            return None
        self._allowance -= cost
        return cast("_Result", _keep(key, work))


def version_of(path: str | Path) -> tuple[int, ...] | None:
    """Starts with the size. Some installers give every file one date, so the time of its last change counts too."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def library_text(path: str | Path) -> str:
    """Empty if the file cannot be read or is too large. Generated declarations have lines of any length."""
    try:
        return normalize(read_bytes(Path(path), MAX_FILE_BYTES).decode("utf-8-sig", errors="replace"))
    except (UnreadableError, ValueError):
        return ""


def parsed_now(path: str, text: str, parsable: str = "") -> ParsedFile:
    """`parsable` is parsed in place of the text. Parsing a file on demand takes a lock that a key would wait for."""
    file = ParsedFile(path, text, language_of(path))
    try:
        file.tree = parse(parsable or text, file.language)
    except UnparsableError:
        file.tree = parse("", file.language)
    return file


def _make_room(size: int) -> None:
    """Before a file is parsed, so that its tree takes the place of older ones and does not come on top."""
    with _lock:
        while _kept.currsize + min(size, _MAX_BYTES // 2) > _MAX_BYTES:
            _kept.popitem()


def _keep(key: Hashable, work: Callable[[], tuple[object, int]]) -> object:
    result, size = work()
    with _lock:
        _under_way.pop(key, None)
        if key not in _kept:  # else another thread was quicker, and its nodes may be in use
            _kept[key] = result, min(size, _MAX_BYTES // 2)
        return _kept[key][0]
