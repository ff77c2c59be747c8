"""What the resolvers of TypeScript and Go share: their values, their answers, and the limit on their work."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from moorline_indexer.languages.parsed import ParsedFile, Place, Syntax

_Result = TypeVar("_Result")
# More alternatives than this say nothing useful, and multiply at every dot.
_MAX_ALTERNATIVES = 16
# Each level takes up to fifteen of Python's thousand frames.
_MAX_DEPTH = 48
# A few tens of milliseconds. Ordinary lookups take under a hundred steps.
_MAX_STEPS = 1_500


@dataclass(frozen=True)
class Unknown:
    """Anything at all. `is_foreign` marks what belongs to the language or to a library, which are not read."""

    is_foreign: bool = False


@dataclass(frozen=True)
class Declared:
    """The thing that a node declares or spells out: a module, a class, a function or an object literal."""

    at: Syntax
    generics: Generics = ()


@dataclass(frozen=True)
class Instance:
    """A value of the type that a node declares or spells out."""

    at: Syntax
    generics: Generics = ()


Value = Unknown | Declared | Instance
Values = tuple[Value, ...]  # alternatives; null is left out
# What each type parameter stands for, latest last. The key `None` is for the type `this`.
Generics = tuple[tuple[Syntax | None, Values], ...]

UNKNOWN: Values = (Unknown(),)
FOREIGN: Values = (Unknown(is_foreign=True),)


def union(groups: Iterable[Iterable[Value]]) -> Values:
    values = tuple(dict.fromkeys(value for group in groups for value in group))
    return values if len(values) <= _MAX_ALTERNATIVES else (*values[:_MAX_ALTERNATIVES], *UNKNOWN)


def unknown_like(values: Values) -> Values:
    """What comes of a library's value is taken to be the library's too."""
    return FOREIGN if values == FOREIGN else UNKNOWN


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


class TypedResolver(Protocol):
    """The resolver of one language, for one state of the workspace."""

    def resolve(self, name: Syntax) -> Resolution: ...

    def place(self, file: ParsedFile, row: int) -> Place:
        """For code that would stand on this row."""

    def resolve_at(self, place: Place, expression: str) -> Resolution:
        """For the last name of an expression that is not in the file."""

    def members_at(self, place: Place, expression: str) -> MemberList: ...

    def members_of(self, owner: Syntax) -> MemberList:
        """Of the type or the value whose declaration `owner` is the name of."""

    def member_of(self, owner: Syntax, name: str) -> Resolution:
        """For one of those."""

    def is_bound(self, name: Syntax) -> bool:
        """Whether a bare name is declared or imported."""

    def imports(self, importer: str, module: str, path: str) -> bool:
        """Whether `module`, as `importer` spells it, leads to the file at `path`."""


class Budget:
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
