"""What a Python expression stands for, from definitions, annotations and plain assignments. It never guesses."""

import builtins
from collections.abc import Callable, Hashable

from tree_sitter import Node

from moorline_indexer.languages.python import containers
from moorline_indexer.languages.python.annotations import Annotations
from moorline_indexer.languages.python.classes import Classes
from moorline_indexer.languages.python.fixtures import fixture_for
from moorline_indexer.languages.python.names import Names, Target
from moorline_indexer.languages.python.narrowing import narrowed_to
from moorline_indexer.languages.python.scopes import CAUGHT, COMPREHENSIONS, ENTERED, ITEM, Binding, Module, Scope, Step
from moorline_indexer.languages.python.values import (
    FOREIGN,
    UNKNOWN,
    Builtin,
    BuiltinFunction,
    Class,
    Function,
    Instance,
    ScopePoint,
    Super,
    Unknown,
    Value,
    Values,
    instances_of,
    union,
)
from moorline_indexer.syntax.parsing import text_of

# Deep enough for real chains of calls and aliases, and well inside Python's own limit on recursion.
_MAX_DEPTH = 40
# Any other decorator may make a call return something else than the function does.
_KEEP_THE_RESULT = frozenset({
    "staticmethod", "classmethod", "property", "cached_property", "abstractmethod", "override", "final", "cache",
    "lru_cache", "contextmanager", "asynccontextmanager", "fixture", "deprecated", "wraps",
})  # fmt: skip
# A Django model's field of one of these kinds gives an instance of the model that is its first argument.
_RELATIONS = ("ForeignKey", "OneToOneField")
_BUILT_IN_DESCRIPTORS = ("property", "classmethod", "staticmethod")
# Of a longer list or tuple, only this many items are looked at.
_MAX_ITEMS = 8
_LITERALS = {
    "concatenated_string": "str", "integer": "int", "float": "float", "true": "bool", "false": "bool",
    "dictionary": "dict", "dictionary_comprehension": "dict", "set": "set", "set_comprehension": "set",
}  # fmt: skip


class Inference:
    """The values of expressions and bindings, each worked out once. Valid until the sources change.

    What it keeps is bounded by the parsed files, since `Sources` reports a change whenever it drops one of them.
    """

    def __init__(self, names: Names) -> None:
        self.names = names
        self.annotations = Annotations(self)
        self.classes = Classes(lambda node, binding: self.infer(node, ScopePoint(binding.scope, binding.source)))
        self._known: dict[Hashable, Values] = {}
        self._depth = 0

    def infer(self, node: Node | None, place: ScopePoint) -> Values:
        return self.guarded((node, place), lambda: self._infer(node, place)) if node else UNKNOWN

    def targets(self, node: Node, place: ScopePoint) -> list[Target]:
        """Where a name or an attribute is defined, through any imports."""
        if node.type == "attribute":
            name = text_of(node.child_by_field_name("attribute"))
            owners = self.infer(node.child_by_field_name("object"), place)
            return [target for owner in owners for target in self.member_targets(owner, name)]
        return [target for binding in self._lookup(text_of(node), place) for target in self.names.follow(binding)]

    def member_targets(self, owner: Value, name: str) -> list[Target]:
        match owner:
            case Module():
                return self.names.member(owner, name)
            case (Class() as cls) | Instance(cls) | Super(cls):
                bindings = self.classes.member(cls, name, skip=int(isinstance(owner, Super)))
                return [target for binding in bindings for target in self.names.follow(binding)]
        return []

    def value_of(self, binding: Binding) -> Values:
        return self.guarded(binding, lambda: self._value_of(binding))

    def guarded(self, key: Hashable, work: Callable[[], Values]) -> Values:
        """Remember a result. A cycle, or too deep a chain, is unknown."""
        if key not in self._known:
            if self._depth >= _MAX_DEPTH:
                return UNKNOWN
            self._known[key] = UNKNOWN
            self._depth += 1
            try:
                self._known[key] = work()
            finally:
                self._depth -= 1
        return self._known[key]

    def _infer(self, node: Node, place: ScopePoint) -> Values:
        part = node.child_by_field_name
        parts = [child for child in node.named_children if child.type != "comment"]
        match node.type:
            case "identifier" | "attribute":
                return self._narrowed(node, place) or self._named(node, place)
            case "call":
                return self._call(node, place)
            case "none":
                return ()
            case "string":
                return (Builtin("bytes" if "b" in text_of(parts[0]).lower() else "str"),)
            case "parenthesized_expression" | "boolean_operator":
                return union(self.infer(child, place) for child in parts)
            case "conditional_expression":
                return union(self.infer(child, place) for child in parts[::2])
            case "named_expression":
                return self.infer(part("value"), place)
            case "await":
                return union(_awaited(value) for value in self.infer(parts[-1] if parts else None, place))
            case "subscript":
                return union(self._subscript(value, parts[-1]) for value in self.infer(parts[0], place))
            case "tuple" | "expression_list":
                return (Builtin("tuple", self._items(parts, place)),)
            case "list":
                return (Builtin("list", (union(self._items(parts, place)) or UNKNOWN,)),)
            case kind if kind in COMPREHENSIONS and kind not in _LITERALS:
                item = self.infer(part("body"), ScopePoint(place.scope.child(node), place.at))
                return (Builtin("list" if kind == "list_comprehension" else "iterable", (item,)),)
        return (Builtin(_LITERALS[node.type]),) if node.type in _LITERALS else UNKNOWN

    def _items(self, parts: list[Node], place: ScopePoint) -> tuple[Values, ...]:
        items = tuple(self.infer(part, place) for part in parts[:_MAX_ITEMS])
        return (*items, UNKNOWN) if len(parts) > _MAX_ITEMS else items

    def _named(self, node: Node, place: ScopePoint) -> Values:
        name = text_of(node.child_by_field_name("attribute") or node)
        if node.type == "attribute":
            return union(self._member(owner, name) for owner in self.infer(node.child_by_field_name("object"), place))
        if bindings := self._lookup(name, place):
            # Inside its class's body, `size: int = field()` is still the field.
            is_a_field = bindings[0].scope.is_class and bindings[0].annotation and bindings[0].source
            return union((self._values_of(list(bindings), None), UNKNOWN if is_a_field else ()))
        return (BuiltinFunction(name),) if hasattr(builtins, name) else UNKNOWN

    def _member(self, owner: Value, name: str) -> Values:
        match owner:
            case Builtin():
                return (BuiltinFunction(name, owner),)
            case Unknown():
                return (owner,)
            case Module():
                return self._values_of(self.member_targets(owner, name), None) or FOREIGN
            case (Class() as cls) | Instance(cls) | Super(cls):
                if targets := self.member_targets(owner, name):
                    values = self._values_of(targets, cls)
                    first = targets[0]
                    if isinstance(first, Binding) and first.kind == "variable":
                        return self._as_an_attribute(first, values, cls)
                    return values
                return FOREIGN if self.classes.lineage(cls).has_foreign_base else UNKNOWN
        return UNKNOWN

    def _lookup(self, name: str, place: ScopePoint) -> list[Binding]:
        return self.names.lookup(name, place.scope, place.at) or [it for it in place.assumed if it.name == name]

    def _narrowed(self, node: Node, place: ScopePoint) -> Values:
        tested = narrowed_to(text_of(node), place.at) if place.at and place.scope.parent else None
        if tested is None:
            return ()
        options = tested.named_children if tested.type == "tuple" else [tested]
        return union(self.annotations.read(option, ScopePoint(place.scope, None)) for option in options)

    def _values_of(self, targets: list[Target], owner: Class | None) -> Values:
        """An annotation outweighs what is assigned, unless it says nothing."""
        declared = [target for target in targets if isinstance(target, Binding) and target.annotation]
        if declared and (values := self.value_of(declared[0])) != UNKNOWN:
            # A parameter's name is often used again for what it was turned into.
            later = [it for it in targets if it is not declared[0]] if declared[0].kind == "parameter" else []
            return union((values, *(self._reached(target, owner) for target in later)))
        return union(self._reached(target, owner) for target in targets)

    def _reached(self, target: Target, owner: Class | None) -> Values:
        if isinstance(target, Module):
            return (target,)
        if target.kind != "function" or owner is None:
            return self.value_of(target)
        function = Function(target, owner)
        return self._returned(function) if any("property" in name for name in target.decorators) else (function,)

    def _as_an_attribute(self, variable: Binding, assigned: Values, cls: Class) -> Values:
        """A class variable as it is seen through `cls`, where `__get__` or a metaclass may step in."""
        source = variable.source
        lineage = self.classes.lineage(cls)
        if source and variable.name[0] != "_" and any(it.binding.name == "Enum" for it in lineage.classes[1:]):
            return (Instance(cls),)
        arguments = source.child_by_field_name("arguments") if source and source.type == "call" else None
        if source and arguments and text_of(source.child_by_field_name("function")).endswith(_RELATIONS):
            related = (self.annotations.read(it, ScopePoint.of(variable)) for it in arguments.named_children[:1])
            return union((*related, UNKNOWN))
        may_be_replaced = not variable.annotation and not lineage.is_whole
        return union((*map(self._got_from, assigned), UNKNOWN if may_be_replaced else ()))

    def _got_from(self, value: Value) -> Values:
        if isinstance(value, Instance) and self.classes.member(value.of, "__get__"):
            return union((self._special(value, "__get__"), UNKNOWN))
        return UNKNOWN if isinstance(value, Builtin) and value.name in _BUILT_IN_DESCRIPTORS else (value,)

    def _value_of(self, binding: Binding) -> Values:
        if binding.kind in ("class", "function"):
            return (Class(binding) if binding.kind == "class" else Function(binding),)
        if binding.imported:
            return self._values_of(self.names.follow(binding), None) or FOREIGN
        place = ScopePoint.of(binding)
        if binding.annotation and not binding.steps:
            values = self.annotations.read(binding.annotation, ScopePoint(place.scope, None))
            if values != UNKNOWN and binding.kind != "parameter":
                return union((values, self._constructed(binding.source, place)))
            if binding.kind == "parameter" or "Any" in text_of(binding.annotation):
                return values
        if binding.kind == "parameter":
            return self._parameter(binding)
        values = self.infer(binding.source, place)
        for step in binding.steps:
            values = union([self._step(value, step) for value in values])
        return union((values, UNKNOWN)) if binding.name in binding.scope.module.given_attributes else values

    def _constructed(self, source: Node | None, place: ScopePoint) -> Values:
        """`app: Flask = LocalProxy(...)` has the members of both classes."""
        callee = source.child_by_field_name("function") if source else None
        return tuple(Instance(it) for it in self.infer(callee, place) if isinstance(it, Class))

    def _parameter(self, binding: Binding) -> Values:
        if fixture := fixture_for(binding, self.names):
            return self._provided_by(fixture)
        method = binding.scope.binding
        owner = binding.scope.parent
        if not (method and owner and owner.is_class and owner.binding) or binding is not binding.scope.parameters[0]:
            return UNKNOWN
        if "staticmethod" in method.decorators or binding.steps:
            return UNKNOWN
        takes_class = "classmethod" in method.decorators or method.name in ("__new__", "__init_subclass__")
        return (Class(owner.binding) if takes_class else Instance(Class(owner.binding)),)

    def _provided_by(self, fixture: Binding) -> Values:
        values = union(_awaited(value, or_itself=True) for value in self._returned(Function(fixture)))
        return union(self._step(value, ITEM) for value in values) if fixture.body.contents.yields else values

    def _step(self, value: Value, step: Step) -> Values:
        if isinstance(value, Unknown):
            return (value,)
        if step == CAUGHT:
            caught = containers.items_of(value) if isinstance(value, Builtin) and value.name == "tuple" else (value,)
            return instances_of(caught)
        if isinstance(value, Builtin):
            if isinstance(step, int):
                return UNKNOWN if value.name in containers.MAPPINGS else containers.subscript_of(value, step)
            return containers.items_of(value) if step in (ITEM, ENTERED) else UNKNOWN
        if step == ENTERED:
            entered = self._special(value, "__enter__") or self._special(value, "__aenter__")
            return union(_awaited(result, or_itself=True) for result in entered) or UNKNOWN
        iterators = self._special(value, "__iter__") if step == ITEM else ()
        return union(containers.items_of(it) if isinstance(it, Builtin) else UNKNOWN for it in iterators) or UNKNOWN

    def _subscript(self, value: Value, index: Node) -> Values:
        if isinstance(value, Builtin):
            position = int(text_of(index)) if text_of(index).isdecimal() and len(text_of(index)) < 4 else None
            return (value,) if index.type == "slice" else containers.subscript_of(value, position)
        return (self._special(value, "__getitem__") or UNKNOWN) if isinstance(value, Instance) else (value,)

    def _special(self, value: Value, name: str) -> Values:
        """What a special method of the value, such as `__enter__`, returns."""
        methods = self._member(value, name) if isinstance(value, Instance) else ()
        return union(self._returned(method) for method in methods if isinstance(method, Function))

    def _call(self, node: Node, place: ScopePoint) -> Values:
        callee = node.child_by_field_name("function")
        listed = node.child_by_field_name("arguments")
        arguments = [] if not listed else listed.named_children if listed.type == "argument_list" else [listed]
        first = arguments[0] if arguments else None
        name = text_of(callee)
        if name == "super" and (cls := place.enclosing_class()):
            return (Super(cls),)
        if name in ("cast", "typing.cast", "t.cast") and first:
            return self.annotations.read(first, place)
        if name in ("copy", "deepcopy", "copy.copy", "copy.deepcopy", "replace", "dataclasses.replace") and first:
            return self.infer(first, place)
        return union(self._result(value, first, place) for value in self.infer(callee, place))

    def _result(self, callee: Value, first: Node | None, place: ScopePoint) -> Values:
        match callee:
            case Class():
                return (Instance(callee),)
            case Function():
                return self._returned(callee)
            case Instance():
                return self._special(callee, "__call__") or UNKNOWN
            case BuiltinFunction():
                return containers.result_of(
                    callee,
                    lambda: self.infer(first, place),
                    lambda: union(self._step(value, ITEM) for value in self.infer(first, place)),
                )
        return (callee,) if isinstance(callee, Unknown) else UNKNOWN

    def _returned(self, function: Function) -> Values:
        body = function.binding.body
        text = body.node.text or b""
        yields = body.contents.yields
        if annotation := body.return_type:
            values = self.annotations.read(annotation, ScopePoint(function.binding.scope, None), function.owner)
        elif yields:
            values = (Builtin("iterable", (union(self._yielded_by(it, body, function.owner) for it in yields),)),)
        elif b"yield" in text and not body.contents.returns:
            values = UNKNOWN
        else:
            values = union(self._returned_by(node, body, function.owner) for node in body.contents.returns) or UNKNOWN
        if text.startswith(b"async") and not yields:
            values = (Builtin("awaitable", (values,)),)
        return values if _KEEP_THE_RESULT.issuperset(function.binding.decorators) else union((values, UNKNOWN))

    def _yielded_by(self, node: Node, body: Scope, owner: Class | None) -> Values:
        values = union(self._returned_by(child, body, owner) for child in node.named_children[:1])
        is_delegated = any(child.type == "from" for child in node.children)
        return union(self._step(value, ITEM) for value in values) if is_delegated else values

    def _returned_by(self, node: Node, body: Scope, owner: Class | None) -> Values:
        if owner and (text_of(node) == "self" or text_of(node).startswith("cls(")):
            return (Instance(owner),)
        return self.infer(node, ScopePoint(body, node))


def _awaited(value: Value, *, or_itself: bool = False) -> Values:
    if isinstance(value, Builtin) and value.name == "awaitable":
        return value.argument(0)
    return (value,) if or_itself or isinstance(value, Unknown) else UNKNOWN
