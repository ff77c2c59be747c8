"""The members of a value: its own, then those that it inherits, spreads or re-exports."""

from collections.abc import Iterator

from moorline_indexer.languages.typed import FOREIGN, UNKNOWN, Declared, Instance, Member, Unknown, Value, Values, union
from moorline_indexer.languages.typescript.builtins import AWAITED, ITEM, is_builtin
from moorline_indexer.languages.typescript.evaluator import Evaluator
from moorline_indexer.languages.typescript.scopes import CLASSES, NAMESPACES, TYPES, bindings_of
from moorline_indexer.languages.typescript.tables import INDEXED, WHOLE_MODULE, Table, table_of

# A type that extends itself with ever new arguments has no end. The largest files of re-exports have fewer parts.
_MAX_ORIGINS = 600


class MemberLookup(Evaluator):
    """The layer of the `Evaluator` that looks behind a dot."""

    def find_member(self, owner: Value, name: str) -> list[Member]:
        """The declarations in the nearest origin that has any: several for overloads, or a getter and a setter."""
        for value, table in self.origins(owner):
            if name in table.names and not isinstance(value, Unknown):
                this = ((None, (owner,)),) if isinstance(owner, Instance) else ()
                return [Member(it, value.generics + this) for it in table.names[name]]
        return []

    def member_values(self, owners: Values, name: str) -> Values:
        return union(self._member_values(owner, name) for owner in owners)

    def item_of(self, owners: Values, index: int | None = None) -> Values:
        """What iterating yields, or what stands at that index of a tuple."""
        return union(self._item(owner, index) for owner in owners)

    def awaited(self, owners: Values) -> Values:
        return union(self._awaited(owner) for owner in owners)

    def is_foreign(self, owners: Values) -> bool:
        """Whether a member that was not found can only be the language's or a library's."""
        origins = (value for owner in owners for value, _ in self.origins(owner))
        marks = [it.is_foreign for it in origins if isinstance(it, Unknown)]
        return bool(marks) and all(marks)

    def origins(self, owner: Value) -> Iterator[tuple[Value, Table]]:
        """The places that a value's members come from, nearest first, each with the members that it spells out."""
        waiting = [owner]
        seen = set[Value]()
        while waiting:
            if (value := waiting.pop()) in seen:
                continue
            seen.add(value)
            if isinstance(value, Unknown) or len(seen) > _MAX_ORIGINS:
                yield value, Table(is_whole=False)
                continue
            table = table_of(value)
            yield value, table
            waiting += reversed(self._under(value, table))

    def bases(self, value: Declared | Instance) -> Values:
        """What a class or an interface extends: as instances for an instance, or else the classes themselves."""
        at = value.at
        if extended := at.child("extends_type_clause"):
            return union(self.evaluate(base, value.generics) for base in extended.children)
        heritage = at.child("class_heritage") if at.type in CLASSES else None
        if heritage is None or (clause := heritage.first) is None or clause.type == "implements_clause":
            return ()
        classes = self.infer(clause.field("value") if clause.type == "extends_clause" else clause, value.generics)
        if isinstance(value, Declared):
            return classes
        return self.constructed(classes, clause, value.generics)

    def _under(self, value: Declared | Instance, table: Table) -> Values:
        at = value.at
        if is_builtin(at) or at.type == "tuple_type":
            return FOREIGN
        parts = [self.module(it) if it.type == "string" else self.infer(it, value.generics) for it in table.spread]
        parts += [self.value_of(name) for name in table.names.get(WHOLE_MODULE, ())]
        return tuple(it for part in (self._merged(value), *parts, self.bases(value)) for it in part)

    def _merged(self, value: Declared | Instance) -> Values:
        """The other interfaces or namespaces of the same name, which are one with it."""
        name = value.at.field("name") if value.at.type in TYPES or value.at.type == "function_declaration" else None
        namesakes = [it.parent for it in next(bindings_of(name.text, name), [])] if name else []
        if isinstance(value, Instance):
            kinds = ("interface_declaration", *CLASSES)
            return tuple(Instance(it, value.generics) for it in namesakes if it.type in kinds)
        return tuple(Declared(it) for it in namesakes if it.type in NAMESPACES or it.type == "enum_declaration")

    def _member_values(self, owner: Value, name: str) -> Values:
        if name == "prototype" and isinstance(owner, Declared):
            return (Instance(owner.at),)
        is_array = isinstance(owner, Instance) and owner.at.text_in("name") == "Array"
        if found := self.find_member(owner, name) or (not is_array and self.find_member(owner, INDEXED)):
            return self.values_of(found)
        return FOREIGN if name not in (ITEM, INDEXED) and self.is_foreign((owner,)) else UNKNOWN

    def _item(self, owner: Value, index: int | None) -> Values:
        if isinstance(owner, Instance) and owner.at.type == "tuple_type":
            parts = owner.at.children if index is None else owner.at.children[index : index + 1]
            return union(self.evaluate(it, owner.generics) for it in parts) or UNKNOWN
        return self._member_values(owner, ITEM)

    def _awaited(self, owner: Value) -> Values:
        if found := self.find_member(owner, AWAITED):
            return self.limit.attempt((AWAITED, owner), lambda: self.awaited(self.values_of(found)), UNKNOWN)
        return UNKNOWN if self.find_member(owner, "then") or owner in FOREIGN else (owner,)
