"""Whether an object from a library may have a member of some name. Libraries are searched by patterns, for speed."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.languages.python.typeshed import stubs_folder
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex

# Any program handles objects of these modules' types, whether or not it imports them.
_COMMON = ("builtins", "typing", "types", "_io", "io", "re", "collections", "datetime", "pathlib", "os", "logging")
# What these give a test arrives as a fixture or a mock, or they make no objects at all.
_TOOLS = frozenset({"pytest", "mock", "hypothesis", "freezegun", "typing_extensions", "_typeshed", "setuptools"})
# The imports of these files are not the program's.
_AUXILIARY = re.compile(
    r"(?:^|/)(?:tests?|testing|docs?|examples?|benchmarks?|scripts)/|(?:^|/)(?:test_|conftest|noxfile)"
)
# A package of this size is searched in about a tenth of a second, once. A larger one counts as unread.
_MAX_PACKAGE_BYTES = 4_000_000
_MAX_PACKAGES = 30
_MEMBER = re.compile(rb"\n[ \t]+(?:(?:async )?def |self\.)?(\w+) *(?:\(self|\(cls|\($|:[^\n]|=[^=])|def (\w+)", re.M)
_IMPORTED = re.compile(r"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)


class Libraries:
    """The libraries that the workspace imports. Valid until the sources change."""

    def __init__(self, python: PythonResolver) -> None:
        self._python = python

    def have(self, name: str, user: Module) -> bool:
        """Whether one that can be read has such a member. `user` is a module that may not be saved."""
        return any(name in members for members in self._members_for(user).values() if members)

    def may_have(self, name: str, user: Module) -> bool:
        """Also if one that cannot be read is needed by the program, or by `user`."""
        unread = {top for top, members in self._members_for(user).items() if members is None}
        return self.have(name, user) or bool(unread & self._needed.union(_imported_by(user)))

    def _members_for(self, user: Module) -> dict[str, frozenset[str] | None]:
        own = (top for top in _imported_by(user) if top not in self._imported)
        return {top: self._members_of(top, user.path) for top in own} | self._imported

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        query = "SELECT DISTINCT module, path FROM imports JOIN files ON files.id = file WHERE path GLOB '*.py'"
        found: dict[str, list[str]] = {top: [] for top in _COMMON}
        for module, path in self._python.sources.catalog.rows(f"{query} AND module NOT GLOB '.*'"):
            found.setdefault(module.partition(".")[0], []).append(path)
        return found

    @cached_property
    def _imported(self) -> dict[str, frozenset[str] | None]:
        standard = self._python.modules.standard_names
        others = [top for top in self._importers if top not in standard]
        unread = set(others[_MAX_PACKAGES:])
        paths = {top: next(iter(paths), "") for top, paths in self._importers.items()}
        return {top: self._members_of(top, path, is_read=top not in unread) for top, path in paths.items()}

    @cached_property
    def _needed(self) -> set[str]:
        """Of those that cannot be read, the ones that the program imports at the top of a module, as it must."""
        text_of = self._python.sources.text_of
        unread = ((top, self._importers[top]) for top, members in self._imported.items() if members is None)
        return {
            top
            for top, paths in unread
            if any(
                re.search(rf"(?m)^(?:from|import) {top}\b", text_of(it)) for it in paths if not _AUXILIARY.search(it)
            )
        }

    def _members_of(self, top: str, importer: str, *, is_read: bool = True) -> frozenset[str] | None:
        python = self._python
        if top in python.modules.standard_names:
            return frozenset().union(*(_members_in(f"{stubs_folder()}/{it}", ()) or () for it in (top, "_" + top)))
        module = python.modules.find(top, Module(importer, ""))
        if top in _TOOLS or (module and is_in_workspace(module.path)):
            return frozenset()
        if not module or module.is_unread or not is_read:
            return None
        return _members_in(module.folder or os.path.splitext(module.path)[0], python.environment.stamp)


def _imported_by(module: Module) -> set[str]:
    return module.file.remembered("imported packages", lambda: set(_IMPORTED.findall(lex(module.text, PYTHON).code)))


@memoised(16_000_000, growth=600)  # a large package has several thousand names
def _members_in(base: str, _stamp: tuple[int, ...]) -> frozenset[str] | None:
    """Of the module or package at a path, less any ending. None if it is too large."""
    files = [it for it in _files_under(base) if it.is_file() and not it.is_symlink() and os.access(it, os.R_OK)]
    if sum(it.stat().st_size for it in files) > _MAX_PACKAGE_BYTES:
        return None
    return frozenset((one or other).decode() for it in files for one, other in _MEMBER.findall(it.read_bytes()))


def _files_under(base: str) -> Iterator[Path]:
    yield from (Path(base + ending) for ending in (".py", ".pyi"))
    for folder, folders, names in os.walk(base):
        folders[:] = [it for it in folders if it not in ("tests", "test", "__pycache__", "locale", "_vendor")]
        yield from (Path(folder, it) for it in names if it.endswith((".py", ".pyi")))
