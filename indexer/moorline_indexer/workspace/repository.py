"""What a git repository says about its working tree: its ignore settings, and the files that it tracks.

Its files are read directly. Git is never run, since a repository's settings can name programs.
"""

import io
import logging
import os
import re
import struct
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached
from dulwich import wildmatch
from dulwich.config import ConfigFile, StackedConfig, get_win_system_paths, get_xdg_config_home_path

from moorline_indexer.workspace.patterns import Patterns, read_patterns
from moorline_indexer.workspace.reading import UnreadableError, read_bytes

# Git's index takes about 100 bytes for a file, so this is far more than a workspace may hold.
_MAX_INDEX_BYTES = 200_000_000
# Reading an index takes a second for 150,000 files. This holds the paths of several such repositories.
_CACHE_BYTES = 60_000_000
_BYTES_PER_PATH = 100
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Repository:
    """One working tree of a repository. Each fact is read once, so make a new one to see changes."""

    top: Path
    git_folder: Path  # holds this working tree's HEAD and index
    common_folder: Path  # holds what all the repository's working trees share

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """The repository whose top is `folder`. In a linked worktree or a submodule, `.git` is a file."""
        git_folder = folder / ".git"
        if not os.path.lexists(git_folder):
            return None
        git_folder = Path(os.path.realpath(folder / (_line_of(git_folder).removeprefix("gitdir: ") or ".git")))
        if not os.path.lexists(git_folder / "HEAD"):
            return None
        return cls(folder, git_folder, Path(os.path.realpath(git_folder / _line_of(git_folder / "commondir"))))

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        return next(filter(None, map(cls.at, (folder, *folder.parents))), None)

    @property
    def is_linked_worktree(self) -> bool:
        return self.git_folder != self.common_folder

    @cached_property
    def is_bare(self) -> bool:
        return not self.is_linked_worktree and self._is_set(b"bare")

    @cached_property
    def ignores_case(self) -> bool:
        return self._is_set(b"ignorecase")

    @cached_property
    def composes_names(self) -> bool:
        """Whether an accent that a Mac's disk stores apart from its letter is joined to it."""
        return self._is_set(b"precomposeunicode")

    def excludes(self) -> list[Patterns]:
        """The patterns that stand in no `.gitignore`, strongest first. They are relative to the top."""
        named = self._setting(b"core", b"excludesfile")
        users = get_xdg_config_home_path("git", "ignore") if named is None else os.path.expanduser(os.fsdecode(named))
        files = (self.common_folder / "info" / "exclude", self.top / (users or os.devnull))
        lists = [read_patterns(file, ignore_case=self.ignores_case) for file in files]
        for file, config in self._configs.items():
            if config is None and b"excludesfile" in _open_config(file).getvalue().lower():
                lists.append(Patterns.unknown(file, "names an ignore file, but is not valid"))
        return lists

    def tracks(self, path: str) -> bool:
        """Whether git's index holds `path`, which is relative to the top, or anything under it."""
        name = os.fsencode(path).lower() if self.ignores_case else os.fsencode(path)
        tracked = self._tracked
        exact = bisect_left(tracked, name)
        inner = bisect_left(tracked, name + b"/")
        return name in tracked[exact : exact + 1] or any(
            it.startswith(name + b"/") for it in tracked[inner : inner + 1]
        )

    @cached_property
    def _tracked(self) -> list[bytes]:
        file = self.git_folder / "index"
        hashing = self._setting(b"extensions", b"objectformat") or b"sha1"
        try:
            status = file.stat()
        except OSError:
            return []
        return _read_index(file, (status.st_ino, status.st_size, status.st_mtime_ns), hashing, self.ignores_case)

    def _is_set(self, name: bytes) -> bool:
        return (self._setting(b"core", name) or b"").lower() in (b"true", b"yes", b"on", b"1")

    def _setting(self, section: bytes, name: bytes) -> bytes | None:
        try:
            return StackedConfig([it for it in self._configs.values() if it is not None]).get((section,), name)
        except KeyError:
            return None

    @cached_property
    def _configs(self) -> dict[Path, ConfigFile | None]:
        """Dulwich's own stack leaves out a linked worktree's settings, and the user's `includeIf` sections."""
        own = [self.git_folder / "config.worktree", self.common_folder / "config"]
        return {file: self._read_config(file) for file in (*own, *map(Path, _users_config_files()))}

    def _read_config(self, file: Path) -> ConfigFile | None:
        def is_here(pattern: str, flags: int = 0) -> bool:
            pattern = file.parent.as_posix() + pattern[1:] if pattern.startswith("./") else os.path.expanduser(pattern)
            pattern = pattern.replace(os.sep, "/") if os.path.isabs(pattern) else "**/" + pattern
            return _matches(pattern, self.git_folder.as_posix(), flags)

        def is_on_branch(pattern: str) -> bool:
            return _matches(pattern, _line_of(self.git_folder / "HEAD").removeprefix("ref: refs/heads/"))

        conditions = {"gitdir:": is_here, "gitdir/i:": lambda it: is_here(it, re.I), "onbranch:": is_on_branch}
        try:
            return ConfigFile.from_path(file, file_opener=_open_config, condition_matchers=conditions)
        except (OSError, ValueError, wildmatch.MalformedPattern):
            return None


def _users_config_files() -> Iterator[str]:
    """Strongest first."""
    if named := os.environ.get("GIT_CONFIG_GLOBAL"):
        yield named
    else:
        yield from (os.path.expanduser("~/.gitconfig"), get_xdg_config_home_path("git", "config"))
    if not os.environ.get("GIT_CONFIG_NOSYSTEM"):
        yield os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")
        yield from get_win_system_paths() if os.name == "nt" else ()


def _open_config(file: str | os.PathLike[str]) -> io.BytesIO:
    """A repository's settings can include any file, such as a pipe that would block an ordinary read."""
    try:
        return io.BytesIO(read_bytes(Path(file)))
    except UnreadableError:
        return io.BytesIO()


def _line_of(file: Path) -> str:
    return os.fsdecode(_open_config(file).readline().rstrip(b"\r\n").replace(b"\0", b""))


def _matches(pattern: str, text: str, flags: int = 0) -> bool:
    """In a condition of `includeIf`, a closing slash stands for everything below."""
    expression = wildmatch.translate(os.fsencode(pattern + "**" * pattern.endswith("/")))
    return re.fullmatch(expression, os.fsencode(text), flags) is not None


@cached(LRUCache(_CACHE_BYTES, getsizeof=lambda paths: _BYTES_PER_PATH * (len(paths) + 1)), lock=Lock())
def _read_index(file: Path, _stamp: object, hashing: bytes, in_lower_case: bool) -> list[bytes]:
    """The sorted paths. If they cannot be read, nothing counts as tracked, and so more is ignored and never less."""
    from dulwich.index import UnsupportedIndexFormat, read_index
    from dulwich.object_format import get_object_format

    try:
        entries = read_index(io.BytesIO(read_bytes(file, _MAX_INDEX_BYTES)), get_object_format(hashing.decode()))
        return sorted(entry.name.lower() if in_lower_case else entry.name for entry in entries)
    except (UnreadableError, UnsupportedIndexFormat, AssertionError, ValueError, struct.error) as error:
        _log.warning("%s cannot be read: %r", file, error)
        return []
