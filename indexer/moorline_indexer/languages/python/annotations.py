"""What a value is, given its type annotation."""

from collections.abc import Callable, Hashable
from typing import Protocol

from tree_sitter import Node

from moorline_indexer.languages.python.containers import ANNOTATED_CONTAINERS
from moorline_indexer.languages.python.names import Names, Target
from moorline_indexer.languages.python.parsing import parse_expression
from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.languages.python.values import (
    UNKNOWN,
    Builtin,
    Class,
    Instance,
    ScopePoint,
    Values,
    instances_of,
    union,
)
from moorline_indexer.syntax.parsing import text_of

# `X[T]` is a `T`, for each of these.
_TRANSPARENT = ("Optional", "ClassVar", "Final", "Annotated", "Required", "NotRequired", "ReadOnly", "InitVar")
# These name no class whose members could be listed.
_SAYS_NOTHING = ("Any", "object", "Callable", "Literal", "TypeAlias", "Final", "ClassVar", "TypeGuard")


class Evaluator(Protocol):
    """What annotations need of inference, which in turn reads annotations."""

    names: Names

    def infer(self, node: Node | None, place: ScopePoint) -> Values: ...
    def targets(self, node: Node, place: ScopePoint) -> list[Target]: ...
    def guarded(self, key: Hashable, work: Callable[[], Values]) -> Values: ...


class Annotations:
    """Reads annotations, their aliases and their type arguments. Valid as long as its evaluator."""

    def __init__(self, inference: Evaluator) -> None:
        self._inference = inference

    def read(self, node: Node, place: ScopePoint, owner: Class | None = None) -> Values:
        """`owner` is what `Self` stands for."""
        return self._inference.guarded(("annotation", node, place, owner), lambda: self._read(node, place, owner))

    def _read(self, node: Node, place: ScopePoint, owner: Class | None) -> Values:
        parts = [child for child in node.named_children if child.type != "comment"]
        match node.type:
            case "none":
                return ()
            case "type" | "parenthesized_expression" | "union_type" | "binary_operator":
                return union(self.read(part, place, owner) for part in parts)
            case "string":
                inner = parse_expression(text_of(node).strip("\"'"))
                return self.read(inner, place, owner) if inner else UNKNOWN
            case "generic_type":
                return self._generic(parts[0], parts[-1].named_children, place, owner)
            case "subscript":
                return self._generic(parts[0], parts[1:], place, owner)
            case "identifier" | "attribute":
                return self._named(node, place, owner)
        return UNKNOWN

    def _named(self, node: Node, place: ScopePoint, owner: Class | None) -> Values:
        name = text_of(node).rpartition(".")[2]
        if name == "Self":
            owner = owner or place.enclosing_class()
            return (Instance(owner),) if owner else UNKNOWN
        if self._is_typings(node, place):
            if name in _SAYS_NOTHING:
                return UNKNOWN
            if name in ANNOTATED_CONTAINERS:
                return (Builtin(ANNOTATED_CONTAINERS[name]),)
        aliases = [it for it in self._inference.targets(node, place) if isinstance(it, Binding) and it.source]
        if aliases and all(alias.kind == "variable" for alias in aliases):
            return union(self._alias(alias, owner) for alias in aliases)
        return instances_of(self._inference.infer(node, place))

    def _alias(self, alias: Binding, owner: Class | None) -> Values:
        node = alias.source
        place = ScopePoint.of(alias)
        if node and node.type == "call" and text_of(node.child_by_field_name("function")).endswith("TypeVar"):
            arguments = node.child_by_field_name("arguments")
            keywords = arguments.named_children if arguments else []
            bounds = [part for part in keywords if text_of(part.child_by_field_name("name")) == "bound"]
            node = bounds[0].child_by_field_name("value") if bounds else None
            return (*self.read(node, place, owner), *UNKNOWN) if node else UNKNOWN
        return self.read(node, place, owner) if node else UNKNOWN

    def _generic(self, head: Node, arguments: list[Node], place: ScopePoint, owner: Class | None) -> Values:
        name = text_of(head).rpartition(".")[2]
        arguments = [argument for argument in arguments if argument.type != "comment"]
        if not arguments or not self._is_typings(head, place):
            return self.read(head, place, owner)
        if name in _TRANSPARENT:
            return self.read(arguments[0], place, owner)
        if name in ("type", "Type"):
            values = self.read(arguments[0], place, owner)
            return union((value.of,) if isinstance(value, Instance) else UNKNOWN for value in values)
        if name == "Union":
            return union(self.read(argument, place, owner) for argument in arguments)
        if name == "Coroutine":
            return (Builtin("awaitable", (self.read(arguments[-1], place, owner),)),)
        if name in ANNOTATED_CONTAINERS:
            held = tuple(self.read(part, place, owner) for part in arguments if text_of(part) != "...")
            return (Builtin(ANNOTATED_CONTAINERS[name], held),)
        return self.read(head, place, owner)

    def _is_typings(self, node: Node, place: ScopePoint) -> bool:
        """False where the workspace has its own `Task` or `Sequence`."""
        bindings = self._inference.names.lookup(text_of(node).partition(".")[0], place.scope, None)
        modules = [binding.imported.module.partition(".")[0] if binding.imported else "" for binding in bindings]
        standard = ("typing", "typing_extensions", "collections", "contextlib", "asyncio", "dataclasses")
        return not bindings or any(module in standard for module in modules)
