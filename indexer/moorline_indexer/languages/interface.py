"""The interface of a language's resolver: all that the graph and search may know of a language."""

from __future__ import annotations

import posixpath
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from moorline_indexer.languages import roles
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.sources import Change, Sources
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import module_path_of
from moorline_indexer.syntax.outline import Symbol


@dataclass(frozen=True)
class Location:
    """Where a name stands. A module has no name of its own, so `Location(path)` is the start of its file."""

    path: str
    line: int = 1  # from 1
    column: int = 0  # in characters, from 0
    name: str = ""

    @classmethod
    def of_symbol(cls, path: str, symbol: Symbol) -> Location:
        return cls(path, symbol.line, symbol.column, symbol.name)

    @classmethod
    def of_name(cls, name: Syntax) -> Location:
        """A name may be quoted. The root of a file stands for its module."""
        if name.type == "program":
            return cls(name.file.path)
        line, column = name.position
        text = name.text.strip("\"'")
        return cls(name.file.path, line, column + name.text.find(text), text)


@dataclass(frozen=True)
class Definitions:
    """Where a name leads. Candidates only have its name, and are given where it could not be resolved."""

    exact: tuple[Location, ...] = ()
    candidates: tuple[Location, ...] = ()  # likeliest first

    @property
    def places(self) -> tuple[Location, ...]:
        return self.exact or self.candidates


@dataclass(frozen=True)
class EnvironmentReport:
    """Where one language's installed libraries were found, worded for the user."""

    language: str
    status: Literal["ok", "note", "problem"]
    message: str
    path: Path | None = None


@dataclass(frozen=True)
class Release:
    """An installed package, or a language's standard library, whose version may be unknown."""

    name: str
    version: str
    is_standard: bool = False

    def __str__(self) -> str:
        return f"{self.name} {self.version}".rstrip()


class LanguageResolver(Protocol):
    """Resolves the names of one folder's languages, for one thread. A subclass must write the two abstract methods."""

    sources: Sources
    is_exact: bool = True  # false if it matches names by their spelling alone
    constructor: str = ""  # the method that makes an instance, which is never reached through a base's
    doubt_about_subclasses: str = ""  # why a type may have subtypes that do not name it
    unnamed_export: str = ""  # the name under which any file may export something, and which so names nothing
    variables_hold_code: bool = False  # a call that lies in no function counts as made by the variable around it

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.refresh(Change.INDEX)

    def refresh(self, change: Change) -> None:
        """Drop what the change has outdated, and make it anew. Also called once at the start."""
        return

    @abstractmethod
    def definitions(self, name: Syntax) -> Definitions:
        """Which definitions a name stands for. The name of a definition stands for itself."""

    @abstractmethod
    def leads_to(self, importer: str, imported: Import, path: str) -> bool:
        """Whether an import of the file `importer` names the file at `path`."""

    def go_to(self, name: Syntax) -> tuple[Location, ...]:
        """Where an editor's "go to definition" leads."""
        return self.definitions(name).places

    def member_definitions(self, owner: Location, name: str) -> list[Location]:
        """For a member of the module or the type that is defined at `owner`, which may inherit or re-export it."""
        return []

    def lacks_member(self, owner: Location, name: str) -> bool:
        """Whether all the members of a module or a type are known, and this is none of them."""
        return False

    def role_of(self, name: Syntax) -> str:
        """What a name does where it stands: `call`, `import`, `base` or `use`."""
        return roles.role_of(name)

    def may_be_ours(self, name: Syntax, found: Definitions, *, is_member: bool) -> bool:
        """Whether a name with no exact definition could still be the workspace's own, of a member or not."""
        return bool(found.candidates)

    def is_private(self, target: Location, symbol: Symbol | None) -> bool:
        """Whether only its own file can name a definition. A parameter or a local variable has no symbol."""
        if symbol:
            return symbol.is_local
        name = self.sources.file(target.path).name_at(target.line, target.column)
        around = name.ancestors() if name and name.type == "identifier" else ()
        return any("func" in it.type or "method" in it.type for it in around)

    def is_implemented_unnamed(self, method: Symbol) -> bool:
        """Whether a method belongs to an interface that types implement without naming it."""
        return False

    def behind_alias(self, target: Location) -> tuple[Location, ...]:
        """What a call of this definition reaches: another one, if it is only a second name for that."""
        return (target,)

    def exported_names(self, target: Location, imports: Callable[[], list[Import]]) -> list[str]:
        """The other names under which a definition leaves its file. `imports` gives the imports of that file."""
        return []

    def word_in_imports(self, path: str) -> str:
        """A word that every import of a file spells, or nothing. It narrows the search for importers."""
        return posixpath.basename(module_path_of(path))

    def has_library_name(self, name: str) -> bool:
        """Whether the language itself, or an installed library, has the name."""
        return False

    def library_modules(self, name: str) -> list[Location]:
        """The installed module that an import of this name would give."""
        return []

    def release_of(self, path: str) -> Release | None:
        """For a library's file."""
        return None

    @staticmethod
    def report_environment(root: Path, chosen: Path | None) -> EnvironmentReport | None:
        """None for a language whose installed libraries are not read."""
        return None

    @staticmethod
    def read_libraries(root: Path, chosen: Path | None) -> None:
        """Read ahead what lookups will need of installed libraries. Called on a thread of its own."""
        return
