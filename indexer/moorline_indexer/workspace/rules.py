"""Which paths belong in the index. Reads ignore files itself, and never runs git."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from moorline_indexer.workspace.reading import UnreadableError, decode, read_bytes
from moorline_indexer.workspace.secrets import is_secret_file

IGNORE_FILES = (".gitignore", ".moorlineignore")
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
REPOSITORY_IGNORE_FILE = ".git/info/exclude"
_NEVER_ENTERED = frozenset({
    ".git", ".hg", ".svn", ".jj", "node_modules", "bower_components", "__pycache__", "__pypackages__",
    "site-packages", "dist-packages", ".tox", ".nox", ".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache",
    ".ipynb_checkpoints", ".cache", ".ssh", ".gnupg", ".aws", ".kube", ".terraform",
})  # fmt: skip


class Rules:
    """Paths are relative to the root, with forward slashes. Make a new one when an ignore file changes."""

    def __init__(self, root: Path, exclude: Iterable[str] = (), named: str = "") -> None:
        """A file that the user has `named` counts even if git ignores it."""
        self._root, self._named = root, named
        self._excluded = compile_patterns(exclude)
        self._outer = _outer_rules(root)
        self._own: dict[str, GitIgnoreSpec] = {}

    def admits(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` counts, given that its folder does."""
        name = posixpath.basename(path)
        if is_folder:
            if name in _NEVER_ENTERED or any(os.path.lexists(self._root / path / mark) for mark in ENVIRONMENT_MARKS):
                return False
        elif is_secret_file(name):
            return False
        return path == self._named or not self._is_ignored(path, "/" if is_folder else "")

    def reaches(self, path: str, *, is_folder: bool) -> bool:
        """Whether `path` and every folder above it count."""
        parts = path.split("/")
        folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        return all(
            self.admits(folder, is_folder=True) and not os.path.islink(self._root / folder) for folder in folders
        ) and self.admits(path, is_folder=is_folder)

    def _is_ignored(self, path: str, slash: str) -> bool:
        if self._excluded.match_file(path + slash):
            return True
        folder = path
        while folder:
            folder = posixpath.dirname(folder)
            if folder not in self._own:
                self._own[folder] = _read_patterns(self._root / folder / name for name in IGNORE_FILES)
            if (verdict := _verdict(self._own[folder], path[len(folder) :].lstrip("/") + slash)) is not None:
                return verdict
        verdicts = (_verdict(patterns, prefix + path + slash) for prefix, patterns in self._outer)
        return next((verdict for verdict in verdicts if verdict is not None), False)


def reason_not_to_index(root: Path) -> str:
    """Empty for any folder that may be a project."""
    if Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root) or root == root.parent:
        return f"{root} is, or holds, your home folder, so it is not indexed. Open the folder of a project."
    return ""


def compile_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """As git does, pass over a pattern that makes no sense."""
    return GitIgnoreSpec.from_lines(line for line in lines if is_valid_pattern(line))


def is_valid_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _verdict(patterns: GitIgnoreSpec, path: str) -> bool | None:
    return patterns.check_file(path).include if len(patterns) else None


def _outer_rules(root: Path) -> list[tuple[str, GitIgnoreSpec]]:
    """The enclosing repository's rules, strongest first, each with the root's path as it sees it."""
    repository = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), None)
    if repository is None:
        return []
    user_rules = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git" / "ignore"
    places = [(folder, folder / ".gitignore") for folder in root.parents if folder.is_relative_to(repository)]
    places += [(repository, repository / REPOSITORY_IGNORE_FILE), (repository, user_rules)]
    rules = [
        ("" if folder == root else root.relative_to(folder).as_posix() + "/", _read_patterns([file]))
        for folder, file in places
    ]
    # Someone who opens an ignored folder wants it indexed.
    return [] if any(prefix and _verdict(patterns, prefix) for prefix, patterns in rules) else rules


def _read_patterns(files: Iterable[Path]) -> GitIgnoreSpec:
    lines: list[str] = []
    for file in files:
        try:
            data = read_bytes(file)
        except UnreadableError:
            continue
        try:
            lines += decode(data).split("\n")
        except UnreadableError:
            lines += data.decode(errors="replace").splitlines()
    return compile_patterns(lines)
