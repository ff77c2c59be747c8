"""The members of a value: its own, then those that it inherits, spreads or re-exports."""

from collections.abc import Iterator
from functools import reduce

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import (
    FOREIGN,
    UNKNOWN,
    Declared,
    Instance,
    Member,
    Unknown,
    Value,
    Values,
    is_installed,
    union,
)
from moorline_indexer.languages.typescript.builtins import AWAITED, ITEM, container, is_builtin
from moorline_indexer.languages.typescript.evaluator import Evaluator
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    NAMESPACES,
    ambient_in,
    bindings_of,
    is_javascript,
    key_of,
    type_parameters_of,
)
from moorline_indexer.languages.typescript.tables import INDEXED, NUMBERED, WHOLE_MODULE, Table, table_of

_NEVER_THE_LANGUAGES = CLASSES | {"enum_declaration", "function_declaration", "function_signature"}
_MERGING = _NEVER_THE_LANGUAGES | NAMESPACES | {"interface_declaration"}
# A type that extends itself with ever new arguments has no end. The largest files of re-exports have fewer parts.
_MAX_ORIGINS = 600


class MemberLookup(Evaluator):
    """The layer of the `Evaluator` that looks behind a dot."""

    def find_member(self, owner: Value, name: str, *, as_declared: bool = False) -> list[Member]:
        """The declarations in the nearest origin that has any: several for overloads, or a getter and a setter.

        `as_declared` passes over the short forms in builtins.d.ts.
        """
        for value, table in self.origins(owner):
            if name in table.names and not isinstance(value, Unknown) and not (as_declared and is_builtin(value.at)):
                this = ((None, (owner,)),) if isinstance(owner, Instance) else ()
                others = self._merged(value) if is_installed(value.at) else ()
                parts = dict.fromkeys([value, *(it for it in others if isinstance(it, Declared | Instance))])
                found = ((it, part) for part in parts for it in table_of(part).names.get(name, ()))
                return [Member(it, part.generics + this) for it, part in found if part == value or not is_builtin(it)]
        return []

    def member_values(self, owners: Values, name: str) -> Values:
        """Of the parts of a union or an intersection, one that surely lacks the member says nothing of its type."""
        groups = [(owner, self._member_values(owner, name)) for owner in owners]
        known = [values for owner, values in groups if values not in (UNKNOWN, FOREIGN) or not self._lacks(owner, name)]
        return union(known or (values for _, values in groups))

    def item_of(self, owners: Values, index: int | None = None) -> Values:
        """What iterating yields, or what stands at that index of a tuple."""
        return union(self._item(owner, index) for owner in owners)

    def awaited(self, owners: Values) -> Values:
        return union(self._awaited(owner) for owner in owners)

    def is_foreign(self, owners: Values) -> bool:
        """Whether a member that was not found can only be the language's or a library's."""
        origins = [value for owner in owners for value, _ in self.origins(owner)]
        marks = [it.is_foreign for it in origins if isinstance(it, Unknown)]
        return all(marks) and any(isinstance(it, Unknown) or is_installed(it.at) for it in origins)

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
            yield value, table_of(value)
            merged = [it for it in self._merged(value) if it not in seen]
            seen.update(merged)
            yield from ((it, Table(is_whole=False) if isinstance(it, Unknown) else table_of(it)) for it in merged)
            parts = (it for it in (value, *merged) if not isinstance(it, Unknown))
            waiting += reversed([it for part in parts for it in self._under(part)])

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

    def _under(self, value: Declared | Instance) -> Values:
        if value.at.type == "tuple_type":
            return container("Array", self._item(value, None))
        table = table_of(value)
        parts = [self.module(it) if it.type == "string" else self.infer(it, value.generics) for it in table.spread]
        parts += [self.value_of(name) for name in table.names.get(WHOLE_MODULE, ())]
        return tuple(it for part in (*parts, self.bases(value)) for it in part)

    def _merged(self, value: Declared | Instance) -> Values:
        """The interfaces or namespaces of the same name, which are one with it. Unknown stands for any not at hand."""
        if value.at.type not in _MERGING or not (name := value.at.field("name")):
            return ()
        names, is_whole = self.limit.attempt(("merged", name), lambda: self._namesakes(name), ([name], False))
        parts = [it.parent for it in names]
        unread = () if is_whole else FOREIGN
        if isinstance(value, Declared):
            return (*(Declared(it) for it in parts if it.type in NAMESPACES or it.type == "enum_declaration"), *unread)
        kinds = ("interface_declaration", *CLASSES)
        return (*(_with_the_same_arguments(it, value) for it in parts if it.type in kinds), *unread)

    def _namesakes(self, name: Syntax) -> tuple[list[Syntax], bool]:
        """The declarations that are merged with one, and whether those are all."""
        found = [*next(bindings_of(name.text, name), [])]
        if is_javascript(name) or name.file.language.template:
            return found, True
        ambient = self.ambient
        home = name.file.root.derived(ambient_in).get(key_of(name), {}).get(name)
        found += ambient.declared(key_of(name), home) if home else []
        is_whole = not (home or is_installed(name)) or ambient.survey.is_whole
        if home and not home.module:
            return found, is_whole and (ambient.survey.has_language or name.parent.type in _NEVER_THE_LANGUAGES)
        for added, path in ambient.additions(name.text, is_installed(name) or home is not None).items():
            owners = reduce(self.member_values, added.namespaces, self.module_named(added.module, path))
            originals = self.member_targets(owners, name.text).names
            if added == home or not set(found).isdisjoint(originals):
                found += [*originals, *ambient.declared(name.text, added)]
                is_whole &= bool(originals)
        return found, is_whole

    def _lacks(self, owner: Value, name: str) -> bool:
        return all(table.is_whole and name not in table.names for _, table in self.origins(owner))

    def _member_values(self, owner: Value, name: str) -> Values:
        if name == "prototype" and isinstance(owner, Declared):
            return (Instance(owner.at),)
        keys = dict.fromkeys([name, *([NUMBERED] if name in (ITEM, INDEXED) else []), INDEXED])
        if found := next(filter(None, (self.find_member(owner, key) for key in keys)), None):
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


def _with_the_same_arguments(declaration: Syntax, value: Instance) -> Instance:
    """Each of the merged declarations has type parameters of its own."""
    renamed = dict(zip(type_parameters_of(value.at), type_parameters_of(declaration), strict=False))
    return Instance(declaration, tuple((key and renamed.get(key, key), given) for key, given in value.generics))
