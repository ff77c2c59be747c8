"""A class's bases in Python's order, and where among them a member is defined."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.languages.python.containers import member_names
from moorline_indexer.languages.python.scopes import Binding, reaching
from moorline_indexer.languages.python.values import BuiltinFunction, Class, Unknown, Values
from moorline_indexer.syntax.parsing import text_of

_ADDS_NO_MEMBERS = re.compile(r"(?:\w+\.)?(?:object|ABC|Generic|Protocol)\b|metaclass *= *(?:abc\.)?ABCMeta$|#")
_OBJECT = member_names("object") or frozenset()


@dataclass(frozen=True)
class Lineage:
    """A class with all its bases."""

    classes: tuple[Class, ...]  # in method resolution order, starting with the class itself
    builtin_members: frozenset[str] = _OBJECT
    is_whole: bool = True  # every base was found
    has_foreign_base: bool = False


class Classes:
    """The bases and members of classes. Valid until the sources change."""

    def __init__(self, infer_base: Callable[[Node, Binding], Values]) -> None:
        self._infer_base = infer_base
        self._lineages: dict[Class, Lineage] = {}

    def lineage(self, cls: Class) -> Lineage:
        if cls not in self._lineages:
            self._lineages[cls] = Lineage((cls,), is_whole=False)  # what a cycle of bases finds
            self._lineages[cls] = self._trace(cls)
        return self._lineages[cls]

    def member(self, cls: Class, name: str, *, skip: int = 0) -> list[Binding]:
        for ancestor in self.lineage(cls).classes[skip:]:
            body = ancestor.binding.body
            declared = body.contents.names.get(name, [])
            if any("setter" in binding.decorators or "deleter" in binding.decorators for binding in declared):
                return declared[:1]
            may_be_assigned = all(binding.kind == "variable" and not binding.annotation for binding in declared)
            assigned = body.instance_attributes.get(name, []) if may_be_assigned else []
            if found := reaching(declared, None) + assigned:
                return found
        return []

    def _trace(self, cls: Class) -> Lineage:
        listed = cls.binding.body.node.child_by_field_name("superclasses")
        bases: list[Lineage] = []
        for node in listed.named_children if listed else []:
            if _ADDS_NO_MEMBERS.match(text_of(node)):
                continue
            values = () if node.type == "keyword_argument" else self._infer_base(node, cls.binding)
            known = [value for value in values if isinstance(value, Class) and value != cls]
            if known:
                bases += map(self.lineage, known)
                bases += [Lineage((), is_whole=False)] * (len(known) < len(values))
            elif values and isinstance(values[0], BuiltinFunction):
                # The instances of a metaclass are classes, with members of their own.
                bases.append(Lineage((), member_names(values[0].name) or _OBJECT, is_whole=values[0].name != "type"))
            else:
                bases.append(Lineage((), is_whole=False, has_foreign_base=Unknown(is_foreign=True) in values))
        # Keeping each class's last place gives C3's order for all but contrived hierarchies.
        inherited = [ancestor for base in bases for ancestor in base.classes if ancestor != cls]
        return Lineage(
            (cls, *list(dict.fromkeys(reversed(inherited)))[::-1]),
            _OBJECT.union(*(base.builtin_members for base in bases)),
            all(base.is_whole for base in bases),
            any(base.has_foreign_base for base in bases),
        )
