"""The files that names are resolved in: unsaved buffers first, then the catalog, then installed libraries."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import IntEnum, auto
from pathlib import Path

from cachetools import LRUCache

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.languages.libraries import Libraries
from moorline_indexer.languages.parsed import ParsedFile
from moorline_indexer.store.catalog import Catalog, StoredSymbol
from moorline_indexer.syntax.languages import Language, language_of, may_be_script
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.syntax.parsing import Reparser
from moorline_indexer.workspace.paths import is_spelled_so
from moorline_indexer.workspace.reading import UnreadableError, read_source

# Room for the largest file that is read and as much again, or for about a hundred ordinary ones.
_MAX_PARSED_BYTES = 48_000_000
# A syntax tree with what is worked out from it, and the least that a file takes.
_BYTES_PER_CHARACTER = 24
_BYTES_PER_FILE = 2_000
# Only generated code defines one name more often.
_MAX_NAMESAKES = 5_000


class Change(IntEnum):
    """How much differs from the last request. Each kind includes those before it."""

    NONE = auto()
    TEXT = auto()  # a buffer was edited, parsed files were dropped for lack of room, or a library has been read
    LAYOUT = auto()  # a buffer was opened or closed
    INDEX = auto()  # the catalog's files changed


class Sources:
    """One thread's view of the files. Paths in the workspace are relative; those of libraries are absolute."""

    def __init__(self, catalog: Catalog, root: Path, environment: Path | None) -> None:
        self.catalog = catalog
        self.root = root
        self.environment = environment  # the user's setting of where installed libraries lie
        self.libraries = Libraries()
        self.buffers: Mapping[str, str] = {}
        self.folders: dict[str, set[str]] = {}  # the workspace's folders, each with the names in it
        self.generation = 0  # counts changes to the catalog's files
        self._version: object = None
        self._digests: dict[str, str] = {}
        self._files = LRUCache[str, tuple[object, ParsedFile]](_MAX_PARSED_BYTES, _size_of)
        self._has_dropped_files = False

    def refresh(self, buffers: Mapping[str, str], *, is_hurried: bool = False) -> Change:
        """Take in these buffers and the catalog's latest state. A hurried request does not wait for libraries."""
        is_outdated = self.libraries.refresh(is_hurried=is_hurried) or self._has_dropped_files
        version = self.catalog.version()
        digests = self._digests if version == self._version else self.catalog.digests()
        if digests is not self._digests and digests != self._digests:
            change = Change.INDEX
            self.generation += 1
        elif buffers.keys() != self.buffers.keys():
            change = Change.LAYOUT
        else:
            change = Change.TEXT if buffers != self.buffers or is_outdated else Change.NONE
        if change >= Change.LAYOUT:
            self.folders = _folders_of([*digests, *filter(is_in_workspace, buffers)])
        self._version = version
        self._digests = digests
        self._has_dropped_files = False
        self.buffers = dict(buffers)
        return change

    def has_file(self, path: str) -> bool:
        if path in self.buffers or is_in_workspace(path):
            return path in self.buffers or path in self._digests
        return os.path.isfile(path) and is_spelled_so(Path(path))

    def paths(self) -> Iterator[str]:
        """Of all the workspace's files."""
        entries = (posixpath.join(folder, name) for folder, names in self.folders.items() for name in names)
        return filter(self.has_file, entries)

    def paths_named(self, name: str) -> list[str]:
        """Of all the workspace's files of that name, such as `go.mod`, outermost first."""
        folders = (folder for folder, names in self.folders.items() if name in names)
        return sorted((posixpath.join(folder, name) for folder in folders), key=lambda path: (path.count("/"), path))

    def paths_above(self, folder: str, *names: str) -> Iterator[str]:
        """Of the files of those names in a folder and in those around it, nearest first."""
        return filter(self.has_file, (posixpath.join(it, name) for it in folders_around(folder) for name in names))

    def names_in(self, folder: str) -> set[str]:
        if is_in_workspace(folder):
            return self.folders.get(folder, set())
        try:
            return set(os.listdir(folder)) if is_spelled_so(Path(folder)) else set()
        except OSError:
            return set()

    def language_of(self, path: str) -> Language:
        """Only a script's first line is read."""
        if path in self.buffers or not may_be_script(path):
            return language_of(path, self.buffers.get(path, ""))
        first = self.catalog.chunk_at(path, 1)
        return language_of(path, first.text if first else "")

    def file(self, path: str) -> ParsedFile:
        """Only a file's latest version is kept."""
        if not is_in_workspace(path) and path not in self.buffers and (library := self.libraries.known(path)):
            return library
        version = self.version_of(path)
        known = self._files.get(path)
        if known and known[0] == version:
            return known[1]
        if known:
            known[1].forget()
        text = self.text_of(path)
        language = language_of(path, text)
        earlier = known[1].reparser if known and known[1].language is language else None
        reparser = (earlier or Reparser(language)) if path in self.buffers else None
        file = ParsedFile(path, text, language, reparser=reparser)
        count = len(self._files) + (known is None)
        self._files[path] = version, file
        self._has_dropped_files |= len(self._files) < count
        return file

    def symbols_of(self, path: str) -> list[Symbol]:
        if path in self.buffers:
            return list(analyse_buffer(path, self.buffers[path]).outline.symbols)
        return [stored.symbol for stored in self.catalog.symbols_of(path)]

    def symbols_named(self, name: str) -> list[StoredSymbol]:
        found = [it for it in self.catalog.symbols_named(name, _MAX_NAMESAKES) if it.path not in self.buffers]
        edited = (path for path, text in self.buffers.items() if name in text)
        return found + [StoredSymbol(path, it) for path in edited for it in self.symbols_of(path) if it.name == name]

    def version_of(self, path: str) -> object:
        if path in self.buffers:
            return [self.buffers[path]]
        try:
            return self._digests.get(path) if is_in_workspace(path) else os.stat(path).st_mtime_ns
        except OSError:
            return None

    def text_of(self, path: str) -> str:
        if path in self.buffers:
            return self.buffers[path]
        return self.catalog.text_of(path) if is_in_workspace(path) else text_in(Path(path))

    def manifest_text(self, path: str) -> str:
        """Of an indexed file such as package.json. It is read from the disk, since its chunks are not exact."""
        return text_in(self.root / path) if self.has_file(path) else ""


def is_in_workspace(path: str) -> bool:
    return not os.path.isabs(path)


def joined(*parts: str) -> str:
    """A path without `.` and `..`. The root is the empty path."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def folders_around(folder: str) -> Iterator[str]:
    """A folder, and then each that holds it."""
    yield folder
    while folder != (folder := posixpath.dirname(folder)):
        yield folder


def text_in(file: Path) -> str:
    """Empty if the file is missing or cannot be read."""
    try:
        return read_source(file)
    except (UnreadableError, ValueError):
        return ""


def _size_of(known: tuple[object, ParsedFile]) -> int:
    return min(_BYTES_PER_FILE + _BYTES_PER_CHARACTER * len(known[1].text), _MAX_PARSED_BYTES)


def _folders_of(paths: list[str]) -> dict[str, set[str]]:
    folders = defaultdict(set)
    for path in paths:
        while path:
            folder, name = posixpath.split(path)
            is_known = folder in folders
            folders[folder].add(name)
            path = "" if is_known else folder
    return dict(folders)
