"""The text of modules: unsaved buffers first, then the catalog, then installed libraries."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from moorline_indexer.graph import symbols
from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.store.catalog import Catalog, StoredSymbol
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.syntax.parsing import Reparser
from moorline_indexer.workspace.paths import is_spelled_so
from moorline_indexer.workspace.reading import UnreadableError, read_source

# A syntax tree takes about twenty times its text, so this keeps the cache near 80 MB.
_MAX_CACHED_CHARACTERS = 4_000_000
# The user goes back and forth between a few files. Each of these keeps a tree or two more.
_MAX_REPARSERS = 3


class Sources:
    """One thread's view. Paths in the workspace are relative; those of libraries are absolute."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.buffers: Mapping[str, str] = {}
        self.folders: dict[str, set[str]] = {}  # the workspace's folders, each with the names in it
        self.generation = 0  # counts changes to the catalog's files
        self.file: Callable[[str], Any]
        self._version: object = None
        self._digests: dict[str, str] = {}
        self._modules = LRUCache[str, tuple[object, Module]](_MAX_CACHED_CHARACTERS, getsizeof=_size_of)
        self._reparsers = LRUCache[str, Reparser](_MAX_REPARSERS)

    def refresh(self, buffers: Mapping[str, str]) -> bool:
        """Take in these buffers and the catalog's latest state. Returns whether anything has changed."""
        version = self.catalog.version()
        digests = self._digests if version == self._version else self.catalog.digests()
        are_files_new = digests is not self._digests and digests != self._digests
        has_changed = are_files_new or buffers != self.buffers
        self.generation += are_files_new
        if are_files_new or buffers.keys() != self.buffers.keys():
            self.folders = _folders_of([*digests, *(path for path in buffers if is_in_workspace(path))])
        self._version = version
        self._digests = digests
        self.buffers = dict(buffers)
        return has_changed

    def has_file(self, path: str) -> bool:
        if path in self.buffers or is_in_workspace(path):
            return path in self.buffers or path in self._digests
        return os.path.isfile(path) and is_spelled_so(Path(path))

    def names_in(self, folder: str) -> set[str]:
        if is_in_workspace(folder):
            return self.folders.get(folder, set())
        try:
            return set(os.listdir(folder)) if is_spelled_so(Path(folder)) else set()
        except OSError:
            return set()

    def module(self, path: str) -> Module:
        version = self.version_of(path)
        cached = self._modules.get(path)
        if cached is None or cached[0] != version:
            reparser = self._reparsers.setdefault(path, Reparser()) if path in self.buffers else None
            cached = self._modules[path] = version, Module(path, self.text_of(path), reparser)
        return cached[1]

    def symbols_of(self, path: str) -> list[Symbol]:
        return symbols.symbols_of(self.catalog, self.buffers, path)

    def symbols_named(self, name: str) -> list[StoredSymbol]:
        return symbols.symbols_named(self.catalog, self.buffers, name)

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
        try:
            return self.catalog.text_of(path) if is_in_workspace(path) else read_source(Path(path))
        except UnreadableError:
            return ""


def is_in_workspace(path: str) -> bool:
    return not os.path.isabs(path)


def _size_of(cached: tuple[object, Module]) -> int:
    return min(len(cached[1].text) + 1, _MAX_CACHED_CHARACTERS)


def _folders_of(paths: list[str]) -> dict[str, set[str]]:
    folders = defaultdict(set)
    for path in paths:
        while path:
            folder, name = posixpath.split(path)
            is_known = folder in folders
            folders[folder].add(name)
            path = "" if is_known else folder
    return dict(folders)
