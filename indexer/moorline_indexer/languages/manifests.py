"""Find and read the files that lay a project out, such as package.json and go.mod. A broken one reads as empty."""

import posixpath
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonc

from moorline_indexer.languages.sources import Sources
from moorline_indexer.workspace.reading import UnreadableError, read_source


class Manifests:
    """For one state of the index. Only indexed files are read, from the disk, since their chunks are not exact."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.json = cache(self._json)

    def named(self, name: str) -> list[str]:
        """The paths of all files of that name, outermost first."""
        folders = (folder for folder, names in self.sources.folders.items() if name in names)
        return sorted((posixpath.join(folder, name) for folder in folders), key=lambda path: (path.count("/"), path))

    def above(self, folder: str, *names: str) -> Iterator[str]:
        """The files of those names in a folder and in those around it, nearest first."""
        while True:
            yield from filter(self.sources.has_file, (posixpath.join(folder, name) for name in names))
            if folder == (folder := posixpath.dirname(folder)):
                return

    def text(self, path: str) -> str:
        try:
            return read_source(self.sources.root / path) if self.sources.has_file(path) else ""
        except UnreadableError:
            return ""

    def _json(self, path: str) -> dict[str, Any]:
        try:
            return mapping_in(jsonc.loads(self.text(path)))
        except (ValueError, RecursionError):
            return {}


def mapping_in(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings_in(value: object) -> list[str]:
    """All the strings of a JSON value, in order."""
    if isinstance(value, dict | list):
        return [it for part in (value.values() if isinstance(value, dict) else value) for it in strings_in(part)]
    return [value] if isinstance(value, str) else []


def joined(*parts: str) -> str:
    """A path without `.` and `..`. The root is the empty path."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path
