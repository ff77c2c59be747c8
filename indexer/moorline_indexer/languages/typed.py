"""What the resolvers of languages with declared types share: values, answers, and a limit on their work."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast
from weakref import WeakValueDictionary

from moorline_indexer.languages.interface import Definitions, LanguageResolver, Location
from moorline_indexer.languages.namesakes import as_candidates, namesakes
from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.sources import is_in_workspace

_Result = TypeVar("_Result")
# More alternatives than this say nothing useful, and multiply at every dot.
_MAX_ALTERNATIVES = 16
# Each level takes up to fifteen of Python's thousand frames.
_MAX_DEPTH = 48
# A few tens of milliseconds. Ordinary lookups take under a hundred steps.
_MAX_STEPS = 1_500


@dataclass(frozen=True)
class Unknown:
    """Anything at all. `is_foreign` marks what belongs to the language or a library, and is not read."""

    is_foreign: bool = False


class _Interned:
    """Equal ones are the same object. Nested generics share their parts, so that hashing or comparing them field by
    field would take exponential time."""

    # By hash, since a key that held a file would keep all that the file remembers.
    _alive: ClassVar[WeakValueDictionary[int, Any]] = WeakValueDictionary()
    at: Syntax
    generics: Generics

    def __new__(cls, at: Syntax, generics: Generics = ()) -> Self:
        value = super().__new__(cls)
        value.at = at
        value.generics = generics
        return cast("Self", cls._alive.setdefault(hash((cls, at, generics)), value))


class Declared(_Interned):
    """The thing that a node declares or spells out: a module, a class, a function or an object literal."""


class Instance(_Interned):
    """A value of the type that a node declares or spells out."""


Value = Unknown | Declared | Instance
Values = tuple[Value, ...]  # alternatives; null is left out
# What each type parameter stands for, latest last. The key `None` is for the type `this`.
Generics = tuple[tuple[Syntax | None, Values], ...]

UNKNOWN: Values = (Unknown(),)
FOREIGN: Values = (Unknown(is_foreign=True),)


def union(groups: Iterable[Iterable[Value]]) -> Values:
    values = tuple(dict.fromkeys(value for group in groups for value in group))
    return values if len(values) <= _MAX_ALTERNATIVES else (*values[:_MAX_ALTERNATIVES], *UNKNOWN)


def is_installed(node: Syntax) -> bool:
    """Whether it lies in a library's file."""
    return not is_in_workspace(node.file.path)


class Member(NamedTuple):
    """A declaration, with what the type parameters around it stand for."""

    name: Syntax
    generics: Generics = ()


@dataclass(frozen=True)
class Resolution:
    """Where a name is declared. If nowhere, `is_foreign` says that the workspace cannot be the place."""

    names: tuple[Syntax, ...] = ()
    is_foreign: bool = False


@dataclass(frozen=True)
class MemberList:
    """What can follow a dot."""

    names: frozenset[str] = frozenset()
    is_closed: bool = False  # there can be no others
    implied: frozenset[str] = frozenset()  # they exist, but have no declaration


class TypedResolver(LanguageResolver):
    """A resolver that follows declared types. It also answers for code that is being typed and is in no file yet."""

    dots_reach_functions = True  # a name after an unresolved dot may be a plain function, and not only a member

    def definitions(self, name: Syntax) -> Definitions:
        found = self.resolve(name)
        if found.names or found.is_foreign:
            return Definitions(tuple(dict.fromkeys(map(Location.of_name, found.names))))
        spelled_so = namesakes(self.sources, name, name.text)
        return as_candidates(spelled_so, name, dots_reach_functions=self.dots_reach_functions)

    def member_definitions(self, owner: Location, name: str) -> list[Location]:
        declared = self._declared_at(owner) or self.sources.file(owner.path).root
        return [Location.of_name(it) for it in self._member_of(declared, name)]

    def lacks_member(self, owner: Location, name: str) -> bool:
        declared = self._declared_at(owner) or (not is_in_workspace(owner.path) and self.sources.file(owner.path).root)
        members = self._members_of(declared) if declared else MemberList()
        return members.is_closed and name not in members.names | members.implied

    def word_in_imports(self, path: str) -> str:
        """Where aliases and packages name files, an import need not spell any part of the path."""
        return ""

    def place(self, file: ParsedFile, row: int) -> TreePoint:
        """For code that would stand on this row."""
        offset = file.offset_of(row, 0)
        return TreePoint(file.node_at(offset), offset)

    @abstractmethod
    def resolve(self, name: Syntax) -> Resolution:
        """Where a name in a file is declared."""

    @abstractmethod
    def resolve_at(self, place: TreePoint, expression: str) -> Resolution:
        """For the last name of an expression that is not in the file."""

    @abstractmethod
    def members_at(self, place: TreePoint, expression: str) -> MemberList:
        """What can follow a dot after an expression that is not in the file."""

    @abstractmethod
    def is_bound(self, name: Syntax) -> bool:
        """Whether a bare name is declared or imported."""

    @abstractmethod
    def _members_of(self, owner: Syntax) -> MemberList:
        """Of the type or the value whose declaration `owner` is the name of."""

    @abstractmethod
    def _member_of(self, owner: Syntax, name: str) -> list[Syntax]:
        """The declarations of one of those."""

    def _declared_at(self, owner: Location) -> Syntax | None:
        """The name of a module that is declared by name is a string."""
        if not owner.name:
            return None
        file = self.sources.file(owner.path)
        quoted = file.node_at(file.offset_of(owner.line - 1, owner.column)).parent
        return file.name_at(owner.line, owner.column) or (quoted if quoted.type == "string" else None)


class WorkLimit:
    """Ends a lookup that runs in a circle, or on and on. Each outermost attempt starts afresh."""

    def __init__(self) -> None:
        self._active: set[Hashable] = set()
        self._steps = 0

    def attempt(self, key: Hashable, work: Callable[[], _Result], otherwise: _Result) -> _Result:
        self._steps = self._steps + 1 if self._active else 0
        if key in self._active or len(self._active) >= _MAX_DEPTH or self._steps > _MAX_STEPS:
            return otherwise
        self._active.add(key)
        try:
            return work()
        finally:
            self._active.remove(key)
