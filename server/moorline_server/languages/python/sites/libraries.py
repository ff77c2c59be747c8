"""Whether an object from a library may have a member of some name. Libraries are searched by patterns, for speed."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from moorline_indexer.languages.parsed import grouped
from moorline_indexer.languages.python import stored_names
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.languages.python.typeshed import stubs_folder
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.memo import memoised, memoised_method
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex

# Any program handles objects of these modules' types, whether or not it imports them.
_COMMON = ("builtins", "typing", "types", "io", "re", "collections", "datetime", "pathlib", "os", "logging")
# If these are not installed, little is lost: they give tests a few well-known fixtures and mocks, or no objects.
_TOOLS = frozenset({"pytest", "mock", "hypothesis", "freezegun", "typing_extensions", "_typeshed", "setuptools"})
# The imports of these files are not the program's.
_AUXILIARY = re.compile(r"(?:^|/)(?:(?:tests?|testing|docs?|examples?|benchmarks?|scripts)/|test_|conftest|noxfile)")
# A package of this size is searched in a few hundredths of a second. A larger one counts as unread.
_MAX_PACKAGE_BYTES = 8_000_000
_NOT_THE_LIBRARY = ("tests", "test", "__pycache__", "locale", "_vendor")
_IMPORTED = re.compile(r"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)


class Libraries:
    """The libraries that the workspace imports, searched for one name. Valid until the sources change."""

    def __init__(self, python: PythonResolver, name: str) -> None:
        self._python = python
        self._name = name

    @cached_property
    def is_standard(self) -> bool:
        """Whether a type has it in the parts of the standard library that the workspace uses."""
        standard = self._python.modules.standard_names
        return any(self._has(top, "") for top in (*_COMMON, *self._importers) if top in standard)

    def may_have_it(self, user: Module) -> bool:
        """For an object in `user`. What cannot be read may have anything, if the program or `user` needs it."""
        own = user.file.remembered("imported packages", lambda: set(_IMPORTED.findall(lex(user.text, PYTHON).code)))
        return self._may_be_anywhere or any(self._has(top, os.path.dirname(user.path)) is not False for top in own)

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        imports = stored_names.absolute_imports(self._python.sources.catalog)
        return grouped((module.partition(".")[0], path) for module, path in imports)

    @cached_property
    def _may_be_anywhere(self) -> bool:
        found = ((top, self._has(top, os.path.dirname(paths[0]))) for top, paths in self._importers.items())
        return self.is_standard or any(self._is_needed(top) if has is None else has for top, has in found)

    def _is_needed(self, top: str) -> bool:
        """Whether the program imports a package at the top of a module, and so cannot run without it."""
        paths = (it for it in self._importers[top] if not _AUXILIARY.search(it))
        return any(re.search(rf"(?m)^(?:from|import) {top}\b", self._python.sources.text_of(it)) for it in paths)

    @memoised_method()
    def _has(self, top: str, folder: str) -> bool | None:
        """For a package that is imported in a folder of the workspace. None if it cannot be read."""
        python = self._python
        if top in python.modules.standard_names:
            return _search(stubs_folder(), top, self._name, ())
        module = python.modules.find(top, Module(f"{folder}/_.py".lstrip("/"), ""))
        if module is None or module.is_unread:
            return False if top in _TOOLS else None
        site = os.path.dirname(module.folder or module.path)
        return not is_in_workspace(module.path) and _search(site, top, self._name, python.environment.stamp)


@memoised(1_000_000)
def _search(site: str, top: str, name: str, _stamp: tuple[int, ...]) -> bool | None:
    """Whether a class of a package has the member. None if the package is too large."""
    needle = name.encode()
    member = re.compile(
        rb"(?m)^[ \t]+(?:(?:async )?def %b\(|(?:self\.)?%b *(?::|=(?!=)).*[^,\r\n]\r?$)" % (needle, needle)
    )
    room = _MAX_PACKAGE_BYTES
    for file in (it for stem in (top, "_" + top) for it in _files_of(f"{site}/{stem}")):
        if file.is_file() and not file.is_symlink() and os.access(file, os.R_OK):
            if (room := room - file.stat().st_size) < 0:
                return None
            if needle in (source := file.read_bytes()) and member.search(source):
                return True
    return False


def _files_of(base: str) -> Iterator[Path]:
    yield from (Path(base + ending) for ending in (".py", ".pyi"))
    for folder, folders, names in os.walk(base):
        folders[:] = [it for it in folders if it not in _NOT_THE_LIBRARY]
        yield from (Path(folder, it) for it in names if it.endswith((".py", ".pyi")))
