"""What an expression may stand for. `None` is left out, so an empty tuple means "None or nothing"."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.languages.python.scopes import Binding, Module, Scope
from moorline_indexer.languages.typed import Unknown as Unknown


@dataclass(frozen=True)
class Class:
    """A class itself."""

    binding: Binding


@dataclass(frozen=True)
class Instance:
    """An object of a class, or of one of its subclasses."""

    of: Class


@dataclass(frozen=True)
class Function:
    """A function or a method that has source."""

    binding: Binding
    owner: Class | None = None  # the class that it was reached through


@dataclass(frozen=True)
class Super:
    """What `super()` gives in a method of a class."""

    of: Class


@dataclass(frozen=True)
class Builtin:
    """An instance of a built-in or abstract container type, with what it holds."""

    name: str
    arguments: tuple[Values, ...] = ()

    def argument(self, index: int) -> Values:
        return self.arguments[index] if index < len(self.arguments) else UNKNOWN


@dataclass(frozen=True)
class BuiltinFunction:
    """A built-in function or class, or a method of `owner`."""

    name: str
    owner: Builtin | None = None


@dataclass(frozen=True)
class ScopePoint:
    """Where an expression is evaluated. `at` is a node of the scope's own tree; the expression's need not be."""

    scope: Scope
    at: Node | None
    assumed: tuple[Binding, ...] = ()  # imports that the file does not have yet

    @classmethod
    def of(cls, binding: Binding) -> ScopePoint:
        """Where a binding's value is evaluated. A parameter's default belongs to the scope around its function."""
        if binding.kind == "parameter" and binding.scope.parent:
            return cls(binding.scope.parent, None)
        return cls(binding.scope, binding.source or binding.node)

    def enclosing_class(self) -> Class | None:
        scope: Scope | None = self.scope
        while scope and not scope.is_class:
            scope = scope.parent
        return Class(scope.binding) if scope and scope.binding else None


Value = Unknown | Module | Class | Instance | Function | Super | Builtin | BuiltinFunction
Values = tuple[Value, ...]

UNKNOWN: Values = (Unknown(),)
FOREIGN: Values = (Unknown(is_foreign=True),)
# More alternatives than this say nothing useful, and multiply at every dot.
_MAX_ALTERNATIVES = 8


def union(groups: Iterable[Iterable[Value]]) -> Values:
    values = tuple(dict.fromkeys(value for group in groups for value in group))
    return values if len(values) <= _MAX_ALTERNATIVES else (*values[:_MAX_ALTERNATIVES], *UNKNOWN)


def instances_of(classes: Values) -> Values:
    return union([map(_instance_of, classes)])


def _instance_of(value: Value) -> Value:
    match value:
        case Class():
            return Instance(value)
        case BuiltinFunction(name, None) if name not in ("object", "type"):
            return Builtin(name)
    return value if isinstance(value, Unknown) else Unknown()
