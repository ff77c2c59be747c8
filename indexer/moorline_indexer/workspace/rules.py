"""Which paths belong in the index: what git does not ignore, less the user's exclusions and our own."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from moorline_indexer.workspace.patterns import Patterns, patterns_in, read_patterns
from moorline_indexer.workspace.reading import is_link
from moorline_indexer.workspace.repository import Repository
from moorline_indexer.workspace.secrets import is_secret_file

_GIT_IGNORE_FILE = ".gitignore"
_OWN_IGNORE_FILE = ".moorlineignore"
# A folder that holds one of these is a virtual environment, whatever it is called.
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# When one of these comes, goes or changes, the rules of its whole folder may be others.
FOLDER_MARKS = (_GIT_IGNORE_FILE, _OWN_IGNORE_FILE, ".git", *_ENVIRONMENT_MARKS)
# These hold tools' own state, installed packages or credentials, even in a workspace that forgot to ignore them.
_NEVER_ENTERED = frozenset({
    ".git", ".hg", ".svn", ".jj", "node_modules", "bower_components", "__pycache__", "__pypackages__",
    "site-packages", "dist-packages", ".tox", ".nox", ".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache",
    ".ipynb_checkpoints", ".cache", ".ssh", ".gnupg", ".aws", ".kube", ".terraform",
})  # fmt: skip


class Rules:
    """Says which paths count. They are relative to the root, with forward slashes.

    Each ignore file is read once, so make a new one to see changes.
    """

    def __init__(self, root: Path, exclude: Iterable[str] = (), named: str = "") -> None:
        """A file that the user has `named` counts even if git ignores it."""
        self._root = root
        self._named = named
        self._folder = cache(self._enter)
        self._excluded = patterns_in(os.fsencode("\n".join(exclude)), self._folder("").ignores_case)

    def admits(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` counts, given that its folder does."""
        parent, name = posixpath.split(path)
        if is_folder:
            if name.lower() in _NEVER_ENTERED or _is_environment(self._root / path):
                return False
        elif is_secret_file(name):
            return False
        if path == self._named:
            return True
        folder = self._folder(parent)
        if self._excluded.ignores(folder.spelling_of(path), is_folder=is_folder) or folder.hides(name, is_folder):
            return False
        return not is_folder or not self._is_second_checkout(path)

    def reaches(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` and every folder above it count."""
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        return all(
            self.admits(folder, is_folder=True) and not is_link(self._root / folder) for folder in folders
        ) and self.admits(path, is_folder=is_folder)

    def _enter(self, path: str) -> "_Folder":
        if not path:
            return _Folder.of_root(self._root)
        parent, name = posixpath.split(path)
        return self._folder(parent).enter(name)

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


def is_valid_pattern(line: str) -> bool:
    """False for the two slips that leave a pattern unfinished: a lone `!`, and a backslash that escapes nothing."""
    return line.strip() != "!" and not line.replace("\\\\", "").endswith("\\")


@dataclass(frozen=True)
class _Layer:
    """The patterns of one ignore file, as they bear on a folder at or below it."""

    patterns: Patterns
    prefix: str = ""  # the way from the file's folder down to that one, with a closing slash
    is_ours: bool = False  # from a `.moorlineignore`, which also binds tracked files and nested repositories


@dataclass(frozen=True)
class _Folder:
    """The ignore rules that hold for the entries of one folder."""

    place: Path
    repository: Repository | None = None
    prefix: str = ""  # the way from the repository's top, with a closing slash
    layers: tuple[_Layer, ...] = ()  # strongest first
    is_ignored: bool = False  # then only its tracked files count, and no pattern can bring another back

    @classmethod
    def of_root(cls, root: Path) -> "_Folder":
        """The rules of the repository around the root hold in it, unless they ignore it: who opens it wants it."""
        repository = Repository.around(root)
        top = repository.top if repository else root
        folder = cls(top)._with_own_files(reads_ours=top == root)
        for name in root.relative_to(top).parts:
            folder = folder.enter(name, reads_ours=folder.place / name == root)
        return replace(folder, layers=(), is_ignored=False)._with_own_files() if folder.is_ignored else folder

    @property
    def ignores_case(self) -> bool:
        return self.repository is not None and self.repository.ignores_case

    def spelling_of(self, name: str) -> str:
        return unicodedata.normalize("NFC", name) if self.repository and self.repository.composes_names else name

    def enter(self, name: str, *, reads_ours: bool = True) -> "_Folder":
        step = self.spelling_of(name) + "/"
        layers = tuple(replace(layer, prefix=layer.prefix + step) for layer in self.layers)
        inner = _Folder(self.place / name, self.repository, self.prefix + step, layers, self._ignores(step[:-1], True))
        return inner._with_own_files(reads_ours=reads_ours)

    def hides(self, name: str, is_folder: bool) -> bool:
        name = self.spelling_of(name)
        if _verdict((layer for layer in self.layers if layer.is_ours), name, is_folder):
            return True
        return self._ignores(name, is_folder) and not (self.repository and self.repository.tracks(self.prefix + name))

    def _ignores(self, name: str, is_folder: bool) -> bool:
        return self.is_ignored or _verdict(self.layers, name, is_folder)

    def _with_own_files(self, *, reads_ours: bool = True) -> "_Folder":
        """Git starts afresh at the top of a repository, and does not follow a `.gitignore` that is a link."""
        folder = self
        if repository := Repository.at(self.place):
            kept = tuple(layer for layer in self.layers if layer.is_ours)
            folder = _Folder(self.place, repository, "", (*kept, *map(_Layer, repository.excludes())))
        names = [_OWN_IGNORE_FILE] * reads_ours + [_GIT_IGNORE_FILE] * (not is_link(self.place / _GIT_IGNORE_FILE))
        layers = [
            _Layer(read_patterns(self.place / name, ignore_case=folder.ignores_case), is_ours=name == _OWN_IGNORE_FILE)
            for name in names
        ]
        return replace(folder, layers=tuple(layer for layer in (*layers, *folder.layers) if layer.patterns))


def _verdict(layers: Iterable[_Layer], name: str, is_folder: bool) -> bool:
    verdicts = (layer.patterns.ignores(layer.prefix + name, is_folder=is_folder) for layer in layers)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS)
