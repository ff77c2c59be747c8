"""Which paths belong in the index: what git does not ignore, less the user's exclusions and our own.

Exclusions add up: the `!` of one list undoes nothing in another.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from moorline_indexer.workspace.areas import Area, is_in_root
from moorline_indexer.workspace.ignore_files import GIT_IGNORE_FILE, OWN_IGNORE_FILE, FolderRules, Origin
from moorline_indexer.workspace.patterns import patterns_in
from moorline_indexer.workspace.reading import is_link
from moorline_indexer.workspace.repository import Repository
from moorline_indexer.workspace.secrets.files import SECRET_FOLDERS, is_secret_file

# A folder that holds one of these is a virtual environment, whatever it is called.
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# When one of these comes, goes or changes, the rules of its whole folder may be others.
FOLDER_MARKS = (GIT_IGNORE_FILE, OWN_IGNORE_FILE, ".git", *_ENVIRONMENT_MARKS)
# These hold tools' own state or installed packages, even in a workspace that forgot to ignore them.
_NEVER_ENTERED = frozenset({
    ".hg", ".svn", ".jj", "node_modules", "bower_components", "__pycache__", "__pypackages__", "site-packages",
    "dist-packages", ".tox", ".nox", ".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints",
    ".cache",
})  # fmt: skip


class Rules:
    """Says which paths count. They are relative to the root, with forward slashes.

    Each item of `exclude` is a list of its own, with a pattern to a line.
    Each ignore file is read once, so make a new one to see changes.
    """

    def __init__(self, root: Path, exclude: Iterable[str] = ()) -> None:
        self.exclude = tuple(exclude)
        # These two are of the ignore files that have been read so far.
        self.problems: set[str] = set()
        self.own_lists: set[tuple[str, bytes]] = set()  # each `.moorlineignore`'s folder and text
        self._root = root
        self._folder = cache(self._enter)
        top = self._folder("")
        # In UTF-8, as ignore files are, since the locale's encoding may lack their letters.
        lists = (top.spelling_of(text).encode(errors="surrogateescape") for text in self.exclude)
        self._lists = [patterns_in(text, top.ignores_case) for text in lists]

    def admits(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` counts, given that its folder does."""
        parent, name = posixpath.split(path)
        if is_folder and (name.lower() in _NEVER_ENTERED or _is_environment(self._root / path)):
            return False
        if self.excludes(path, is_folder=is_folder) or self._folder(parent).ignores(name, is_folder):
            return False
        return not is_folder or not self._is_second_checkout(path)

    def reaches(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` and every folder above it count."""
        return all(
            self.admits(step, is_folder=is_entered) and (step == path or not is_link(self._root / step))
            for step, is_entered in _steps_to(path, is_folder)
        )

    def excludes(self, path: str, *, is_folder: bool) -> bool:
        """Whether the entry itself is one that nothing brings back: excluded, in a `.moorlineignore`, or secret."""
        parent, name = posixpath.split(path)
        if name.lower() in SECRET_FOLDERS if is_folder else is_secret_file(name):
            return True
        spelling = self._folder("").spelling_of(path)
        if any(patterns.ignores(spelling, is_folder=is_folder) for patterns in self._lists):
            return True
        return is_in_root(path) and self._folder(parent).is_listed(name, is_folder, Origin.MOORLINE)

    def bars(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` or a folder above it is excluded."""
        return any(self.excludes(step, is_folder=is_entered) for step, is_entered in _steps_to(path, is_folder))

    def is_ignored_by_user(self, path: str) -> bool:
        """Whether the user's own lists for git, which are in no repository, hold `path` or a folder above it."""
        return any(
            self._folder(posixpath.dirname(step)).is_listed(posixpath.basename(step), is_entered, Origin.USER)
            for step, is_entered in _steps_to(path, os.path.isdir(self._root / path))
        )

    def _enter(self, path: str) -> FolderRules:
        parent, name = posixpath.split(path)
        folder = self._folder(parent).enter(name) if path else FolderRules.of_root(self._root)
        for layer in folder.layers:
            if layer.patterns.problem:
                self.problems.add(layer.patterns.problem)
            if layer.origin is Origin.MOORLINE and not (path and layer.prefix):
                self.own_lists.add((path, layer.patterns.text))
        return folder

    def _is_second_checkout(self, path: str) -> bool:
        """A linked worktree of a repository that is indexed already would give every definition twice."""
        inner = self._folder(path).repository
        outer = self._folder(posixpath.dirname(path)).repository
        if inner is None or inner is outer or not inner.is_linked_worktree:
            return False
        checkouts = [outer]
        if inner.common_folder.is_relative_to(self._root):
            checkouts.append(Repository.at(inner.common_folder.parent))
        return any(it and it.common_folder == inner.common_folder and not it.is_bare for it in checkouts)


class SourceRules(Rules):
    """The rules inside one of the `sources`. It counts even if git ignores it, but the root's exclusions hold."""

    def __init__(self, area: Area, of_root: Rules) -> None:
        super().__init__(area.folder, of_root.exclude)
        self._area = area
        self._of_root = of_root

    def admits(self, path: str, *, is_folder: bool) -> bool:
        if path == self._area.only:
            return not is_secret_file(path)
        is_excluded = self._of_root.excludes(self._area.path_of(path), is_folder=is_folder)
        return not is_excluded and super().admits(path, is_folder=is_folder)


def is_ignored_where_it_lies(file: Path, exclude: Iterable[str] = ()) -> bool:
    """For a file of no indexed workspace: by its own repository's rules, or else by those of every folder above it."""
    file = Path(os.path.realpath(file))
    repository = Repository.around(file.parent)
    top = repository.top if repository else Path(file.anchor)
    return not Rules(top, exclude).reaches(file.relative_to(top).as_posix(), is_folder=False)


def reason_not_to_index(root: Path) -> str:
    """Empty for any folder that may be a project."""
    if Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root) or root == root.parent:
        return f"{root} is, or holds, your home folder, so it is not indexed. Open the folder of a project."
    return ""


def _steps_to(path: str, is_folder: bool) -> Iterator[tuple[str, bool]]:
    """Each folder on the way to `path` and then `path` itself, with whether that is a folder."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        yield "/".join(parts[:depth]), True
    yield path, is_folder


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS)
