"""The root and the `sources` beside it. Every file has one path, relative to the root, and one area."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Area:
    """A folder that is scanned and watched as one: the root, or one of the `sources`."""

    folder: Path
    prefix: str  # the folder's path from the root
    only: str = ""  # the one file in it that counts, for a source that is a file
    is_source: bool = False

    @property
    def top(self) -> str:
        return self.path_of(self.only)

    def path_of(self, inner: str) -> str:
        return posixpath.join(self.prefix, inner).removesuffix("/")

    def part_under(self, path: str) -> str | None:
        """What must be looked at here when `path` has changed, as a path inside the folder."""
        if _holds(path, self.top) or not path:
            return self.only
        return path[len(self.prefix) :].lstrip("/") if _holds(self.top, path) else None


def areas_of(root: Path, sources: Sequence[str]) -> list[Area]:
    areas = [Area(root, "")]
    for source in map(Path, dict.fromkeys(sources)):
        folder, only = (source, "") if os.path.isdir(source) else (source.parent, source.name)
        areas.append(Area(folder, _way_to(folder, root), only, is_source=True))
    return areas


def owner_of(file: Path, areas: Sequence[Area]) -> Area:
    """The innermost area that holds a file."""
    holders = [area for area in reversed(areas) if file.is_relative_to(area.folder / area.only)]
    return max(holders, key=lambda area: len((area.folder / area.only).parts), default=areas[0])


def is_in_root(path: str) -> bool:
    """False for a file in one of the `sources` beside the root."""
    return path.partition("/")[0] != ".." and not os.path.isabs(path)


def _way_to(folder: Path, root: Path) -> str:
    """On Windows no relative path leads to another drive, so a folder there keeps its absolute one."""
    if folder.drive.lower() != root.drive.lower():
        return folder.as_posix()
    return "" if folder == root else Path(os.path.relpath(folder, root)).as_posix()


def _holds(outer: str, path: str) -> bool:
    return path == outer or path.startswith(outer + "/") if outer else is_in_root(path)
