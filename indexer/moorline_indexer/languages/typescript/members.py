"""The members of a value: its own, then those that it inherits, spreads or re-exports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import (
    FOREIGN,
    UNKNOWN,
    Declared,
    Generics,
    Instance,
    Unknown,
    Value,
    Values,
    union,
)
from moorline_indexer.languages.typescript.builtins import AWAITED, ITEM, is_builtin
from moorline_indexer.languages.typescript.scopes import CLASSES, NAMESPACES, TYPES, bindings_of
from moorline_indexer.languages.typescript.tables import (
    INDEXED,
    WHOLE_MODULE,
    Table,
    exports,
    instance_members,
    static_members,
)

if TYPE_CHECKING:
    from moorline_indexer.languages.typescript.inference import Inference

# A type that extends itself with ever new arguments has no end. The largest files of re-exports have fewer parts.
_MAX_LAYERS = 600


class Member(NamedTuple):
    """A declaration, with what the type parameters around it stand for."""

    name: Syntax
    generics: Generics = ()


class Layer(NamedTuple):
    """One of the places that a value's members come from."""

    value: Value
    table: Table


class MemberLookup:
    """The part of `Inference` that looks behind a dot."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def find(self, owner: Value, name: str) -> list[Member]:
        """The declarations in the nearest layer that has any: several for overloads, or a getter and a setter."""
        for value, table in self.layers(owner):
            if name in table.names and not isinstance(value, Unknown):
                this: Generics = ((None, (owner,)),) if isinstance(owner, Instance) else ()
                return [Member(it, value.generics + this) for it in table.names[name]]
        return []

    def values(self, owners: Values, name: str) -> Values:
        return union(self._values(owner, name) for owner in owners)

    def item(self, owners: Values, index: int | None = None) -> Values:
        """What iterating yields, or what stands at that index of a tuple."""
        return union(self._item(owner, index) for owner in owners)

    def awaited(self, owners: Values) -> Values:
        return union(self._awaited(owner) for owner in owners)

    def is_foreign(self, owners: Values) -> bool:
        """Whether a member that was not found can only be the language's or a library's."""
        layers = (layer.value for owner in owners for layer in self.layers(owner))
        marks = [it.is_foreign for it in layers if isinstance(it, Unknown)]
        return bool(marks) and all(marks)

    def layers(self, owner: Value) -> Iterator[Layer]:
        waiting = [owner]
        seen = set[Value]()
        while waiting:
            if (value := waiting.pop()) in seen:
                continue
            seen.add(value)
            if isinstance(value, Unknown) or len(seen) > _MAX_LAYERS:
                yield Layer(value, Table(is_whole=False))
                continue
            is_module = value.at.type == "program" or value.at.type in NAMESPACES
            read = exports if is_module else instance_members if isinstance(value, Instance) else static_members
            yield Layer(value, table := value.at.derived(read))
            waiting += reversed(self._under(value, table))

    def bases(self, value: Declared | Instance) -> Values:
        """What a class or an interface extends: as instances for an instance, or else the classes themselves."""
        inference = self._inference
        at = value.at
        if extended := at.child("extends_type_clause"):
            return union(inference.annotations.evaluate(base, value.generics) for base in extended.children)
        heritage = at.child("class_heritage") if at.type in CLASSES else None
        if heritage is None or (clause := heritage.first) is None or clause.type == "implements_clause":
            return ()
        classes = inference.infer(clause.field("value") if clause.type == "extends_clause" else clause, value.generics)
        if isinstance(value, Declared):
            return classes
        return inference.calls.constructed(classes, clause, value.generics)

    def _under(self, value: Declared | Instance, table: Table) -> Values:
        inference = self._inference
        at = value.at
        if is_builtin(at) or at.type == "tuple_type":
            return FOREIGN
        parts = [
            inference.module(it) if it.type == "string" else inference.infer(it, value.generics) for it in table.spread
        ]
        parts += [inference.value_of(name) for name in table.names.get(WHOLE_MODULE, ())]
        return tuple(it for part in (self._merged(value), *parts, self.bases(value)) for it in part)

    def _merged(self, value: Declared | Instance) -> Values:
        """The other interfaces or namespaces of the same name, which are one with it."""
        name = value.at.field("name") if value.at.type in TYPES or value.at.type == "function_declaration" else None
        namesakes = [it.parent for it in next(bindings_of(name.text, name), [])] if name else []
        if isinstance(value, Instance):
            kinds = ("interface_declaration", *CLASSES)
            return tuple(Instance(it, value.generics) for it in namesakes if it.type in kinds)
        return tuple(Declared(it) for it in namesakes if it.type in NAMESPACES or it.type == "enum_declaration")

    def _values(self, owner: Value, name: str) -> Values:
        if name == "prototype" and isinstance(owner, Declared):
            return (Instance(owner.at),)
        is_array = isinstance(owner, Instance) and owner.at.text_in("name") == "Array"
        if found := self.find(owner, name) or (not is_array and self.find(owner, INDEXED)):
            return self._inference.values_of(found)
        return FOREIGN if name not in (ITEM, INDEXED) and self.is_foreign((owner,)) else UNKNOWN

    def _item(self, owner: Value, index: int | None) -> Values:
        if isinstance(owner, Instance) and owner.at.type == "tuple_type":
            parts = owner.at.children if index is None else owner.at.children[index : index + 1]
            return union(self._inference.annotations.evaluate(it, owner.generics) for it in parts) or UNKNOWN
        return self._values(owner, ITEM)

    def _awaited(self, owner: Value) -> Values:
        if found := self.find(owner, AWAITED):
            return self._inference.limit.attempt(
                (AWAITED, owner), lambda: self.awaited(self._inference.values_of(found)), UNKNOWN
            )
        return UNKNOWN if self.find(owner, "then") or owner in FOREIGN else (owner,)
