"""Walk the workspace without entering what the rules leave out, and without following links."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from moorline_indexer.errors import first_line
from moorline_indexer.workspace.paths import is_spelled_so, real_path
from moorline_indexer.workspace.reading import is_link
from moorline_indexer.workspace.rules import Rules


@dataclass(frozen=True)
class Found:
    """A file that belongs in the index, or one that is skipped, with the reason."""

    path: str
    stamp: str = ""  # differs whenever the file may have changed
    changed_at: float = 0.0
    problem: str = ""


@dataclass(frozen=True)
class Scanner:
    """Lists the files under a root that the rules admit and the caller wants."""

    root: Path
    rules: Rules
    is_wanted: Callable[[str], bool]
    on_folder: Callable[[str], None]  # called before a folder is listed, so that a watch misses nothing

    def scan(self, top: str) -> Iterator[Found]:
        """The wanted files at or under `top`; the empty path is the root."""
        if top and not (self.rules.reaches(top, is_folder=os.path.isdir(self.root / top)) and self._is_spelled_so(top)):
            return
        waiting = [top]
        while waiting:
            path = waiting.pop()
            try:
                status = os.lstat(self.root / path)
                if stat.S_ISDIR(status.st_mode) and not is_link(status):
                    waiting += self._list(path)
                elif found := self._describe(path, status):
                    yield found
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                yield Found(_printable(path), problem=f"cannot be read ({first_line(error)})")

    def _is_spelled_so(self, path: str) -> bool:
        """Where the disk ignores case, what was renamed to `mail` still answers to `Mail`."""
        return all(is_spelled_so(self.root / it) for it in [Path(path), *Path(path).parents[:-1]])

    def _list(self, folder: str) -> list[str]:
        self.on_folder(folder)
        paths = []
        with os.scandir(self.root / folder) as entries:
            for entry in entries:
                path = posixpath.join(folder, entry.name)
                is_symlink = entry.is_symlink()
                is_folder = os.path.isdir(entry.path) if is_symlink else entry.is_dir()
                if (is_folder or is_symlink or self.is_wanted(path)) and self.rules.admits(path, is_folder=is_folder):
                    paths.append(path)
        return sorted(paths, reverse=True)

    def _describe(self, path: str, status: os.stat_result) -> Found | None:
        if is_link(status):
            problem = self._link_problem(path)
            matters = self.is_wanted(path) or os.path.isdir(self.root / path)
            return Found(_printable(path), problem=problem) if problem and matters else None
        if not self.is_wanted(path):
            return None
        if _printable(path) != path:
            return Found(_printable(path), problem="has a name that is not valid UTF-8")
        if not stat.S_ISREG(status.st_mode):
            return Found(path, problem="is not a regular file")
        # The change time catches an edit that keeps the size and sets the modification time back.
        stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        # On Windows `st_ctime` is when the file was made.
        return Found(path, stamp, status.st_mtime if os.name == "nt" else status.st_ctime)

    def _link_problem(self, path: str) -> str:
        """Empty for a link whose target is indexed under its own name."""
        try:
            target = real_path(os.path.realpath(self.root / path, strict=True))
        except OSError:
            return "is a link that loops or leads nowhere"
        if not target.is_relative_to(self.root):
            return "is a link that leaves the workspace"
        return "is a link that loops" if (self.root / path).is_relative_to(target) else ""


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
